"""Finds or keeps the items of imported votes."""

import time

from alertd.domain.item import Item
from alertd.store import items, names
from alertd.store.database import Database

# No source in the config has a slash in its name.
_PREFIX = "imported/"


def find_item(db: Database, item: Item, user_id: int) -> int | None:
    """Finds the stored copy of an item.

    A link alone is not enough: some feeds put one link on every item, and mail has none.
    """
    id: int | None = db.value(
        f"""SELECT id FROM items WHERE url = :url AND {items.VISIBLE}
        AND (title = :title OR text = :text) AND (guid = :guid OR (title = :title AND text = :text))
        ORDER BY title = :title AND text = :text DESC, id LIMIT 1""",
        {"url": item.url, "guid": item.guid, "title": item.title, "text": item.text, "user_id": user_id},
    )
    return id


def private_source(db: Database, user_id: int, user_name: str) -> tuple[int, str]:
    """Returns the id and name of a source that this user alone may see."""
    with db.write():
        row = db.row(
            "SELECT id, name FROM sources JOIN source_readers ON id = source_id WHERE user_id = ? AND name LIKE ?",
            [user_id, _PREFIX + "%"],
        )
        if row is None:
            sql = "INSERT INTO sources (name, private, active, listed_at) VALUES (?, 1, 0, ?) RETURNING id, name"
            [row] = db.rows(sql, [_PREFIX + user_name, time.time()])
            db.execute("INSERT INTO source_readers VALUES (?, ?)", [row["id"], user_id])
            names.outdate_rosters(db)
    return row["id"], row["name"]


def public_source(db: Database) -> tuple[int, str]:
    """Gives the id and name of a source that everyone may see."""
    with db.write():
        row = db.row("SELECT id, name FROM sources WHERE name = ?", [_PREFIX])
        if row is None:
            sql = "INSERT INTO sources (name, private, active, listed_at) VALUES (?, 0, 0, ?) RETURNING id, name"
            [row] = db.rows(sql, [_PREFIX, time.time()])
    return row["id"], row["name"]
