"""New mail from a mailbox, a page at a time."""

from dataclasses import dataclass, replace
from datetime import timedelta

from alertd.config.model import Remote
from alertd.domain.item import Item
from alertd.sources.mail.connection import Address, connect
from alertd.sources.mail.folder import Cursor, Folder, Mail
from alertd.sources.mail.large import MAX_PARTS, MAX_TEXT_BYTES
from alertd.sources.mail.message import read_mail
from alertd.sources.mail.progress import Progress

PAGE_ITEMS = 500
_CLOCK_ERROR = timedelta(days=1)
_LIMIT = f"{MAX_TEXT_BYTES // 1_000_000} MB of text or {MAX_PARTS} parts"


@dataclass(frozen=True, slots=True)
class MailPage:
    items: list[Item]
    cursor: Cursor  # commit it together with the items
    more: bool
    problems: list[str]


def fetch_mail(settings: Remote, cursor: Cursor, *, split: bool = True) -> MailPage:
    """The mail after the cursor, oldest first. A renumbered folder is read again, and gives the same guids."""
    with connect(settings) as client:
        folder = Folder(client, Address.of(settings))
        progress, items, problems = Progress(folder, cursor), [], []
        for mail in progress:
            items += [_dated(item, mail) for item in read_mail(mail.raw, split=split)]
            if mail.cut:
                problems.append(f"mail {mail.uid} in {folder.name} has over {_LIMIT}; only its beginning was read")
            if len(items) >= PAGE_ITEMS:
                break
    problems += [f"the server did not hand over mail {uid}; it will be asked again" for uid in progress.withheld]
    return MailPage(items, progress.cursor, progress.more, problems)


def _dated(item: Item, mail: Mail) -> Item:
    misdated = mail.arrived and (item.published is None or item.published > mail.arrived + _CLOCK_ERROR)
    return replace(item, published=mail.arrived) if misdated else item
