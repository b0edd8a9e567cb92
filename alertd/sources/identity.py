"""Works out which of a feed's entries are items that it has brought before. In doubt, an entry is new.

No part of an entry can be relied on in every feed, so the whole poll says what each part is worth: a GUID, link or
title that several items share identifies none of them, and a change that befell most entries at once is the feed's
doing, not news. The rules run from the surest down, and an old item is given to one entry at most, so a looser rule
only ever sees old items that have left the feed.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from operator import attrgetter

from alertd.sources.fingerprints import SKETCH_WORDS, Fingerprints, containment, likeness

ALIKE = 0.5
CONTAINED = 0.7  # A body that keeps this much of another was extended or cut, and not replaced.
_MAX_CANDIDATES = 50  # old items tried for one entry under one rule
_PARTS = ("guid", "link", "title", "body")
_HEADING = attrgetter("guid", "link", "title")

Key = Callable[[Fingerprints], Hashable]


def identify(entries: Sequence[Fingerprints], seen: Mapping[int, Fingerprints]) -> dict[int, int]:
    """Maps the position of each entry that is an old item to that item's id. The entries must all differ."""
    poll = _Poll(entries, seen)
    poll.pair(attrgetter("stored"))
    if len(poll.pairs) < len(entries) and len(poll.pairs) < len(seen):
        poll.pair_changed()
    return poll.pairs


class _Poll:
    def __init__(self, entries: Sequence[Fingerprints], seen: Mapping[int, Fingerprints]) -> None:
        self.entries, self.seen = entries, seen
        self.pairs: dict[int, int] = {}
        self.lone = len(entries) == 1  # then nothing shows whether the feed gives all its items one GUID or link

    def pair(self, key: Key, same: Callable[[Fingerprints, Fingerprints], bool] = lambda entry, old: True) -> None:
        """Gives each entry the latest free old item that has its key and passes the test."""
        taken, free = set(self.pairs.values()), defaultdict(list)
        for id in sorted(self.seen.keys() - taken):
            free[key(self.seen[id])].append(id)
        for position, entry in enumerate(self.entries):
            if position not in self.pairs and (ids := free.get(key(entry))):
                for back in range(1, min(len(ids), _MAX_CANDIDATES) + 1):
                    if same(entry, self.seen[ids[-back]]):
                        self.pairs[position] = ids.pop(-back)
                        break

    def pair_changed(self) -> None:
        self.pair(attrgetter("link"), lambda entry, old: entry.paper)
        self.pair(attrgetter("title"), lambda entry, old: entry.paper and _alike(entry, old) and _same_date(entry, old))
        self._forget_replaced()
        self._weigh()
        # Before GUIDs, which some feeds deal out anew by position.
        self.pair(
            attrgetter("link", "title", "date"), lambda entry, old: self._tells(entry, "link") and _alike(entry, old)
        )
        self.pair(attrgetter("guid"), self._same_by_guid)
        self.pair(attrgetter("link"), self._same_by_link)
        for key in (("title", "body", "date"), ("title", "body"), ("title", "date"), ("title",)):
            self.pair(attrgetter(*key), self._same_by_title)
        self.pair(attrgetter("link", "body", "date"), self._retitled)

    def _forget_replaced(self) -> None:
        """Leaves out the earlier releases of a rolling entry, which would make its GUID and link look shared."""
        releases, listed = defaultdict(list), Counter(map(_HEADING, self.entries))
        for id in sorted(self.seen):
            releases[_HEADING(self.seen[id])].append(id)
        rolling = (ids for heading, ids in releases.items() if listed[heading] == 1)
        gone = {old for ids in rolling for old, new in pairwise(ids) if _rewritten(self.seen[new], self.seen[old])}
        gone.difference_update(self.pairs.values())
        self.seen = {id: old for id, old in self.seen.items() if id not in gone}

    def _weigh(self) -> None:
        olds = self.seen.values()
        self.shared = {part: _repeats(self.entries, part) | _repeats(olds, part) for part in _PARTS}
        self.some_unchanged = bool(self.pairs)
        names = {self._name(old) for old in olds} - {0}
        self.held = sum(self._name(entry) in names for entry in self.entries)
        twins = self._twins()
        self.renamed = _most(sum(self._name(entry) != self._name(old) for entry, old in twins), self.held)
        rewritten = sum(entry.body != old.body for entry, old in twins)
        self.rewritten = _most(rewritten, len(twins) - rewritten)
        kept = [(entry, old) for entry, old in twins if entry.date == old.date or not _rewritten(entry, old)]
        moved = [entry for entry, old in kept if entry.date != old.date]
        # Two posts that a status page repeats under its one link are no proof; three are.
        proof = len(moved) > 2 or all(self._tells(entry, "link") for entry in moved)
        self.restamped = proof and _most(len(moved), len(kept) - len(moved))

    def _twins(self) -> list[tuple[Fingerprints, Fingerprints]]:
        """Pairs entries with the old items that they look like, to learn from how they differ."""
        twins = _Poll(self.entries, self.seen)
        twins.pairs = dict(self.pairs)
        twins.pair(attrgetter("title", "body", "date"), lambda entry, old: bool(entry.date) or entry.link == old.link)
        twins.pair(attrgetter("link", "title"), self._look_alike)
        twins.pair(attrgetter("title", "body"), lambda entry, old: self._tells(entry, "title"))
        return [(self.entries[position], self.seen[id]) for position, id in twins.pairs.items()]

    def _look_alike(self, entry: Fingerprints, old: Fingerprints) -> bool:
        return (
            self._tells(entry, "link") or entry.body == old.body or (self._tells(entry, "title") and _alike(entry, old))
        )

    def _tells(self, fingerprints: Fingerprints, part: str) -> bool:
        """Tests whether this part sets the item apart from the feed's others."""
        value = getattr(fingerprints, part)
        return bool(value) and value not in self.shared[part]

    def _name(self, fingerprints: Fingerprints) -> int:
        """Returns the GUID or link that the feed knows the item by, or 0."""
        if self._tells(fingerprints, "guid"):
            return fingerprints.guid
        return fingerprints.link if self._tells(fingerprints, "link") else 0

    def _redated(self, entry: Fingerprints, old: Fingerprints) -> bool:
        return bool(entry.date and old.date) and entry.date != old.date and not self.restamped

    def _replaces(self, entry: Fingerprints, old: Fingerprints) -> bool:
        """Tests for a new date and a wholly new body, as a rolling release has under its one name."""
        # Where a feed dates all its entries anew at each fetch, the body alone tells, unless all bodies change too.
        touched = entry.revised or (self.restamped and entry.date != old.date)
        return (self._redated(entry, old) or (touched and not self.rewritten)) and _rewritten(entry, old)

    def _same_by_guid(self, entry: Fingerprints, old: Fingerprints) -> bool:
        """Believes a GUID, unless the rest says that it has been used again."""
        if not self._tells(entry, "guid") or (entry.title == old.title and self._replaces(entry, old)):
            return False
        link, title, alike = entry.link == old.link, entry.title == old.title, _alike(entry, old)
        if not (alike or (link and entry.link) or (title and entry.title)):
            return False
        if link + title + alike >= 2:
            return not (self.lone and _from_one_template(entry, old)) or _same_date(entry, old)
        if link or title:
            return _same_date(entry, old) if self.lone else not self._redated(entry, old)
        return not _from_one_template(entry, old) and (_same_date(entry, old) or _same_long_body(entry, old))

    def _same_by_link(self, entry: Fingerprints, old: Fingerprints) -> bool:
        if not self._tells(entry, "link") or (self.lone and _from_one_template(entry, old)):
            return False
        title, alike = entry.title == old.title, _alike(entry, old)
        new_guid = self._tells(entry, "guid") and self._tells(old, "guid")
        if self._redated(entry, old):
            return not new_guid and ((title and alike) or _same_long_body(entry, old))
        return alike or (title and (self.renamed or not new_guid) and not self._replaces(entry, old))

    def _same_by_title(self, entry: Fingerprints, old: Fingerprints) -> bool:
        if self._redated(entry, old) or self._replaces(entry, old):
            return False
        if self._name(entry) and not self.renamed and (self.held or entry.link != old.link):
            return entry.body == old.body and _same_date(entry, old)
        if entry.body == old.body:
            return True
        if self._tells(entry, "title"):
            return _alike(entry, old) or (entry.link == old.link and _same_date(entry, old))
        # Among entries of one title, another body is another item, unless the bodies change at each fetch.
        restless = self.rewritten or not (entry.title or self.some_unchanged or self._name(entry))
        return restless and _alike(entry, old)

    def _retitled(self, entry: Fingerprints, old: Fingerprints) -> bool:
        return _same_date(entry, old) and _same_long_body(entry, old) and self._tells(entry, "body")


def _repeats(items: Iterable[Fingerprints], part: str) -> set[int]:
    return {value for value, count in Counter(map(attrgetter(part), items)).items() if count > 1}


def _most(changed: int, unchanged: int) -> bool:
    return changed > max(1, unchanged)


def _alike(entry: Fingerprints, old: Fingerprints) -> bool:
    return likeness(entry, old) >= ALIKE


def _rewritten(entry: Fingerprints, old: Fingerprints) -> bool:
    if not (entry.body and old.body) or entry.body == old.body:
        return False
    return not _alike(entry, old) and containment(entry, old) < CONTAINED


def _from_one_template(entry: Fingerprints, old: Fingerprints) -> bool:
    """Tests for another title over the same words with other numbers."""
    return entry.title != old.title and entry.sketch == old.sketch and (entry.body != old.body or not entry.body)


def _same_date(entry: Fingerprints, old: Fingerprints) -> bool:
    return bool(entry.date) and entry.date == old.date


def _same_long_body(entry: Fingerprints, old: Fingerprints) -> bool:
    return bool(entry.body) and entry.body == old.body and len(entry.sketch) >= 2 * SKETCH_WORDS
