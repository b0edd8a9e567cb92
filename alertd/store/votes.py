"""Stores votes, which are never pruned. Each is kept under its voter's subscription."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.store import items, meta
from alertd.store.database import Database, as_list

# True for the votes `v` of the owner of :topic_id, and of those who follow it or once did.
TEACHING = "(v.topic_id = :topic_id OR v.followed_id = :topic_id)"


@dataclass(frozen=True, slots=True)
class Vote:
    stored: StoredItem  # with the title and text that were voted on
    relevant: bool
    voted_at: float
    before: Assessment
    voter: int = 0  # the user's id, once it has been stored


def put(db: Database, subscription_id: int, vote: Vote) -> None:
    """Stores a vote. A changed one keeps the assessment from before the first; a repeated one changes nothing."""
    item = vote.stored.item
    followed = db.value("SELECT nullif(topic_id, id) FROM subscriptions WHERE id = ?", [subscription_id])
    # One that was cast on a topic which this subscription followed before is taken from that topic.
    sql = "DELETE FROM votes WHERE topic_id = ? AND item_id = ? AND followed_id IS NOT ?"
    db.execute(sql, [subscription_id, vote.stored.id, followed])
    cursor = db.execute(
        """INSERT INTO votes (topic_id, followed_id, item_id, relevant, voted_at, verdict, probability, rule_hit, score,
        basis, title, text) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (topic_id, item_id)
        DO UPDATE SET relevant = excluded.relevant, voted_at = excluded.voted_at WHERE relevant != excluded.relevant""",
        [
            subscription_id,
            followed,
            vote.stored.id,
            vote.relevant,
            vote.voted_at,
            *vote.before[:5],
            item.title,
            item.text,
        ],
    )
    if cursor.rowcount:
        for topic_id in filter(None, (subscription_id, followed)):
            mark_changed(db, topic_id)


def clear(db: Database, subscription_id: int, item_id: int) -> None:
    if db.execute("DELETE FROM votes WHERE topic_id = ? AND item_id = ?", [subscription_id, item_id]).rowcount:
        mark_changed(db, subscription_id)


def bring_along(db: Database, subscription_id: int, followed_id: int) -> None:
    """Lets a new follower's earlier votes teach the topic, except those that were cast on another shared one."""
    sql = "UPDATE votes SET followed_id = ? WHERE topic_id = ? AND followed_id IS NULL"
    if db.execute(sql, [followed_id, subscription_id]).rowcount:
        mark_changed(db, followed_id)


def mark_changed(db: Database, topic_id: int) -> None:
    db.execute("UPDATE topics SET revision = ? WHERE id = ?", [meta.count(db, "revision"), topic_id])


def changed_since(db: Database, revision: int) -> dict[int, int]:
    """Returns the revision of each topic whose votes have changed since, whichever process cast them."""
    return {row[0]: row[1] for row in db.rows("SELECT id, revision FROM topics WHERE revision > ?", [revision])}


def get(db: Database, subscription_id: int, item_id: int) -> bool | None:
    relevant = db.value("SELECT relevant FROM votes WHERE topic_id = ? AND item_id = ?", [subscription_id, item_id])
    return None if relevant is None else bool(relevant)


def of_topic(db: Database, subscription_id: int, user_id: int, limit: int = -1) -> list[Vote]:
    """Reads one reader's latest votes on items that they may still see, oldest first."""
    return _latest(db, f"v.topic_id = :id AND {items.VISIBLE}", id=subscription_id, user_id=user_id, limit=limit)


def teaching(db: Database, topic_id: int, hidden_sources: Iterable[int], limit: int = -1) -> list[Vote]:
    """Reads the latest votes that a topic may learn from, oldest first. An item may come once for each voter."""
    where = f"{TEACHING} AND items.source_id NOT IN (SELECT value FROM json_each(:hidden))"
    return _latest(db, where, topic_id=topic_id, hidden=as_list(hidden_sources), limit=limit)


def _latest(db: Database, where: str, **parameters: int | str) -> list[Vote]:
    rows = db.rows(
        f"""SELECT {items.COLUMNS}, v.relevant, v.voted_at, v.verdict, v.probability, v.rule_hit, v.score, v.basis,
        v.title AS voted_title, v.text AS voted_text, (SELECT user_id FROM topics WHERE id = v.topic_id) AS voter
        FROM votes v CROSS JOIN items ON items.id = v.item_id
        WHERE {where} ORDER BY v.voted_at DESC, v.id DESC LIMIT :limit""",
        parameters,
    )
    found = []
    for row in reversed(rows):
        stored = items.stored_item(row)
        stored = replace(stored, item=replace(stored.item, title=row["voted_title"], text=row["voted_text"]))
        before = Assessment(row["verdict"], row["probability"], bool(row["rule_hit"]), row["score"], row["basis"])
        found.append(Vote(stored, bool(row["relevant"]), row["voted_at"], before, row["voter"]))
    return found
