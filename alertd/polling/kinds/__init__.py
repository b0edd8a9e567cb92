"""Lists the kinds of source that are polled, by the `kind` of their settings."""

from collections.abc import Sequence

from alertd.polling.kind import Kind
from alertd.polling.kinds.documents import Documents
from alertd.polling.kinds.mailbox import Mailbox
from alertd.polling.kinds.search import Searches
from alertd.workspace.roster import Source
from alertd.workspace.source_health import poll_states
from alertd.workspace.workspace import Workspace

KINDS: dict[str, type[Kind]] = {
    "feed": Documents,
    "page": Documents,
    "json": Documents,
    "file": Documents,
    "mailbox": Mailbox,
    "search": Searches,
}


def source_warnings(workspace: Workspace, sources: Sequence[Source]) -> dict[int, list[str]]:
    """Says, by source id, what is amiss with sources whose polls succeed."""
    kinds = {name: kind(workspace) for name, kind in KINDS.items()}
    polled = [source for source in sources if source.settings.kind in kinds]
    states = poll_states(workspace, polled)
    return {one.id: list(kinds[one.settings.kind].warnings(one, states[one.id].position)) for one in polled}
