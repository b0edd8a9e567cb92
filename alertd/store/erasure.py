"""Deletes old items, and all that is stored about a user or a topic."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from alertd.store import names
from alertd.store.database import Database, as_list

_LISTED = "IN (SELECT value FROM json_each(?))"
_UNVOTED = "NOT EXISTS (SELECT 1 FROM votes WHERE item_id = items.id)"
_PRUNABLE = f"""{_UNVOTED} AND NOT EXISTS (
    SELECT 1 FROM matches m JOIN subscriptions s ON s.id = m.subscription_id
    WHERE item_id = items.id AND verdict = 'alert' AND shown = 0 AND state IN ('running', 'paused')
)"""
_THEIRS_ALONE = f"source_id IN (SELECT source_id FROM source_readers GROUP BY source_id HAVING min(user_id {_LISTED}))"
_SEARCHED = f"source_id IN (SELECT source_id FROM searches WHERE topic_id {_LISTED})"
_ROWS_A_STEP, _ITEMS_A_STEP = 2000, 200


def prunable_items(
    db: Database, before: float, after: tuple[float, int], limit: int
) -> tuple[list[int], tuple[float, int] | None]:
    """Looks at the next `limit` items seen before a time. Returns the ids of those that may go, and where to go on."""
    sql = f"""SELECT seen_at, id, {_PRUNABLE} FROM items
        WHERE seen_at < ? AND (seen_at, id) > (?, ?) ORDER BY seen_at, id LIMIT ?"""
    rows = db.rows(sql, [before, *after, limit])
    return [id for _, id, prunable in rows if prunable], (rows[-1]["seen_at"], rows[-1]["id"]) if rows else None


def prune_items(db: Database, item_ids: Sequence[int]) -> int:
    """Deletes those of the items that may still go, and counts them."""
    return db.execute(f"DELETE FROM items WHERE id {_LISTED} AND {_PRUNABLE}", [as_list(item_ids)]).rowcount


def first_seen_at(db: Database) -> float | None:
    found: float | None = db.value("SELECT seen_at FROM items ORDER BY id LIMIT 1")
    return found


def correct_seen_at(db: Database, after_id: int, impossible_before: float, seen_at: float) -> None:
    """Gives a later time to the items after this id whose time is too early to be true."""
    db.execute("UPDATE items SET seen_at = ? WHERE id > ? AND +seen_at < ?", [seen_at, after_id, impossible_before])


def users_named(db: Database, name: str) -> list[int]:
    """Returns the ids of the users of this name, including those who have left the config."""
    return [row["id"] for row in db.rows("SELECT id FROM users WHERE name = ?", [name])]


def topics_of(db: Database, user_ids: Sequence[int], name: str | None) -> list[int]:
    sql = f"SELECT id FROM topics WHERE user_id {_LISTED} AND name = coalesce(?, name)"
    return [row["id"] for row in db.rows(sql, [as_list(user_ids), name])]


def count_votes(db: Database, topic_ids: Sequence[int]) -> int:
    return int(db.value(f"SELECT count(*) FROM votes WHERE topic_id {_LISTED}", [as_list(topic_ids)]))


def bulk_steps(db: Database, user_ids: Sequence[int], topic_ids: Sequence[int]) -> Iterator[Callable[[], None]]:
    """Yields short transactions that delete nearly all that `erase` would, so that little is left for it."""
    # A digest that is still in the outbox keeps its rows, by which `erase` finds and withdraws it.
    unqueued = "AND NOT EXISTS (SELECT 1 FROM outbox WHERE digest_id = digest_items.digest_id)"
    for table, key, condition in (("decisions", "topic_id", ""), ("digest_items", "subscription_id", unqueued)):
        for topic_id in topic_ids:
            ids = db.value(f"SELECT json_group_array(item_id) FROM {table} WHERE {key} = ?", [topic_id])
            sql = f"DELETE FROM {table} WHERE {key} = {topic_id:d} AND item_id {_LISTED} {condition}"
            yield from _steps(db, sql, ids, _ROWS_A_STEP)
    sql = f"SELECT json_group_array(id) FROM items WHERE {_THEIRS_ALONE} OR {_SEARCHED}"
    ids = db.value(sql, [as_list(user_ids), as_list(topic_ids)])
    yield from _steps(db, f"DELETE FROM items WHERE id {_LISTED} AND {_UNVOTED}", ids, _ITEMS_A_STEP)


def _steps(db: Database, sql: str, listed_ids: str, size: int) -> Iterator[Callable[[], None]]:
    def step(ids: list[int]) -> None:
        with db.write():
            db.execute(sql, [as_list(ids)])

    ids = sorted(json.loads(listed_ids))
    return (partial(step, ids[start : start + size]) for start in range(0, len(ids), size))


def erase(db: Database, user_ids: Sequence[int], topic_ids: Sequence[int]) -> None:
    """Deletes users and topics, with their searches' results and the items that only those users may see.

    Seen keys stay, so no source brings an item again.
    """
    users = as_list(user_ids)
    with db.write():
        db.execute(f"DELETE FROM votes WHERE topic_id {_LISTED}", [as_list(topic_ids)])
        db.execute(f"DELETE FROM items WHERE {_SEARCHED} AND {_UNVOTED}", [as_list(topic_ids)])
        db.execute(f"DELETE FROM topics WHERE id {_LISTED}", [as_list(topic_ids)])
        db.execute(f"DELETE FROM items WHERE {_THEIRS_ALONE} AND {_UNVOTED}", [users])
        db.execute(f"DELETE FROM users WHERE id {_LISTED}", [users])
        names.outdate_rosters(db)
