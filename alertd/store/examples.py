"""Stores the examples that topics were taught. Like votes, they are the user's work and are never pruned."""

import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from alertd.base.wording import shorten
from alertd.domain.item import Item
from alertd.store import votes
from alertd.store.database import Database, as_list


@dataclass(frozen=True, slots=True)
class TaughtExample:
    id: int  # It is never used again, and its item's text never changes.
    item: Item
    relevant: bool
    taught_at: float

    @property
    def name(self) -> str:
        return shorten(self.item.title or " ".join(self.item.text[:200].split()), 150)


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


def remove(db: Database, topic_id: int, example_ids: Iterable[int]) -> set[int]:
    """Deletes those of these examples that are the topic's, and returns their ids."""
    sql = "DELETE FROM examples WHERE topic_id = ? AND id IN (SELECT value FROM json_each(?)) RETURNING id"
    if removed := {row[0] for row in db.rows(sql, [topic_id, as_list(example_ids)])}:
        votes.mark_changed(db, topic_id)
    return removed


def of_topic(db: Database, topic_id: int, limit: int = -1, before_id: int | None = None) -> list[TaughtExample]:
    """Returns the topic's latest examples, oldest first."""
    sql = "SELECT * FROM examples WHERE topic_id = ? AND id < ? ORDER BY id DESC LIMIT ?"
    rows = db.rows(sql, [topic_id, before_id or 2**62, limit])
    return [_example(row) for row in reversed(rows)]


def count(db: Database, topic_id: int) -> int:
    return int(db.value("SELECT count(*) FROM examples WHERE topic_id = ?", [topic_id]))


def ids(db: Database, topic_id: int) -> set[int]:
    return {row[0] for row in db.rows("SELECT id FROM examples WHERE topic_id = ?", [topic_id])}


def exists(db: Database, topic_id: int, identity: str) -> bool:
    return bool(db.value("SELECT 1 FROM examples WHERE topic_id = ? AND identity = ?", [topic_id, identity]))


def topic_ids(db: Database) -> list[int]:
    """Lists the topics that have examples."""
    return [row[0] for row in db.rows("SELECT DISTINCT topic_id FROM examples")]


def versions(db: Database, topic_ids: Iterable[int]) -> dict[int, tuple[int, int]]:
    """Returns, for those of these topics that have examples, a value that changes whenever their examples do."""
    sql = """SELECT topic_id, count(*), max(id) FROM examples
    WHERE topic_id IN (SELECT value FROM json_each(?)) GROUP BY topic_id"""
    return {row[0]: (row[1], row[2]) for row in db.rows(sql, [as_list(topic_ids)])}


def _example(row: sqlite3.Row) -> TaughtExample:
    item = Item(url=row["url"], title=row["title"], text=row["text"], guid=row["guid"])
    return TaughtExample(row["id"], item, bool(row["relevant"]), row["taught_at"])
