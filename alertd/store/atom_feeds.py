"""Stores the private addresses of topics' Atom feeds."""

import secrets

from alertd.store.database import Database


def renew(db: Database, topic_id: int) -> None:
    """Gives a feed a new address. Any earlier one stops working."""
    with db.write():
        db.execute("INSERT OR REPLACE INTO atom_feeds VALUES (?, ?)", [topic_id, secrets.token_hex(20)])


def revoke(db: Database, topic_id: int) -> None:
    with db.write():
        db.execute("DELETE FROM atom_feeds WHERE topic_id = ?", [topic_id])


def token_of(db: Database, topic_id: int) -> str | None:
    token: str | None = db.value("SELECT token FROM atom_feeds WHERE topic_id = ?", [topic_id])
    return token


def topic_id_of(db: Database, token: str) -> int | None:
    topic_id: int | None = db.value("SELECT topic_id FROM atom_feeds WHERE token = ?", [token])
    return topic_id
