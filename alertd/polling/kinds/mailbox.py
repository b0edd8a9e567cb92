"""Reads a mailbox a page at a time, so that memory stays bounded. It never runs on a worker.

IMAP and the spam filter are imported where they are used, since `status` needs only the warnings.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from alertd.base.errors import SourceError
from alertd.base.wording import counted
from alertd.config.model import Remote
from alertd.domain.item import Item
from alertd.polling.kind import Cursor, Kind, Reading, Visit
from alertd.polling.mail_identity import mail_reading
from alertd.polling.pacing import Service
from alertd.store import spam
from alertd.workspace.roster import Source

if TYPE_CHECKING:
    from alertd.sources.mail.mailbox import MailPage

WARNING_SECONDS = 7 * 86400
_CLOCK_ERROR = timedelta(days=1)


class Mailbox(Kind):
    urgent = True  # News of more mail has to wait for as long as its mailbox is being polled.

    def read(self, visit: Visit) -> Reading:
        from alertd.sources.mail.mailbox import fetch_mail
        from alertd.sources.mail.refusals import ServerBusyError

        settings = visit.source.settings
        problems = list(self._learn_junk(visit.source)) if settings.junk_folder and not visit.continued else []
        try:
            page = fetch_mail(settings, visit.cursor)
        except ServerBusyError as error:
            return Reading(cursor=visit.cursor, flaw=str(error), fresh_for=error.wait, problems=problems)
        visit.end_turn(True)  # The server's other mailboxes need not wait for the parser.
        mails, unread = self._parse(visit.source, page)
        note = {"at": time.time(), "problem": unread[-1]} if unread else visit.cursor.get("unread")
        return replace(
            mail_reading(self.workspace, visit.source, mails),
            cursor=page.cursor | ({"unread": note} if note else {}),
            more=page.more,
            flaw=str(page.failure) if page.failure else None,
            fresh_for=page.failure.wait if isinstance(page.failure, ServerBusyError) else 0,
            problems=[*problems, *page.problems, *unread],
            spam=self._spam(visit.source, mails) if settings.junk_folder else (),
        )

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
        if time.time() - cursor.get("cut_at", 0) < WARNING_SECONDS:
            yield "a mail in the past week was over the size limit, and only its beginning was read"
        if (unread := cursor.get("unread")) and time.time() - unread["at"] < WARNING_SECONDS:
            yield unread["problem"]
        if source.settings.junk_folder and (error := spam.cursors(self.workspace.db, source.id).get("error")):
            yield f"the spam filter is not learning: {error}"

    def _parse(self, source: Source, page: "MailPage") -> tuple[list[list[Item]], list[str]]:
        """Returns the items of each mail, and a line on each mail that could not be read."""
        from alertd.polling.mail_parsing import parse_mails

        parsed = parse_mails(self.workspace.jobs.local, (mail.raw for mail in page.mails), source.settings.split)
        pairs = list(zip(page.mails, parsed, strict=True))
        mails = [[_dated(item, mail.arrived) for item in one.items] for mail, one in pairs]
        return mails, [f"mail {mail.uid} {one.problem}" for mail, one in pairs if one.problem]

    def _learn_junk(self, source: Source) -> Iterator[str]:
        from alertd.polling.junk import JunkFilter

        try:
            JunkFilter(self.workspace).learn(source)
        except SourceError as error:
            yield f"the spam filter stays as it was: {error}"

    def _spam(self, source: Source, mails: list[list[Item]]) -> set[str]:
        from alertd.polling.junk import JunkFilter

        return {item.guid for mail in JunkFilter(self.workspace).spam_among(source, mails) for item in mail}


def _dated(item: Item, arrived: datetime | None) -> Item:
    misdated = arrived and (item.published is None or item.published > arrived + _CLOCK_ERROR)
    return replace(item, published=arrived) if misdated else item


def probe_folders(settings: Remote, *others: str) -> list[int]:
    """Counts the mails in the mailbox's own folder, and in each of the others."""
    from alertd.sources.mail.connection import Address, connect
    from alertd.sources.mail.folder import Folder

    with connect(settings) as client:
        return [Folder(client, Address.of(settings), name).size for name in (None, *others)]
