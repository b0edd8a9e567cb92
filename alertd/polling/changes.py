"""Sorts what a source brings into new items, edits and repeats."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC
from typing import cast

from alertd.domain.item import Item
from alertd.polling.kind import Reading
from alertd.sources.fingerprints import Fingerprints, hashed
from alertd.sources.identity import identify
from alertd.store import seen
from alertd.store.database import Database
from alertd.workspace.roster import Source


@dataclass(slots=True)
class Change:
    """Says what is to become of one item."""

    item: Item
    key: Fingerprints | int | None  # Without one, the item stays known as it was.
    item_id: int | None = None  # A new item has none yet.
    edited: bool = False
    reworded: bool = False  # The fingerprints show that the edit changed its words.
    completed: bool = False  # The edit brings the article that it was owed.
    spam: bool = False
    backlog: bool = False
    pruned_id: int | None = None  # It comes back as a new item, after this one was pruned.
    settled: Collection[int] = ()  # The pruned item had matched these topics.


def sort_entries(db: Database, source: Source, reading: Reading) -> list[Change]:
    """Returns what is to become of the entries, leaving out those that are known to be just as they were."""
    if not reading.entries:
        return []
    if isinstance(next(iter(reading.entries)), str):
        return _oldest_first(_sort_by_key(db, source, reading))
    changes = _sort_by_fingerprints(db, source, cast(Mapping[Fingerprints, Item], reading.entries), reading.afresh)
    return _oldest_first(changes[::-1])  # A feed or a page lists its newest entry first.


def _oldest_first(changes: list[Change]) -> list[Change]:
    """Sorts the dated changes among themselves. Ids are given out in this order, and every list goes by them."""
    dated = [(when.replace(tzinfo=when.tzinfo or UTC), one) for one in changes if (when := one.item.published)]
    in_order = (one for _, one in sorted(dated, key=lambda pair: pair[0]))
    return [next(in_order) if one.item.published else one for one in changes]


def _sort_by_fingerprints(
    db: Database, source: Source, entries: Mapping[Fingerprints, Item], afresh: bool
) -> list[Change]:
    listed = list(entries)
    known = seen.resembling(db, source.id, listed)
    pairs, changes = identify(listed, known), []
    for position, new in enumerate(listed):
        if (id := pairs.get(position)) is None:
            changes.append(Change(entries[new], new))
        elif new.stored != (old := known[id]).stored or afresh:
            edited = afresh or (new.link, new.title, new.body) != (old.link, old.title, old.body)
            reworded = (new.title, new.sketch) != (old.title, old.sketch)
            changes.append(Change(entries[new], new, id, edited, reworded))
    return changes


def _sort_by_key(db: Database, source: Source, reading: Reading) -> list[Change]:
    keyed = {hashed(key): item for key, item in cast(Mapping[str, Item], reading.entries).items()}
    known, spam = seen.by_keys(db, source.id, keyed), set(map(hashed, reading.spam))
    backlog = set(map(hashed, reading.backlog))
    return [
        Change(item, key, known.get(key), edited=key in known, spam=key in spam, backlog=key in backlog)
        for key, item in keyed.items()
        if reading.editable or key not in known
    ]
