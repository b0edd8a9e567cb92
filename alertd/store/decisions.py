"""Stores decisions, of which a topic makes at most one on an item."""

import sqlite3
from collections.abc import Iterable, Sequence

from alertd.domain.decision import PLAIN_HIT, Assessment, Ruling
from alertd.store import due_times, subscriptions
from alertd.store.database import Database, as_list

_TOPIC_BITS = 24


def assessment(row: sqlite3.Row) -> Assessment:
    words = tuple(row["words"].splitlines())
    return Assessment(row["verdict"], row["probability"], bool(row["rule_hit"]), row["score"], row["basis"], words)


def add(db: Database, rulings: Sequence[Ruling], now: float) -> None:
    """Stores decisions. They wait for each reader of their topic from then on."""
    head = "INSERT INTO decisions (topic_id, item_id, verdict, probability, rule_hit, score, basis, words, decided_at)"
    # Most are plain hits, and those go in as one number each.
    if hits := [item_id << _TOPIC_BITS | topic_id for topic_id, item_id, one in rulings if one == PLAIN_HIT]:
        pair = f"value % {1 << _TOPIC_BITS}, value >> {_TOPIC_BITS}"
        db.execute(
            f"{head} SELECT {pair}, ?, ?, ?, ?, ?, '', ? FROM json_each(?)", [*PLAIN_HIT[:5], now, as_list(hits)]
        )
    others = (ruling for ruling in rulings if ruling.assessment != PLAIN_HIT)
    db.insert(head, ((topic_id, item_id, *a[:5], "\n".join(a.words), now) for topic_id, item_id, a in others))
    subscriptions.queue_late(db, rulings)
    due_times.wake(db, rulings, now)


def withdraw(db: Database, pairs: Sequence[tuple[int, int]]) -> None:
    """Deletes decisions, given by topic and item, with what digests made of them, so that new ones can wait."""
    db.execute_many("DELETE FROM decisions WHERE topic_id = ? AND item_id = ?", pairs)
    readers = "SELECT id FROM subscriptions WHERE topic_id = ?"
    db.execute_many(f"DELETE FROM digest_items WHERE subscription_id IN ({readers}) AND item_id = ?", pairs)


def get(db: Database, topic_id: int, item_id: int) -> Assessment | None:
    row = db.row("SELECT * FROM decisions WHERE topic_id = ? AND item_id = ?", [topic_id, item_id])
    return assessment(row) if row else None


def decided(db: Database, item_ids: Iterable[int]) -> set[tuple[int, int]]:
    """Returns the (topic id, item id) pairs of the decisions on these items."""
    sql = "SELECT topic_id, item_id FROM decisions WHERE item_id IN (SELECT value FROM json_each(?))"
    return {(topic_id, item_id) for topic_id, item_id in db.rows(sql, [as_list(item_ids)])}


def on_items(db: Database, item_ids: Iterable[int]) -> dict[tuple[int, int], Assessment]:
    """Returns the decisions on these items, by topic id and item id."""
    rows = db.rows("SELECT * FROM decisions WHERE item_id IN (SELECT value FROM json_each(?))", [as_list(item_ids)])
    return {(row["topic_id"], row["item_id"]): assessment(row) for row in rows}
