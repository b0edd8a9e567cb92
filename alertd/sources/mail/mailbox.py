"""Fetches new mail from a mailbox, a page at a time."""

from dataclasses import dataclass

from alertd.base.errors import SourceError
from alertd.config.model import Remote
from alertd.sources.mail.connection import Address, connect
from alertd.sources.mail.folder import Cursor, Folder, Mail
from alertd.sources.mail.large import MAX_PARTS, MAX_TEXT_BYTES
from alertd.sources.mail.progress import Progress

_LIMIT = f"{MAX_TEXT_BYTES // 1_000_000} MB of text or {MAX_PARTS} parts"


@dataclass(frozen=True, slots=True)
class MailPage:
    mails: list[Mail]
    cursor: Cursor  # Commit it together with what the mails give.
    more: bool
    problems: list[str]
    failure: SourceError | None  # It ended the page early. What came before it counts.


def fetch_mail(settings: Remote, cursor: Cursor) -> MailPage:
    """Returns the mail after the cursor, oldest first, or raises SourceError if the folder cannot be opened."""
    address, progress, failure = Address.of(settings), None, None
    mails: list[Mail] = []
    try:
        with connect(settings) as client:
            progress = Progress(Folder(client, address), cursor)
            for mail in progress:
                mails.append(mail)
    except SourceError as error:
        if progress is None:
            raise
        failure = error
    problems = [
        f"mail {mail.uid} in {address.folder} has over {_LIMIT}; only its beginning was read"
        for mail in mails
        if mail.cut
    ]
    problems += [f"the server did not hand over mail {uid}; it will be asked again" for uid in progress.withheld]
    return MailPage(mails, progress.cursor, progress.more and not failure, problems, failure)
