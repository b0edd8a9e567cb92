"""Stores what has arrived: items, their decisions and their source's cursor commit together."""

import logging
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, timedelta
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

from alertd.base.runtime import collector_paused
from alertd.deciding.edited_items import BeforeEdit
from alertd.domain.decision import Decision, Ruling
from alertd.domain.item import Item, StoredItem
from alertd.store import absences, decisions, items
from alertd.text.batch import Batch
from alertd.workspace.roster import Roster, Source
from alertd.workspace.workspace import Workspace

if TYPE_CHECKING:
    from alertd.deciding.decider import Decider
    from alertd.workspace.indexing import Indexer

log = logging.getLogger(__name__)

BACKLOG_AGE = timedelta(days=7)
_CATCH_UP_BATCH = 250
MAX_TEXT = 2_000_000
MAX_LINE = 10_000  # a title, an author or a tag


@dataclass(frozen=True, slots=True)
class Arrival:
    """What one source has brought, once its identity rules have had their say."""

    source: Source
    new: Sequence[Item]
    record: Callable[[Sequence[int]], None]  # writes the cursor and seen keys in the transaction, given new's ids
    edited: Mapping[int, Item] = field(default_factory=dict)
    first_poll: bool = False
    spam: Collection[int] = ()  # positions in `new`
    backlog: bool = False  # store them all without decisions
    # By position in `new`, the pruned items that an edit has brought back, with the topics that they had matched.
    settled: Mapping[int, Collection[int]] = field(default_factory=dict)
    completed: Collection[int] = ()  # the edited items whose article has come at last


class Intake:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Hold it from reading what a source has seen until `take` returns. Votes and digests do not wait for it.
        self.turn = workspace.lock("intake")

    @cached_property
    def decider(self) -> "Decider":
        from alertd.deciding.decider import Decider

        return Decider(self._workspace)

    @cached_property
    def _indexer(self) -> "Indexer":
        from alertd.workspace.indexing import Indexer

        return Indexer(self._workspace.db)

    def get_ready(self, source: Source, arriving: Callable[[], Iterable[Item]]) -> None:
        """Does the slow part of deciding before the turn is taken. `arriving` gives the items that look new."""
        self.decider.get_ready(source.id, arriving)

    def rule_hits(self, stored: Sequence[StoredItem]) -> set[tuple[int, int]]:
        """Returns the (topic id, item id) pairs where a topic's rule matches. Hold the turn."""
        return set.union(*self.decider.rule_hits(self._workspace.current_roster(), Batch(stored))) if stored else set()

    def take(self, arrivals: Sequence[Arrival]) -> list[Decision]:
        """Decides on the arrivals and stores them, in one transaction."""
        return self.take_all([arrivals])

    def take_all(self, batches: Iterable[Sequence[Arrival]]) -> list[Decision]:
        """Takes each batch in a transaction. While SQLite stores one, the next is decided on another core."""
        made: list[Decision] = []
        commit: Callable[[], None] | None = None
        with self.turn, collector_paused(), ThreadPoolExecutor(1, "commit") as writer:
            ids = count(items.next_id(self._workspace.db))
            for arrivals in batches:
                self.turn.touch()
                committing = writer.submit(commit) if commit else None
                commit = self._prepare(arrivals, ids.__next__, made)
                if committing:
                    committing.result()
            if commit:
                commit()
        return made

    def catch_up(self) -> None:
        """Decides on the items that came while a topic had dropped out of the config for a short time."""
        db = self._workspace.db
        if not absences.returned(db):
            return
        with self.turn:
            roster = self._workspace.current_roster()
            returned = absences.returned(db)
            for first in range(min(returned.values(), default=sys.maxsize) + 1, items.next_id(db), _CATCH_UP_BATCH):
                self.turn.touch()
                stored = items.by_ids(db, range(first, first + _CATCH_UP_BATCH))
                rulings, save = self.decider.decide(roster, Batch(list(stored.values())))
                done = decisions.decided(db, stored)
                missed = [r for r in rulings if r.item_id > returned.get(r.topic_id, r.item_id) and r[:2] not in done]
                with db.write():
                    decisions.add(db, _holding_spam(missed, stored.values()), time.time())
                    save()
            absences.end(db, returned)

    def _prepare(
        self, arrivals: Sequence[Arrival], next_id: Callable[[], int], made: list[Decision]
    ) -> Callable[[], None]:
        """Does the slow work, so that the transaction which it returns keeps no other writer waiting."""
        db, roster, now = self._workspace.db, self._workspace.current_roster(), time.time()
        numbered = [_number(arrival, next_id, now) for arrival in arrivals]
        new = [stored for group in numbered for stored in group]
        before, edited = self._edits(arrivals)
        completed = {id for arrival in arrivals for id in arrival.completed}
        rulings, writes = self._decide(roster, Batch([*new, *edited]), before, completed)
        for arrival, group in zip(arrivals, numbered, strict=True):
            if arrival.settled:
                returned = {group[position].id: topic_ids for position, topic_ids in arrival.settled.items()}
                matched = {(topic, id) for id in returned for topic in returned[id]}
                rulings = BeforeEdit(returned, matched, matched).news_among(rulings)
        edited_ids = {stored.id for stored in edited}
        replaced = [ruling[:2] for ruling in rulings if ruling.item_id in edited_ids] if edited else []
        made += _decisions(roster, {stored.id: stored.item for stored in (*new, *edited)}, rulings)

        def commit() -> None:
            with db.write():
                items.add(db, new)
                items.update(db, edited)
                decisions.withdraw(db, replaced)
                decisions.add(db, rulings, now)
                for write in writes:
                    write()
                for arrival, group in zip(arrivals, numbered, strict=True):
                    arrival.record([stored.id for stored in group])
            if new:
                db.clear_failure()

        return commit

    def _edits(self, arrivals: Sequence[Arrival]) -> tuple[list[StoredItem], list[StoredItem]]:
        """Returns the old and new versions of edited items that are still stored."""
        edits = {id: tidy(item, arrival.source) for arrival in arrivals for id, item in arrival.edited.items()}
        stored = items.by_ids(self._workspace.db, edits).values()
        before = [old for old in stored if replace(edits[old.id], published=old.item.published) != old.item]
        first = {id for arrival in arrivals if arrival.first_poll and arrival.source.search for id in arrival.edited}
        cutoff = time.time() - BACKLOG_AGE.total_seconds()
        # A result that an edited query finds again is no news if it is old.
        old_news = {old.id for old in before if old.id in first and _dated(edits[old.id], old.seen_at) < cutoff}
        return before, [replace(old, item=edits[old.id], backlog=old.id in old_news) for old in before]

    def _decide(
        self, roster: Roster, batch: Batch, before: list[StoredItem], completed: set[int]
    ) -> tuple[list[Ruling], list[Callable[[], None]]]:
        if not batch.stored:
            return [], []
        rulings, save_models = self.decider.decide(roster, batch)
        if before:
            rulings = self._before_edit(roster, before, batch, completed).news_among(rulings)
        return _holding_spam(rulings, batch.stored), [save_models, self._indexer.prepare(batch)]

    def _before_edit(self, roster: Roster, before: list[StoredItem], batch: Batch, completed: set[int]) -> BeforeEdit:
        """Works out what the old versions matched. A result that a new query has found counts as matching nothing."""
        edited, found_for = {old.id for old in before}, {one.id: one.item.found_for for one in batch.stored}
        known = [old for old in before if old.item.found_for == found_for[old.id]]
        hits, always = self.decider.rule_hits(roster, Batch(known))
        return BeforeEdit(edited, hits, always, decisions.on_items(self._workspace.db, edited), completed)


def is_old(item: Item, now: float) -> bool:
    """Tells whether the item is backlog, if it comes in its source's first poll."""
    return _dated(item, now) < now - BACKLOG_AGE.total_seconds()


def _number(arrival: Arrival, next_id: Callable[[], int], now: float) -> list[StoredItem]:
    stored = []
    for position, item in enumerate(tidy(item, arrival.source) for item in arrival.new):
        backlog = arrival.backlog or (arrival.first_poll and is_old(item, now))
        stored.append(StoredItem(next_id(), arrival.source.id, item, now, backlog, position in arrival.spam))
    return stored


def _dated(item: Item, seen_at: float) -> float:
    return item.published.timestamp() if item.published else seen_at


def tidy(item: Item, source: Source) -> Item:
    """Returns the item as it is stored."""
    if len(item.text) > MAX_TEXT:
        log.warning("%s: only the first %d characters of a longer item are kept", source.name, MAX_TEXT)
    published = item.published
    return Item(
        url=_storable(item.url).strip(),
        title=_line(item.title),
        text=_storable(item.text[:MAX_TEXT]),
        author=_line(item.author),
        tags=tuple(filter(None, map(_line, item.tags))),
        published=published.replace(tzinfo=UTC) if published and not published.tzinfo else published,
        language=_line(source.settings.language or item.language).lower(),
        source=source.item_source,
        guid=_storable(item.guid),
        publisher=_line(item.publisher),
        found_for=_line(item.found_for),
        found_by=_line(item.found_by),
    )


def _line(text: str) -> str:
    return " ".join(_storable(text[:MAX_LINE]).split())


def _storable(text: str) -> str:
    """Cleans text for SQLite, which takes no lone surrogate, and whose text functions stop at a NUL."""
    text = text.replace("\0", "")
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _holding_spam(rulings: list[Ruling], stored: Iterable[StoredItem]) -> list[Ruling]:
    spam = {one.id for one in stored if one.spam}
    return [_held_as_spam(ruling) if ruling.item_id in spam else ruling for ruling in rulings] if spam else rulings


def _held_as_spam(ruling: Ruling) -> Ruling:
    return ruling._replace(assessment=ruling.assessment.of_spam())


def _decisions(roster: Roster, by_id: dict[int, Item], rulings: list[Ruling]) -> Iterator[Decision]:
    for topic_id, item_id, assessment in rulings:
        topic, item = roster.topics[topic_id], by_id[item_id]
        assert assessment.verdict
        yield Decision(
            topic.user.name, topic.name, item_id, item.url, item.title, assessment.verdict, assessment.probability
        )
