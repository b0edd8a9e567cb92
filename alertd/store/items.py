"""Stores items."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from alertd.domain.item import Item, StoredItem
from alertd.store import stamps
from alertd.store.database import Database, as_list

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# For queries that join `items`; `stored_item` reads such a row.
COLUMNS = "items.*, (SELECT name FROM sources WHERE sources.id = items.source_id) AS source"
# True for the items that :user_id may see.
VISIBLE = """items.source_id NOT IN (
    SELECT id FROM sources WHERE private EXCEPT SELECT source_id FROM source_readers WHERE user_id = :user_id
)"""
# This is `StoredItem.date`.
DATE = "iif(items.published > 0 AND items.published < items.seen_at, items.published, items.seen_at)"


def is_visible(id_column: str, user_id: str = ":user_id") -> str:
    """Give VISIBLE for a query that only counts, and has not joined `items`. It reads none if nothing is hidden."""
    unread = f"NOT EXISTS (SELECT 1 FROM source_readers WHERE user_id = {user_id} AND source_id = hidden.id)"
    hidden = f"SELECT 1 FROM sources AS hidden WHERE private AND {unread}"
    # Every search is a private source, so they are too many to go through again for each row's own user.
    any_hidden = hidden if user_id.startswith(":") else "SELECT 1 FROM sources WHERE private"
    source_id = f"(SELECT source_id FROM items WHERE id = {id_column})"
    return f"(NOT EXISTS ({any_hidden}) OR NOT EXISTS ({hidden} AND hidden.id = {source_id}))"


def stored_item(row: sqlite3.Row) -> StoredItem:
    item = Item(
        url=row["url"],
        title=row["title"],
        text=row["text"],
        author=row["author"],
        tags=tuple(row["tags"].splitlines()),
        published=None if row["published"] is None else _EPOCH + timedelta(seconds=row["published"]),
        language=row["language"],
        source=row["source"],
        guid=row["guid"],
        publisher=row["publisher"],
        found_for=row["found_for"],
        found_by=row["found_by"],
    )
    return StoredItem(row["id"], row["source_id"], item, row["seen_at"], bool(row["backlog"]), bool(row["spam"]))


def next_id(db: Database) -> int:
    return int(db.value("SELECT seq FROM sqlite_sequence WHERE name = 'items'") or 0) + 1


def add(db: Database, items: Sequence[StoredItem]) -> None:
    stamp = stamps.new()
    db.insert(
        """INSERT INTO items (publisher, found_for, found_by, language, url, guid, author, tags, title, text, id,
        source_id, seen_at, published, backlog, spam, stamp)""",
        (
            (
                *_content(s),
                s.source_id,
                s.seen_at,
                s.item.published and s.item.published.timestamp(),
                s.backlog,
                s.spam,
                stamp,
            )
            for s in items
        ),
    )


def update(db: Database, items: Sequence[StoredItem]) -> None:
    sql = """UPDATE items SET edited_at = ?, publisher = ?, found_for = ?, found_by = ?, language = ?, url = ?,
    guid = ?, author = ?, tags = ?, title = ?, text = ? WHERE id = ?"""
    db.execute_many(sql, ((time.time(), *_content(stored)) for stored in items))
    db.execute_many("DELETE FROM sentence_vectors WHERE item_id = ?", ([stored.id] for stored in items))


def _content(stored: StoredItem) -> tuple[Any, ...]:
    item = stored.item
    origin = item.publisher, item.found_for, item.found_by, item.language, item.url, item.guid, item.author
    return *origin, "\n".join(item.tags), item.title, item.text, stored.id


def by_ids(db: Database, ids: Iterable[int]) -> dict[int, StoredItem]:
    rows = db.rows(f"SELECT {COLUMNS} FROM items WHERE id IN (SELECT value FROM json_each(?))", [as_list(ids)])
    return {row["id"]: stored_item(row) for row in rows}


def by_url(db: Database, url: str, user_id: int) -> list[StoredItem]:
    """Returns the items at this address that the user may see, newest first."""
    sql = f"SELECT {COLUMNS} FROM items WHERE url = :url AND {VISIBLE} ORDER BY id DESC LIMIT 100"
    return [stored_item(row) for row in db.rows(sql, {"url": url, "user_id": user_id})]


def urls_holding(db: Database, pieces: Sequence[str], user_id: int) -> list[tuple[int, str]]:
    """Return the id and address of each visible item whose address holds all these runs of letters, in any case."""
    holds = " AND ".join(f"url LIKE :piece{number}" for number in range(len(pieces))) or "1"
    # The index of addresses is far smaller than the items, so it is the one that is read through.
    sql = f"""SELECT id, url FROM items
    WHERE id IN (SELECT id FROM items INDEXED BY items_url WHERE {holds}) AND {VISIBLE}"""
    patterns = {f"piece{number}": f"%{piece}%" for number, piece in enumerate(pieces)}
    return [(row[0], row[1]) for row in db.rows(sql, patterns | {"user_id": user_id})]


def every(db: Database, source_id: int | None = None) -> Iterator[StoredItem]:
    where = "" if source_id is None else "WHERE source_id = :source"
    return map(stored_item, db.execute(f"SELECT {COLUMNS} FROM items {where} ORDER BY id", {"source": source_id}))


def count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM items"))
