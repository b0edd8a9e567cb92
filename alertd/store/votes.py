"""Stored votes: the user's work, never pruned."""

from dataclasses import dataclass, replace

from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.store import items, meta
from alertd.store.database import Database


@dataclass(frozen=True, slots=True)
class Vote:
    stored: StoredItem  # with the title and text that were voted on
    relevant: bool
    voted_at: float
    before: Assessment


def put(db: Database, topic_id: int, vote: Vote) -> None:
    """A changed vote keeps the assessment from before the first; a repeated one changes nothing."""
    item = vote.stored.item
    cursor = db.execute(
        """INSERT INTO votes (topic_id, item_id, relevant, voted_at, verdict, probability, rule_hit, score, basis,
        title, text) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (topic_id, item_id)
        DO UPDATE SET relevant = excluded.relevant, voted_at = excluded.voted_at WHERE relevant != excluded.relevant""",
        [topic_id, vote.stored.id, vote.relevant, vote.voted_at, *vote.before[:5], item.title, item.text],
    )
    if cursor.rowcount:
        mark_changed(db, topic_id)


def clear(db: Database, topic_id: int, item_id: int) -> None:
    if db.execute("DELETE FROM votes WHERE topic_id = ? AND item_id = ?", [topic_id, item_id]).rowcount:
        mark_changed(db, topic_id)


def mark_changed(db: Database, topic_id: int) -> None:
    db.execute("UPDATE topics SET revision = ? WHERE id = ?", [meta.count(db, "revision"), topic_id])


def changed_since(db: Database, revision: int) -> dict[int, int]:
    """The revision of each topic whose votes have changed since, whichever process cast them."""
    return {row[0]: row[1] for row in db.rows("SELECT id, revision FROM topics WHERE revision > ?", [revision])}


def get(db: Database, topic_id: int, item_id: int) -> bool | None:
    relevant = db.value("SELECT relevant FROM votes WHERE topic_id = ? AND item_id = ?", [topic_id, item_id])
    return None if relevant is None else bool(relevant)


def of_topic(db: Database, topic_id: int, user_id: int, limit: int = -1) -> list[Vote]:
    """The latest votes on items that the user may still see, oldest first."""
    rows = db.rows(
        f"""SELECT {items.COLUMNS}, v.relevant, v.voted_at, v.verdict, v.probability, v.rule_hit, v.score, v.basis,
        v.title AS voted_title, v.text AS voted_text FROM votes v JOIN items ON items.id = v.item_id
        WHERE v.topic_id = :topic_id AND {items.VISIBLE} ORDER BY v.voted_at DESC, v.id DESC LIMIT :limit""",
        {"topic_id": topic_id, "user_id": user_id, "limit": limit},
    )
    found = []
    for row in reversed(rows):
        stored = items.stored_item(row)
        stored = replace(stored, item=replace(stored.item, title=row["voted_title"], text=row["voted_text"]))
        before = Assessment(row["verdict"], row["probability"], bool(row["rule_hit"]), row["score"], row["basis"])
        found.append(Vote(stored, bool(row["relevant"]), row["voted_at"], before))
    return found
