"""Counts a topic's votes and decisions by what was made of their items."""

from typing import NamedTuple

from alertd.store.database import Database
from alertd.store.items import is_visible
from alertd.store.votes import TEACHING


class Tally(NamedTuple):
    verdict: str | None
    basis: str
    rule_hit: bool
    items: int
    relevant: int


def has_votes(db: Database, topic_id: int) -> bool:
    return db.value(f"SELECT 1 FROM votes v WHERE {TEACHING} LIMIT 1", {"topic_id": topic_id}) is not None


def of_votes(db: Database, topic_id: int, user_id: int) -> list[Tally]:
    """Counts all readers' votes by the assessment that each item had before its vote."""
    sql = f"""SELECT verdict, basis, rule_hit, count(*), sum(relevant) FROM votes v
    WHERE {TEACHING} AND {is_visible("v.item_id")} GROUP BY 1, 2, 3"""
    return [Tally(*row) for row in db.rows(sql, {"topic_id": topic_id, "user_id": user_id})]


def of_decisions(db: Database, topic_id: int, user_id: int) -> list[Tally]:
    sql = f"""SELECT verdict, basis, rule_hit, count(*), 0 FROM decisions d
    WHERE topic_id = :topic_id AND {is_visible("d.item_id")} GROUP BY 1, 2, 3"""
    return [Tally(*row) for row in db.rows(sql, {"topic_id": topic_id, "user_id": user_id})]


def has_followers_votes(db: Database, topic_id: int) -> bool:
    return db.value("SELECT 1 FROM votes WHERE followed_id = ? LIMIT 1", [topic_id]) is not None
