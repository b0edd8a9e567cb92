"""Reads a mailbox a page at a time, so that memory stays bounded. It never runs on a worker.

IMAP and the spam filter are imported where they are used, since `status` needs only the warnings.
"""

import time
from collections.abc import Collection, Iterator, Sequence

from alertd.base.errors import SourceError
from alertd.base.wording import counted
from alertd.config.model import Remote
from alertd.domain.item import Item
from alertd.polling.kind import Cursor, Kind, Reading, Visit
from alertd.polling.pacing import Service
from alertd.store import spam
from alertd.workspace.roster import Source

CUT_SHOWN_SECONDS = 7 * 86400


class Mailbox(Kind):
    urgent = True  # News of more mail has to wait for as long as its mailbox is being polled.

    def read(self, visit: Visit) -> Reading:
        from alertd.sources.mail.mailbox import fetch_mail

        source, settings = visit.source, visit.source.settings
        problems = list(self._learn_junk(source)) if settings.junk_folder and not visit.continued else []
        page = fetch_mail(settings, visit.cursor, split=settings.split)
        junk = self._spam(source, page.items) if settings.junk_folder else ()
        problems += page.problems
        return Reading(by_guid(page.items), page.cursor, page.more, problems=problems, editable=False, spam=junk)

    def service(self, source: Source) -> Service:
        """Keeps a mail server apart from its domain's web servers, whose Retry-After does not bind it."""
        name, pace = super().service(source)
        return Service(f"{name} mail", pace)

    def probe(self, visit: Visit) -> str:
        settings = visit.source.settings
        own, *junk = probe_folders(settings, *filter(None, [settings.junk_folder]))
        return f"a mailbox with {counted(own, 'mail')}" + (f", and {junk[0]:,} in its junk folder" if junk else "")

    def warnings(self, source: Source, cursor: Cursor) -> Iterator[str]:
        if owed := len(cursor.get("owed", ())):
            yield f"the server has not handed over {counted(owed, 'mail')}; alertd keeps asking"
        if time.time() - cursor.get("cut_at", 0) < CUT_SHOWN_SECONDS:
            yield "a mail in the past week was over the size limit, and only its beginning was read"
        if source.settings.junk_folder and (error := spam.cursors(self.workspace.db, source.id).get("error")):
            yield f"the spam filter is not learning: {error}"

    def _learn_junk(self, source: Source) -> Iterator[str]:
        from alertd.polling.junk import JunkFilter

        try:
            JunkFilter(self.workspace).learn(source)
        except SourceError as error:
            yield f"the spam filter stays as it was: {error}"

    def _spam(self, source: Source, items: Sequence[Item]) -> Collection[str]:
        from alertd.polling.junk import JunkFilter

        return {items[position].guid for position in JunkFilter(self.workspace).spam_positions(source, items)}


def by_guid(items: Sequence[Item]) -> dict[str, Item]:
    """Keys the items of mails by their guids. Of several copies, the first counts."""
    entries: dict[str, Item] = {}
    for item in items:
        entries.setdefault(item.guid, item)
    return entries


def probe_folders(settings: Remote, *others: str) -> list[int]:
    """Counts the mails in the mailbox's own folder, and in each of the others."""
    from alertd.sources.mail.connection import Address, connect
    from alertd.sources.mail.folder import Folder

    with connect(settings) as client:
        return [Folder(client, Address.of(settings), name).size for name in (None, *others)]
