"""What is amiss with mailboxes whose polls succeed."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from alertd.base.wording import counted
from alertd.store import spam
from alertd.workspace.roster import Source
from alertd.workspace.source_health import poll_states
from alertd.workspace.workspace import Workspace

CUT_SHOWN_SECONDS = 7 * 86400


def mailbox_warnings(workspace: Workspace, sources: Sequence[Source]) -> dict[int, list[str]]:
    """By source id. Other kinds of source are left out."""
    mailboxes = [source for source in sources if source.settings.kind == "mailbox"]
    states = poll_states(workspace, mailboxes)
    return {source.id: list(_warnings(workspace, source, states[source.id].position)) for source in mailboxes}


def _warnings(workspace: Workspace, source: Source, cursor: dict[str, Any]) -> Iterator[str]:
    if owed := len(cursor.get("owed", ())):
        yield f"the server has not handed over {counted(owed, 'mail')}; alertd keeps asking"
    if time.time() - cursor.get("cut_at", 0) < CUT_SHOWN_SECONDS:
        yield "a mail in the past week was over the size limit, and only its beginning was read"
    if source.settings.junk_folder and (error := spam.cursors(workspace.db, source.id).get("error")):
        yield f"the spam filter is not learning: {error}"
