"""Stores which sources are down, and which users have been told that all of theirs are."""

from collections.abc import Iterable

from alertd.store.database import Database


def sources_with_errors(db: Database) -> list[int]:
    return [row[0] for row in db.rows("SELECT source_id FROM polls WHERE error IS NOT NULL")]


def told(db: Database) -> set[int]:
    return {row[0] for row in db.rows("SELECT user_id FROM outages")}


def add(db: Database, user_id: int, now: float) -> None:
    db.execute("INSERT INTO outages SELECT id, ? FROM users WHERE id = ?", [now, user_id])


def end(db: Database, user_ids: Iterable[int]) -> None:
    with db.write():
        db.execute_many("DELETE FROM outages WHERE user_id = ?", ([user_id] for user_id in user_ids))
