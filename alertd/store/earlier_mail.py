"""Finds what a source stored of its mail in database format 1."""

from typing import NamedTuple

from alertd.domain.item import Item
from alertd.store import items
from alertd.store.database import Database

MAX_ITEMS = 2000  # of one date


class EarlierMail(NamedTuple):
    source_id: int
    last_item_id: int
    until: float


def of_source(db: Database, source_id: int) -> EarlierMail | None:
    rows = db.rows("SELECT source_id, last_item_id, until FROM earlier_mail WHERE source_id = ?", [source_id])
    return EarlierMail(*rows[0]) if rows else None


def sent_at(db: Database, earlier: EarlierMail, published: float | None, subject: str) -> list[Item]:
    """Returns the items of the mails with this date; of undated mails, those with this subject."""
    sql = f"""SELECT {items.COLUMNS} FROM items INDEXED BY items_mail
        WHERE source_id = :source AND guid GLOB 'mail:*' AND published IS :published AND id <= :last
        AND (:published IS NOT NULL OR :subject IN (tags, title)) ORDER BY id DESC LIMIT {MAX_ITEMS}"""
    keys = {"source": earlier.source_id, "last": earlier.last_item_id, "published": published, "subject": subject}
    return [items.stored_item(row).item for row in reversed(db.rows(sql, keys))]


def pruned_before(db: Database, earlier: EarlierMail) -> float | None:
    """Returns a time before which all the pruned items came, or None if none has been pruned."""
    last_pruned = db.value(
        """SELECT item_id FROM seen WHERE item_id <= ?2 AND +source_id = ?1
        AND NOT EXISTS (SELECT 1 FROM items WHERE id = item_id) ORDER BY item_id DESC LIMIT 1""",
        [earlier.source_id, earlier.last_item_id],
    )
    if last_pruned is None:
        return None
    following = db.value("SELECT seen_at FROM items WHERE id > ? ORDER BY id LIMIT 1", [last_pruned])
    return min(float(following or earlier.until), earlier.until)
