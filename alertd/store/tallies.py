"""Counts a topic's votes and decisions by what was made of their items."""

from collections.abc import Iterable

from alertd.store.database import Database, as_list
from alertd.store.items import is_visible
from alertd.store.votes import TEACHING

# These are all alerts, the alerts that a model added, and the hits that it held back.
_KINDS = (
    "verdict = 'alert'",
    "NOT rule_hit AND basis = 'model' AND verdict = 'alert'",
    "basis = 'model' AND rule_hit AND verdict IN ('ask', 'hold')",
)


def has_votes(db: Database, topic_id: int) -> bool:
    return db.value(f"SELECT 1 FROM votes v WHERE {TEACHING} LIMIT 1", {"topic_id": topic_id}) is not None


def of_votes(db: Database, topic_ids: Iterable[int], user_id: int | None) -> dict[int, list[int]]:
    """Counts all votes and the relevant ones, and then both again for each kind of decision that came before them."""
    conditions = [kind + also for kind in ("1", *_KINDS) for also in ("", " AND relevant")]
    return _count(db, f"votes v ON {TEACHING.replace(':topic_id', 't.id')}", conditions, topic_ids, user_id)


def of_decisions(db: Database, topic_ids: Iterable[int], user_id: int | None) -> dict[int, list[int]]:
    """Counts each kind of decision."""
    return _count(db, "decisions ON topic_id = t.id", _KINDS, topic_ids, user_id)


def _count(
    db: Database, joined: str, conditions: Iterable[str], topic_ids: Iterable[int], user_id: int | None
) -> dict[int, list[int]]:
    """Counts the rows whose items a user may see, by default each topic's owner. A topic with none is left out."""
    counts = ", ".join(f"count(*) FILTER (WHERE {condition})" for condition in conditions)
    visible = is_visible("item_id", ":user_id" if user_id else "t.user_id")
    sql = f"""SELECT t.id, {counts} FROM topics t CROSS JOIN {joined}
    WHERE t.id IN (SELECT value FROM json_each(:ids)) AND {visible} GROUP BY t.id"""
    return {id: counts for id, *counts in db.rows(sql, {"ids": as_list(topic_ids), "user_id": user_id})}


def has_followers_votes(db: Database, topic_id: int) -> bool:
    return db.value("SELECT 1 FROM votes WHERE followed_id = ? LIMIT 1", [topic_id]) is not None
