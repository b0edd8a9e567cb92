"""Stores who has unsubscribed. Their digests still reach the site and their channels, but are not mailed."""

from alertd.store.database import Database


def add(db: Database, user_id: int, now: float) -> None:
    """Unsubscribes a user. Digests that are still queued for mail stop too."""
    queued = "FROM outbox WHERE user_id = ? AND channel = 'email' AND kind != 'notice'"
    with db.write():
        db.execute("INSERT OR IGNORE INTO unsubscribed SELECT id, ? FROM users WHERE id = ?", [now, user_id])
        db.execute(
            f"""UPDATE deliveries SET state = 'unsubscribed', at = ?
            WHERE state = 'queued' AND (digest_id, channel) IN (SELECT digest_id, channel {queued})""",
            [now, user_id],
        )
        db.execute(f"DELETE {queued}", [user_id])


def remove(db: Database, user_id: int) -> None:
    with db.write():
        db.execute("DELETE FROM unsubscribed WHERE user_id = ?", [user_id])


def has(db: Database, user_id: int) -> bool:
    return db.row("SELECT 1 FROM unsubscribed WHERE user_id = ?", [user_id]) is not None


def every(db: Database) -> set[int]:
    return {row[0] for row in db.rows("SELECT user_id FROM unsubscribed")}
