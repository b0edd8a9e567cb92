"""Hands sorted changes to the intake, in batches. Hold the intake's turn from the sorting until they are stored."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from threading import Event
from typing import TypeVar

from alertd.deciding.intake import Arrival, Intake
from alertd.domain.decision import Decision
from alertd.domain.item import Item
from alertd.polling.changes import Change, sort_entries
from alertd.polling.kind import Reading
from alertd.polling.pruned_items import with_returning
from alertd.sources.fingerprints import Fingerprints
from alertd.store import pruned, seen
from alertd.store.database import Database
from alertd.workspace.roster import Source

# Items in one transaction: enough to match them efficiently, few enough that a vote never waits long.
BATCH_SIZE = 500
TURN_SIZE = 8 * BATCH_SIZE  # pushed items in one turn, in which deciding and storing overlap
_CHARACTERS_AN_ITEM = 16_000  # a longer text counts as several

T = TypeVar("T")


@dataclass(slots=True)
class Admission:
    """Holds one source's changes on their way into the store."""

    db: Database
    source: Source
    changes: list[Change]
    first_poll: bool = False
    finish: Callable[[], None] = lambda: None  # writes the cursor, in the transaction of the last changes
    note: Callable[[Mapping[int, Change]], None] = lambda _: None  # sees the changes by id, in their transaction
    item_ids: set[int] = field(default_factory=set)  # of the items stored or edited so far

    @property
    def new(self) -> list[Item]:
        return [change.item for change in self.changes if change.item_id is None]

    def arrivals(self) -> Iterator[Arrival]:
        """Yields a transaction's worth at a time. If they are interrupted, the next poll finds what is left."""
        backlog = [change for change in self.changes if change.backlog]
        others = sorted((one for one in self.changes if not one.backlog), key=lambda one: one.item_id is None)
        groups = [group for part in (backlog, others) if part for group in _batches(part, lambda one: [one.item])]
        groups = groups or [[]]  # The cursor is written even if nothing has changed.
        for group in groups:
            yield self._arrival(group, last=group is groups[-1])

    def _arrival(self, changes: list[Change], last: bool) -> Arrival:
        new = [change for change in changes if change.item_id is None]
        old = {change.item_id: change for change in changes if change.item_id is not None}

        def record(ids: Sequence[int]) -> None:
            added = dict(zip(ids, new, strict=True))
            if returned := [one.pruned_id for one in new if one.pruned_id is not None]:
                pruned.forget(self.db, returned)
            if listed := [(id, one.key) for id, one in (added | old).items() if isinstance(one.key, Fingerprints)]:
                seen.put(self.db, self.source.id, listed)
            if keys := [(id, one.key) for id, one in added.items() if isinstance(one.key, int)]:
                seen.put_keys(self.db, self.source.id, keys)
            self.note(added | old)
            self.item_ids.update(added, old)
            if last:
                self.finish()

        edited = {id: change.item for id, change in old.items() if change.edited}
        spam = {position for position, change in enumerate(new) if change.spam}
        backlog = any(change.backlog for change in new)
        settled = {position: change.settled for position, change in enumerate(new) if change.pruned_id is not None}
        items = [change.item for change in new]
        completed = {id for id, change in old.items() if change.completed}
        return Arrival(self.source, items, record, edited, self.first_poll, spam, backlog, settled, completed)


def admit(intake: Intake, admissions: Sequence[Admission], stopping: Event | None = None) -> list[Decision]:
    """Stores the changes. Small sources share a transaction, and a large one takes several."""
    arrivals = (arrival for admission in admissions for arrival in admission.arrivals())
    batches = _batches(arrivals, lambda arrival: [*arrival.new, *arrival.edited.values()])
    return intake.take_all(takewhile(lambda _: not (stopping and stopping.is_set()), batches))


def admit_readings(db: Database, intake: Intake, source: Source, *readings: Reading) -> tuple[int, list[Decision]]:
    """Stores readings that were handed in, which have no cursor. Returns the number of new items, and the decisions."""
    new, decisions = 0, []
    intake.get_ready(source, lambda: [one.item for reading in readings for one in sort_entries(db, source, reading)])
    with intake.turn:
        for reading in readings:
            admission = Admission(db, source, with_returning(db, intake, source, sort_entries(db, source, reading)))
            decisions += admit(intake, [admission])
            new += len(admission.new)
    return new, decisions


def _batches(things: Iterable[T], items_of: Callable[[T], list[Item]]) -> Iterator[list[T]]:
    """Yields a transaction's worth at a time, and always at least one batch."""
    batch, size = list[T](), 0
    for thing in things:
        weight = sum(1 + len(item.text) // _CHARACTERS_AN_ITEM for item in items_of(thing))
        if batch and size + weight > BATCH_SIZE:
            yield batch
            batch, size = [], 0
        batch.append(thing)
        size += weight
    yield batch
