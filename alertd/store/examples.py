"""Stores the examples that topics were taught. Like votes, they are the user's work and are never pruned."""

import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from alertd.domain.item import Item
from alertd.store import votes
from alertd.store.database import Database, as_list


@dataclass(frozen=True, slots=True)
class TaughtExample:
    id: int  # It is never used again, and its item's text never changes.
    item: Item
    relevant: bool
    taught_at: float


def add(db: Database, topic_id: int, by_identity: Mapping[str, Item], relevant: bool, taught_at: float) -> None:
    """Stores examples, each in place of an earlier one with the same identity."""
    db.insert(
        "INSERT OR REPLACE INTO examples (topic_id, relevant, taught_at, identity, url, guid, title, text)",
        (
            (topic_id, relevant, taught_at, identity, item.url, item.guid, item.title, item.text)
            for identity, item in by_identity.items()
        ),
    )
    if by_identity:
        votes.mark_changed(db, topic_id)


def remove(db: Database, topic_id: int, example_ids: Iterable[int]) -> int:
    """Deletes those of these examples that are the topic's, and returns their number."""
    sql = "DELETE FROM examples WHERE topic_id = ? AND id IN (SELECT value FROM json_each(?))"
    if removed := db.execute(sql, [topic_id, as_list(example_ids)]).rowcount:
        votes.mark_changed(db, topic_id)
    return removed


def of_topic(db: Database, topic_id: int, limit: int = -1) -> list[TaughtExample]:
    """Returns the topic's latest examples, oldest first."""
    rows = db.rows("SELECT * FROM examples WHERE topic_id = ? ORDER BY id DESC LIMIT ?", [topic_id, limit])
    return [_example(row) for row in reversed(rows)]


def count(db: Database, topic_id: int) -> int:
    return int(db.value("SELECT count(*) FROM examples WHERE topic_id = ?", [topic_id]))


def _example(row: sqlite3.Row) -> TaughtExample:
    item = Item(url=row["url"], title=row["title"], text=row["text"], guid=row["guid"])
    return TaughtExample(row["id"], item, bool(row["relevant"]), row["taught_at"])
