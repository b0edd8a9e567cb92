"""Reads what a topic put before one of its readers, whether they voted on it or not."""

from typing import NamedTuple

from alertd.store.database import Database
from alertd.store.digests import Shown


class Showing(NamedTuple):
    item_id: int
    sitting: float  # Items that were shown together have the same one.
    shown_at: float


def in_digests(db: Database, topic_id: int, user_id: int, limit: int) -> list[Showing]:
    """Returns the latest items that a delivered digest showed, or left out for having a vote already, oldest first."""
    rows = db.rows(
        f"""SELECT e.item_id, e.digest_id, digests.created_at FROM digest_items e
        CROSS JOIN digests ON digests.id = e.digest_id
        WHERE e.subscription_id = (
            SELECT s.id FROM subscriptions s JOIN topics USING (id) WHERE s.topic_id = ? AND user_id = ?
            ORDER BY s.state != 'running', s.id DESC
        )
        AND EXISTS (SELECT 1 FROM deliveries WHERE digest_id = e.digest_id AND state = 'delivered')
        AND (e.shown IN ({Shown.ENTRY}, {Shown.ASKED}) OR e.shown = {Shown.PASSED}
            AND EXISTS (SELECT 1 FROM votes WHERE topic_id = e.subscription_id AND item_id = e.item_id))
        ORDER BY e.item_id DESC LIMIT ?""",
        [topic_id, user_id, limit],
    )
    return [Showing(*row) for row in reversed(rows)]


def as_decided(db: Database, topic_id: int, until: float, limit: int) -> list[Showing]:
    """Returns the latest alerts up to a time and the best ask of each batch, oldest first."""
    sql = """SELECT item_id, decided_at, verdict = 'ask', probability FROM decisions
    WHERE topic_id = ? AND verdict != 'hold' AND decided_at <= ? ORDER BY item_id DESC LIMIT ?"""
    rows = db.rows(sql, [topic_id, until, limit])
    best_asks = {row[1]: row[0] for row in sorted((row for row in rows if row[2]), key=lambda row: row[3])}
    return [Showing(id, at, at) for id, at, is_ask, _ in reversed(rows) if not is_ask or best_asks[at] == id]


def votes_elsewhere(db: Database, topic_id: int, user_id: int, limit: int) -> tuple[int, int]:
    """Counts the yeses and the noes among a user's latest votes on other topics."""
    yeses, count = db.rows(
        """SELECT total(relevant), count(*) FROM votes WHERE id IN (
            SELECT votes.id FROM topics CROSS JOIN subscriptions s USING (id) CROSS JOIN votes ON votes.topic_id = s.id
            WHERE user_id = ? AND s.topic_id != ? ORDER BY votes.id DESC LIMIT ?
        )""",
        [user_id, topic_id, limit],
    )[0]
    return int(yeses), count - int(yeses)
