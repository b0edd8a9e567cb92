"""Leaves out mail that a source has had before, even if it was split into other items then."""

import re
import time
from collections.abc import Iterable, Sequence

from alertd.domain.item import Item
from alertd.polling.kind import Reading
from alertd.sources.fingerprints import hashed
from alertd.store import earlier_mail, seen
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

_SAME_SHARE = 0.9  # of an item's words; the rest allows for text that is now decoded better
_GARBLED = re.compile("[\x80-\x9f\ufffd]")


def mail_reading(workspace: Workspace, source: Source, mails: Sequence[list[Item]]) -> Reading:
    """Keys the items of mails by their guids. Each mail is given as its items. Of several copies, the first counts."""
    db = workspace.db
    # Only an item with a link can come in several mails. A last item without one shows that its mail was stored.
    known = seen.by_keys(db, source.id, [hashed(mail[-1].guid) for mail in mails if mail and not mail[-1].url])
    mails = [mail for mail in mails if mail and hashed(mail[-1].guid) not in known]
    backlog: set[str] = set()
    if mails and (earlier := earlier_mail.of_source(db, source.id)):
        mails = [
            _not_among(mail, earlier_mail.sent_at(db, earlier, _time(mail[0]), _subject(mail[0]))) for mail in mails
        ]
        # Of pruned mail only the keys are left, so mail of that time can no longer be told from it.
        now = time.time()
        oldest_kept = now - workspace.roster.settings.storage.keep.total_seconds()
        old = [item for mail in mails for item in mail if (_time(item) or now) < min(oldest_kept, earlier.until)]
        if old and (pruned_before := earlier_mail.pruned_before(db, earlier)):
            backlog = {item.guid for item in old if (_time(item) or now) < pruned_before}
    entries: dict[str, Item] = {}
    for item in (item for mail in mails for item in mail):
        entries.setdefault(item.guid, item)
    return Reading(entries, editable=False, backlog=backlog)


def _not_among(mail: list[Item], stored: list[Item]) -> list[Item]:
    """Returns the items that say something which the stored items of the same sender do not."""
    # A letter that was whole and is read as before has kept its key, so a different key is a different letter.
    changed = [item for item in stored if item.tags or _GARBLED.search(item.title + item.text)]
    told = [_words([item]) for item in changed if _address(item) == _address(mail[-1])]
    if not told:
        return mail
    whole, before = _words(mail), set().union(*told)
    if all(_is_within(words, whole) for words in told):
        return []
    if mail[0].published is None:  # The stored items may be those of many mails.
        return mail
    return [item for item in mail if not _is_within(_words([item]), before)]


def _is_within(words: set[str], others: set[str]) -> bool:
    return len(words & others) >= _SAME_SHARE * len(words)


def _words(items: Iterable[Item]) -> set[str]:
    text = " ".join(part for item in items for part in (item.title, item.text, *item.tags))
    return set(re.findall(r"[\u3040-\u9fff]|\w+", text.casefold()))


def _address(item: Item) -> str:
    return item.author.rpartition("<")[2]


def _subject(item: Item) -> str:
    return item.tags[0] if item.tags else item.title


def _time(item: Item) -> float | None:
    return item.published.timestamp() if item.published else None
