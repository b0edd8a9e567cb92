"""Leaves out mail that a source has had before, even if it was split into other items then."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence

from alertd.domain.item import Item
from alertd.polling.kind import Reading
from alertd.sources.fingerprints import hashed
from alertd.store import earlier_mail, seen
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

_SAME_SHARE = 0.9  # of an item's words; the rest allows for text that is now decoded better


def mail_reading(workspace: Workspace, source: Source, mails: Sequence[list[Item]]) -> Reading:
    """Keys the items of mails by their guids. Each mail is given as its items. Of several copies, the first counts."""
    db = workspace.db
    # Only an item with a link can come in several mails. A last item without one shows that its mail was stored.
    known = seen.by_keys(db, source.id, [hashed(mail[-1].guid) for mail in mails if mail and not mail[-1].url])
    mails = [mail for mail in mails if mail and hashed(mail[-1].guid) not in known]
    backlog: set[str] = set()
    if mails and (earlier := earlier_mail.of_source(db, source.id)):
        mails = [
            _not_among(mail, earlier_mail.sent_at(db, earlier, _time(mail[-1]), _subject(mail[-1]))) for mail in mails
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
    """Returns the items that say something which the stored items of the same date do not."""
    if not stored:
        return mail
    whole = _words(mail)
    if mail[-1].published is None:  # The stored items may be those of many mails.
        stored = [item for group in _split_mails(stored) if _are_within(group, whole) for item in group]
    elif not mail[-1].tags:
        stored = [item for item in stored if item.tags or _may_be_decoded_anew(item, mail[-1])]
    if stored and mail[-1].published and _are_within(stored, whole):
        return []
    before, links = _words(stored), {item.url for item in stored if item.url}
    return [item for item in mail if not stored or not (item.url in links or _is_within(_words([item]), before))]


def _split_mails(stored: list[Item]) -> Iterator[list[Item]]:
    """Groups stories by their mail, whose last item had no link."""
    group: list[Item] = []
    for item in (item for item in stored if item.tags):
        group.append(item)
        if not item.url:
            yield group
            group = []
    yield group


def _may_be_decoded_anew(stored: Item, letter: Item) -> bool:
    """Tells whether two letters may differ only in how they were decoded.

    A letter that reads as before has kept its key, so that another key is another letter, however alike.
    """
    return (stored.title, stored.text) == (letter.title, letter.text) or not (stored.title + stored.text).isascii()


def _are_within(items: list[Item], words: set[str]) -> bool:
    return all(_is_within(_words([item]), words) for item in items)


def _is_within(words: set[str], others: set[str]) -> bool:
    return len(words & others) >= _SAME_SHARE * len(words)


def _words(items: Iterable[Item]) -> set[str]:
    text = " ".join(part for item in items for part in (item.title, item.text, *item.tags[:1]))
    return set(re.findall(r"[\u3040-\u9fff]|\w+", text.casefold()))


def _subject(item: Item) -> str:
    return item.tags[0] if item.tags else item.title


def _time(item: Item) -> float | None:
    return item.published.timestamp() if item.published else None
