"""Stores single values that must survive a restart."""

from typing import Any

from alertd.store.database import Database


def get(db: Database, key: str) -> Any:
    return db.value("SELECT value FROM meta WHERE key = ?", [key])


def put(db: Database, key: str, value: str | float | bytes) -> None:
    with db.write():
        db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, value])


def count(db: Database, key: str) -> int:
    """Returns the next number of a counter that only rises."""
    with db.write():
        sql = "INSERT INTO meta VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1 RETURNING value"
        return int(db.value(sql, [key]))
