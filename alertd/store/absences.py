"""Remembers when topics dropped out of the config, so that one that is soon back misses nothing."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from alertd.store import items
from alertd.store.database import Database, as_list

LONGEST_SECONDS = 86400


@contextmanager
def noting(db: Database, now: float) -> Iterator[None]:
    """Records which topics leave and return inside this block. Losing the query counts as leaving."""
    before = _presence(db)
    yield
    for topic_id, level in _presence(db).items():
        if level < before.get(topic_id, 0):
            sql = "INSERT INTO absences VALUES (?, ?, ?, 0) ON CONFLICT DO UPDATE SET is_back = 0"
            db.execute(sql, [topic_id, now, items.next_id(db) - 1])
        elif level > before.get(topic_id, level):
            db.execute("DELETE FROM absences WHERE topic_id = ? AND since < ?", [topic_id, now - LONGEST_SECONDS])
            if since := db.value("UPDATE absences SET is_back = 1 WHERE topic_id = ? RETURNING since", [topic_id]):
                db.execute("UPDATE topics SET listed_at = min(listed_at, ?) WHERE id = ?", [since, topic_id])


def returned(db: Database) -> dict[int, int]:
    """Gives, for each topic that is back, the id of the last item that it saw."""
    return {row[0]: row[1] for row in db.rows("SELECT topic_id, last_item_id FROM absences WHERE is_back")}


def end(db: Database, topic_ids: Iterable[int]) -> None:
    with db.write():
        sql = "DELETE FROM absences WHERE is_back AND topic_id IN (SELECT value FROM json_each(?))"
        db.execute(sql, [as_list(topic_ids)])


def _presence(db: Database) -> dict[int, int]:
    return {row[0]: row[1] for row in db.rows("SELECT id, active * (1 + (query != '')) FROM topics")}
