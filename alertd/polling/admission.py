"""Sorts what a source brings into new items, edits and repeats. Hold the intake's turn from here until `take`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from itertools import takewhile
from threading import Event
from typing import TypeVar, cast

from alertd.deciding.intake import Arrival, Intake
from alertd.domain.decision import Decision
from alertd.domain.item import Item
from alertd.polling.kind import Reading
from alertd.sources.fingerprints import Fingerprints, hashed
from alertd.sources.identity import identify
from alertd.store import seen
from alertd.store.database import Database
from alertd.workspace.roster import Source

# Items in one transaction: enough to match them efficiently, few enough that a vote never waits long.
BATCH_SIZE = 250
TURN_SIZE = 16 * BATCH_SIZE  # pushed items in one turn, in which deciding and storing overlap
_CHARACTERS_AN_ITEM = 16_000  # a longer text counts as several

T = TypeVar("T")


@dataclass(slots=True)
class Change:
    """What is to become of one item."""

    item: Item
    key: Fingerprints | int
    item_id: int | None = None  # None: it is new
    edited: bool = False
    spam: bool = False
    backlog: bool = False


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
    for position, marks in enumerate(listed):
        if (id := pairs.get(position)) is None:
            changes.append(Change(entries[marks], marks))
        elif marks != (old := known[id]) or afresh:
            edited = afresh or (marks.link, marks.title, marks.body) != (old.link, old.title, old.body)
            changes.append(Change(entries[marks], marks, id, edited))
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


@dataclass(slots=True)
class Admission:
    """One source's changes on their way into the store."""

    db: Database
    source: Source
    changes: list[Change]
    first_poll: bool = False
    finish: Callable[[], None] = lambda: None  # writes the cursor, in the transaction of the last changes
    item_ids: set[int] = field(default_factory=set)  # of the items stored or edited so far

    @property
    def new(self) -> list[Item]:
        return [change.item for change in self.changes if change.item_id is None]

    def arrivals(self) -> Iterator[Arrival]:
        """Each is small enough for one transaction. If they are interrupted, the next poll finds what is left."""
        backlog = [change for change in self.changes if change.backlog]
        others = sorted((one for one in self.changes if not one.backlog), key=lambda one: one.item_id is None)
        groups = [group for part in (backlog, others) for group in _batches(part, lambda one: [one.item]) if group] or [
            []
        ]
        for group in groups:
            yield self._arrival(group, last=group is groups[-1])

    def _arrival(self, changes: list[Change], last: bool) -> Arrival:
        new = [change for change in changes if change.item_id is None]
        old = {change.item_id: change for change in changes if change.item_id is not None}

        def record(ids: Sequence[int]) -> None:
            added = dict(zip(ids, new, strict=True))
            if marks := [(id, one.key) for id, one in (added | old).items() if isinstance(one.key, Fingerprints)]:
                seen.put(self.db, self.source.id, marks)
            if keys := [(id, one.key) for id, one in added.items() if isinstance(one.key, int)]:
                seen.put_keys(self.db, self.source.id, keys)
            self.item_ids.update(added, old)
            if last:
                self.finish()

        edited = {id: change.item for id, change in old.items() if change.edited}
        spam = {position for position, change in enumerate(new) if change.spam}
        backlog = any(change.backlog for change in new)
        return Arrival(
            self.source, [change.item for change in new], record, edited, self.first_poll, spam=spam, backlog=backlog
        )


def admit(intake: Intake, admissions: Sequence[Admission], stopping: Event | None = None) -> list[Decision]:
    """Small sources share a transaction, and a large one takes several."""
    arrivals = (arrival for admission in admissions for arrival in admission.arrivals())
    batches = _batches(arrivals, lambda arrival: [*arrival.new, *arrival.edited.values()])
    return intake.take_all(takewhile(lambda _: not (stopping and stopping.is_set()), batches))


def admit_readings(db: Database, intake: Intake, source: Source, *readings: Reading) -> tuple[int, list[Decision]]:
    """Stores readings that were handed in, which have no cursor. Returns the number of new items, and the decisions."""
    new, decisions = 0, []
    intake.get_ready(source, lambda: [one.item for reading in readings for one in sort_entries(db, source, reading)])
    with intake.turn:
        for reading in readings:
            admission = Admission(db, source, sort_entries(db, source, reading))
            decisions += admit(intake, [admission])
            new += len(admission.new)
    return new, decisions


def _batches(things: Iterable[T], items_of: Callable[[T], list[Item]]) -> Iterator[list[T]]:
    """A transaction's worth each, and always at least one."""
    batch, size = list[T](), 0
    for thing in things:
        weight = sum(1 + len(item.text) // _CHARACTERS_AN_ITEM for item in items_of(thing))
        if batch and size + weight > BATCH_SIZE:
            yield batch
            batch, size = [], 0
        batch.append(thing)
        size += weight
    yield batch
