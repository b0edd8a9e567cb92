"""Reads the parts of the stream that models are fitted to."""

from collections.abc import Collection, Iterable

from alertd.domain.item import Item
from alertd.store.database import Database, as_list

_LISTED = "IN (SELECT value FROM json_each(?))"


def latest(
    db: Database, last_id: int, hidden: Collection[int], only: Collection[int] | None, limit: int
) -> list[tuple[int, int, int]]:
    """Returns the id, source id and backlog flag of the latest items that are not spam, newest first."""
    followed = "" if only is None else f"AND source_id {_LISTED}"
    rows = db.execute(
        f"""SELECT id, source_id, backlog FROM items INDEXED BY items_stream
        WHERE id <= ? AND NOT spam AND source_id NOT {_LISTED} {followed} ORDER BY id DESC LIMIT {limit}""",
        [last_id, as_list(hidden), *([] if only is None else [as_list(only)])],
    )
    return list(map(tuple, rows))


def hits_after(db: Database, topic_id: int, item_id: int, limit: int) -> list[int]:
    sql = """SELECT item_id FROM decisions WHERE topic_id = ? AND item_id > ? AND rule_hit
    ORDER BY item_id DESC LIMIT ?"""
    return [row[0] for row in db.rows(sql, [topic_id, item_id, limit])]


def changed_since(db: Database, topic_id: int, time: float) -> bool:
    """Tells whether the topic has been edited, paused, resumed or put back in the config since that time."""
    sql = """SELECT 1 FROM subscriptions WHERE id = :id AND since >= :time
    UNION ALL SELECT 1 FROM topic_versions WHERE topic_id = :id AND since >= :time"""
    return db.value(sql, {"id": topic_id, "time": time}) is not None


def discoveries(db: Database, topic_id: int, limit: int) -> list[int]:
    """Returns the ids of the latest alerts that the topic's model found beyond its rule."""
    sql = """SELECT item_id FROM decisions WHERE topic_id = ? AND verdict = 'alert' AND basis = 'model' AND NOT rule_hit
    ORDER BY item_id DESC LIMIT ?"""
    return [row[0] for row in db.rows(sql, [topic_id, limit])]


def sources_of(db: Database, item_ids: Iterable[int]) -> dict[int, int]:
    """Returns the source id of each item that is still stored and is not spam."""
    sql = f"SELECT id, source_id FROM items INDEXED BY items_stream WHERE id {_LISTED} AND NOT spam"
    return {row[0]: row[1] for row in db.rows(sql, [as_list(item_ids)])}


def openings(db: Database, item_ids: Iterable[int], characters: int) -> dict[int, Item]:
    sql = f"SELECT id, title, substr(text, 1, ?) FROM items WHERE id {_LISTED}"
    return {id: Item(title=title, text=text) for id, title, text in db.rows(sql, [characters, as_list(item_ids)])}
