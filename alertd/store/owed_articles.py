"""Stores which items still lack the article behind their link."""

from collections.abc import Iterable
from typing import NamedTuple

from alertd.store.database import Database, as_list


class OwedArticle(NamedTuple):
    item_id: int
    url: str
    since: float
    tried_at: float


def of_source(db: Database, source_id: int) -> list[OwedArticle]:
    """Lists them with the longest untried first."""
    sql = """SELECT item_id, url, since, tried_at FROM owed_articles JOIN items ON id = item_id
        WHERE owed_articles.source_id = ? ORDER BY tried_at"""
    return [OwedArticle(*row) for row in db.rows(sql, [source_id])]


def note_failures(db: Database, item_ids: Iterable[int], now: float) -> None:
    sql = """INSERT INTO owed_articles SELECT id, source_id, :now, :now FROM items
        WHERE id IN (SELECT value FROM json_each(:ids)) ON CONFLICT DO UPDATE SET tried_at = :now"""
    db.execute(sql, {"ids": as_list(item_ids), "now": now})


def remove(db: Database, item_ids: Iterable[int]) -> None:
    db.execute("DELETE FROM owed_articles WHERE item_id IN (SELECT value FROM json_each(?))", [as_list(item_ids)])
