"""Keeps the vote mails that have been dealt with, and the times that decide whether one still counts."""

from alertd.store.database import Database


def add(db: Database, key: str, topic_id: int, item_id: int, sent_at: float) -> bool:
    """Records a vote mail, and returns False if it was there already."""
    sql = "INSERT OR IGNORE INTO vote_mails VALUES (?, ?, ?, ?)"
    return db.execute(sql, [topic_id, item_id, key, sent_at]).rowcount > 0


def note_direct_vote(db: Database, topic_id: int, item_id: int, at: float) -> None:
    """Records when a reader voted, or took a vote back. An undone or repeated vote leaves no other trace."""
    db.execute("INSERT OR REPLACE INTO direct_votes VALUES (?, ?, ?)", [topic_id, item_id, at])


def is_latest(db: Database, topic_id: int, item_id: int, sent_at: float) -> bool:
    """Tells whether a mail of this time is the reader's last word on the item.

    Mail is dated in whole seconds. Within one second it follows a vote, but never brings back one that was undone.
    """
    sql = """SELECT NOT EXISTS (
        SELECT 1 FROM votes WHERE topic_id = :topic AND item_id = :item AND voted_at >= :sent + 1
        UNION ALL SELECT 1 FROM vote_mails WHERE topic_id = :topic AND item_id = :item AND sent_at >= :sent + 1
        UNION ALL SELECT 1 FROM direct_votes WHERE topic_id = :topic AND item_id = :item
        AND voted_at >= :sent + EXISTS (SELECT 1 FROM votes WHERE topic_id = :topic AND item_id = :item))"""
    return bool(db.value(sql, {"topic": topic_id, "item": item_id, "sent": int(sent_at)}))
