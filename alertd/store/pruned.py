"""Stores what each pruned item said and matched."""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from alertd.store.database import Database, as_list


class PrunedItem(NamedTuple):
    source_id: int
    content: int
    topic_ids: list[int]


def put(db: Database, items: Mapping[int, PrunedItem]) -> None:
    rows = ((id, one.source_id, one.content, as_list(one.topic_ids)) for id, one in items.items())
    db.insert("INSERT OR REPLACE INTO pruned", rows)


def among(db: Database, item_ids: Iterable[int]) -> dict[int, PrunedItem | None]:
    """Returns those of the items that are no longer stored. Of one that format 1 pruned, nothing is known."""
    sql = """SELECT value, source_id, content, topic_ids FROM json_each(?) LEFT JOIN pruned ON item_id = value
        WHERE NOT EXISTS (SELECT 1 FROM items WHERE items.id = value)"""
    rows = db.rows(sql, [as_list(item_ids)])
    return {row[0]: row["topic_ids"] and PrunedItem(row[1], row[2], json.loads(row[3])) for row in rows}


def forget(db: Database, item_ids: Iterable[int]) -> None:
    """Erases every trace of items that have come back under new ids."""
    listed = as_list(item_ids)
    for table in ("pruned", "seen"):
        db.execute(f"DELETE FROM {table} WHERE item_id IN (SELECT value FROM json_each(?))", [listed])
