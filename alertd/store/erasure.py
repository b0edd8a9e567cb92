"""Deleting: old items, and all that is stored about a user or a topic."""

from collections.abc import Sequence

from alertd.store import names
from alertd.store.database import Database, as_list

_LISTED = "IN (SELECT value FROM json_each(?))"


def prune_items(
    db: Database, before: float, after: tuple[float, int], limit: int
) -> tuple[int, tuple[float, int] | None]:
    """Looks at the next `limit` items seen before a time. Returns how many went, and where to go on."""
    sql = "SELECT seen_at, id FROM items WHERE seen_at < ? AND (seen_at, id) > (?, ?) ORDER BY seen_at, id LIMIT ?"
    rows = db.rows(sql, [before, *after, limit])
    if not rows:
        return 0, None
    with db.write():
        cursor = db.execute(
            f"""DELETE FROM items WHERE id {_LISTED}
            AND NOT EXISTS (SELECT 1 FROM votes WHERE item_id = items.id)
            AND NOT EXISTS (
                SELECT 1 FROM matches m JOIN subscriptions s ON s.id = m.subscription_id
                WHERE item_id = items.id AND verdict = 'alert' AND shown = 0 AND state IN ('running', 'paused')
            )""",
            [as_list(row["id"] for row in rows)],
        )
    return cursor.rowcount, (rows[-1]["seen_at"], rows[-1]["id"])


def first_seen_at(db: Database) -> float | None:
    found: float | None = db.value("SELECT seen_at FROM items ORDER BY id LIMIT 1")
    return found


def correct_seen_at(db: Database, after_id: int, impossible_before: float, seen_at: float) -> None:
    """Gives a later time to the items after this id whose time is too early to be true."""
    db.execute("UPDATE items SET seen_at = ? WHERE id > ? AND +seen_at < ?", [seen_at, after_id, impossible_before])


def users_named(db: Database, name: str) -> list[int]:
    """Those who have left the config too."""
    return [row["id"] for row in db.rows("SELECT id FROM users WHERE name = ?", [name])]


def topics_of(db: Database, user_ids: Sequence[int], name: str | None) -> list[int]:
    sql = f"SELECT id FROM topics WHERE user_id {_LISTED} AND name = coalesce(?, name)"
    return [row["id"] for row in db.rows(sql, [as_list(user_ids), name])]


def count_votes(db: Database, topic_ids: Sequence[int]) -> int:
    return int(db.value(f"SELECT count(*) FROM votes WHERE topic_id {_LISTED}", [as_list(topic_ids)]))


def erase(db: Database, user_ids: Sequence[int], topic_ids: Sequence[int]) -> None:
    """With a user go the items of sources that nobody else may see. Seen keys stay, so those do not return."""
    users = as_list(user_ids)
    with db.write():
        db.execute(f"DELETE FROM topics WHERE id {_LISTED}", [as_list(topic_ids)])
        db.execute(
            f"""DELETE FROM items WHERE source_id IN (
                SELECT source_id FROM source_readers GROUP BY source_id HAVING min(user_id {_LISTED})
            ) AND NOT EXISTS (SELECT 1 FROM votes WHERE item_id = items.id)""",
            [users],
        )
        db.execute(f"DELETE FROM users WHERE id {_LISTED}", [users])
        names.outdate_rosters(db)
