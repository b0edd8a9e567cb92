"""Reads figures about the whole store, for monitoring."""

from alertd.store.database import Database


def votes(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM votes"))


def newest_item_at(db: Database) -> float:
    return float(db.value("SELECT max(seen_at) FROM items") or 0)


def newest_digest_at(db: Database) -> float:
    return float(db.value("SELECT created_at FROM digests ORDER BY id DESC LIMIT 1") or 0)


def database_bytes(db: Database) -> int:
    return int(db.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"))
