"""Stores each mailbox's spam filter, and the examples that it learns from."""

import json
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from alertd.store.database import Database, as_list

Label = Literal["junk", "rescued", "own", "suspect"]


class StoredExample(NamedTuple):
    key: str
    label: Label
    uid: int | None
    features: bytes


def cursors(db: Database, source_id: int) -> dict[str, Any]:
    return dict(json.loads(db.value("SELECT cursors FROM spam_filters WHERE source_id = ?", [source_id]) or "{}"))


def put_cursors(db: Database, source_id: int, positions: dict[str, Any]) -> None:
    db.execute(
        "INSERT INTO spam_filters (source_id, cursors) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET cursors = ?2",
        [source_id, json.dumps(positions)],
    )


def model(db: Database, source_id: int) -> bytes | None:
    found: bytes | None = db.value("SELECT model FROM spam_filters WHERE source_id = ?", [source_id])
    return found


def trained_on(db: Database, source_id: int) -> str | None:
    sql = "SELECT examples_version FROM spam_filters WHERE source_id = ? AND model IS NOT NULL"
    found: str | None = db.value(sql, [source_id])
    return found


def put_model(db: Database, source_id: int, arrays: bytes, version: str) -> None:
    db.execute(
        "UPDATE spam_filters SET model = ?, examples_version = ? WHERE source_id = ?", [arrays, version, source_id]
    )


def add_examples(db: Database, source_id: int, examples: Iterable[StoredExample]) -> None:
    """Stores the examples. A mail that was known in the other folder has been moved, and its label follows."""
    db.execute_many(
        """INSERT INTO spam_examples (source_id, key, label, uid, features) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET uid = excluded.uid, label =
        CASE WHEN excluded.label = 'junk' THEN 'junk' WHEN label = 'junk' THEN 'rescued' ELSE label END""",
        ((source_id, *example) for example in examples),
    )


def junk_uids(db: Database, source_id: int) -> set[int]:
    sql = "SELECT uid FROM spam_examples WHERE source_id = ? AND label = 'junk' AND uid IS NOT NULL"
    return {row[0] for row in db.rows(sql, [source_id])}


def forget_junk_uids(db: Database, source_id: int) -> None:
    db.execute("UPDATE spam_examples SET uid = NULL WHERE source_id = ? AND uid IS NOT NULL", [source_id])


def withdraw_junk(db: Database, source_id: int, uids: Iterable[int]) -> None:
    db.execute(
        "DELETE FROM spam_examples WHERE source_id = ? AND label = 'junk' AND uid IN (SELECT value FROM json_each(?))",
        [source_id, as_list(uids)],
    )


def keep_newest(db: Database, source_id: int, of_each_label: int) -> None:
    db.execute(
        """DELETE FROM spam_examples WHERE id IN (SELECT id FROM (
            SELECT id, row_number() OVER (PARTITION BY label ORDER BY id DESC) AS age
            FROM spam_examples WHERE source_id = ?
        ) WHERE age > ?)""",
        [source_id, of_each_label],
    )


def example_ids(db: Database, source_id: int, label: Label) -> list[int]:
    sql = "SELECT id FROM spam_examples WHERE source_id = ? AND label = ? ORDER BY id"
    return [row[0] for row in db.rows(sql, [source_id, label])]


def examples(db: Database, source_id: int) -> list[StoredExample]:
    sql = "SELECT key, label, uid, features FROM spam_examples WHERE source_id = ? AND label != 'suspect' ORDER BY id"
    return [StoredExample(*row) for row in db.rows(sql, [source_id])]


def rescued_keys(db: Database, source_id: int) -> set[str]:
    sql = "SELECT key FROM spam_examples WHERE source_id = ? AND label = 'rescued'"
    return {row[0] for row in db.rows(sql, [source_id])}


def voted_back(db: Database, source_id: int, limit: int) -> list[int]:
    """Returns the latest items that were taken for spam and that someone has called relevant."""
    sql = """SELECT id FROM items WHERE source_id = ? AND spam
        AND EXISTS (SELECT 1 FROM votes WHERE item_id = items.id AND relevant) ORDER BY id DESC LIMIT ?"""
    return [row[0] for row in db.rows(sql, [source_id, limit])]
