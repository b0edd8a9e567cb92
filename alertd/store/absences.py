"""Remembers when topics and follows dropped out of the config, so that one that is soon back misses nothing."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from alertd.store import items
from alertd.store.database import Database, as_list

LONGEST_SECONDS = 86400
# A file may be cut after any line, so a topic can also lose just its query, or its `always`.
_PRESENCE = "active * (1 + (query != '') + (always IS NOT NULL))"


@contextmanager
def noting(db: Database, now: float) -> Iterator[None]:
    """Records which topics leave and return inside this block. Losing a query counts as leaving."""
    before = _presence(db)
    yield
    for topic_id, level in _presence(db).items():
        if level == before.get(topic_id, level):
            continue
        db.execute("DELETE FROM absences WHERE topic_id = ? AND since < ?", [topic_id, now - LONGEST_SECONDS])
        if level < before[topic_id]:
            sql = "INSERT INTO absences VALUES (?, ?, ?, ?, 0) ON CONFLICT DO UPDATE SET is_back = 0"
            db.execute(sql, [topic_id, now, items.next_id(db) - 1, before[topic_id]])
        elif since := db.value("UPDATE absences SET is_back = 1 WHERE topic_id = ? RETURNING since", [topic_id]):
            db.execute("UPDATE topics SET listed_at = min(listed_at, ?) WHERE id = ?", [since, topic_id])


def returned(db: Database) -> dict[int, int]:
    """Gives, for each topic that is back, the id of the last item that it saw."""
    return {row[0]: row[1] for row in db.rows("SELECT topic_id, last_item_id FROM absences WHERE is_back")}


def end(db: Database, topic_ids: Iterable[int]) -> None:
    """Records that these topics have caught up. One that is only partly back will do so again when the rest is."""
    back, ids = "is_back AND topic_id IN (SELECT value FROM json_each(?))", [as_list(topic_ids)]
    is_whole = f"presence <= (SELECT {_PRESENCE} FROM topics WHERE id = topic_id)"
    with db.write():
        db.execute(f"DELETE FROM absences WHERE {back} AND {is_whole}", ids)
        db.execute(f"UPDATE absences SET is_back = 0 WHERE {back}", ids)


def may_return(db: Database, now: float) -> set[int]:
    """Finds the subscriptions that lost their topic or their follow a short time ago."""
    sql = """SELECT topic_id FROM absences WHERE since > ?1
    UNION SELECT subscription_id FROM follow_gaps WHERE since > ?1"""
    return {row[0] for row in db.rows(sql, [now - LONGEST_SECONDS])}


def break_off_follow(db: Database, subscription_id: int, topic_id: int, now: float) -> None:
    sql = "INSERT OR REPLACE INTO follow_gaps VALUES (?, ?, ?, ?)"
    db.execute(sql, [subscription_id, topic_id, items.next_id(db) - 1, now])


def resume_follow(db: Database, subscription_id: int, topic_id: int, now: float) -> int | None:
    """Gives the cursor of a follow that broke off a short time ago, whichever reader's lines had been cut off."""
    gap = db.row("DELETE FROM follow_gaps WHERE subscription_id = ? RETURNING *", [subscription_id])
    return gap["cursor"] if gap and gap["topic_id"] == topic_id and now - gap["since"] < LONGEST_SECONDS else None


def _presence(db: Database) -> dict[int, int]:
    return {row[0]: row[1] for row in db.rows(f"SELECT id, {_PRESENCE} FROM topics")}
