"""Stores digests, and what each made of the decisions that waited for it."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.store import decisions, items
from alertd.store.database import Database, as_list
from alertd.store.subscriptions import WAITING

NO_DIGEST = 0  # the `digest_id` of a decision that was settled when there was nothing to send
OPENING_CHARS = 3000  # of a text: enough to tell stories apart, so a long article is read whole only if it is shown
_PRUNE_BATCH = 500


class Shown(IntEnum):
    """How a digest dealt with a decision."""

    WAITING = 0
    ENTRY = 1
    ASKED = 2  # under "Is this relevant?"
    MERGED = 3  # in the entry of another item, or of another topic
    MORE = 4  # an alert that there was no room for
    HELD = 5  # counted as held back: a hold, or an unshown ask that hit the rule
    REPEAT = 6  # an earlier digest had its story
    PASSED = 7  # voted on already, out of the user's sight, or an unshown ask that missed the rule
    NOT_READING = 8  # decided while this reader had paused the topic, or did not follow it


class Digest(NamedTuple):
    id: int
    user_id: int
    created_at: float
    stamp: int


class WaitingDecision(NamedTuple):
    """A decision that waits for one reader, with its item."""

    subscription_id: int
    stored: StoredItem
    assessment: Assessment
    vote: bool | None
    decided_at: float
    edited: bool  # whether an edit of the item brought the decision about

    @property
    def key(self) -> tuple[int, int]:
        return self.subscription_id, self.stored.id


def _match(row: sqlite3.Row) -> WaitingDecision:
    vote = None if row["relevant"] is None else bool(row["relevant"])
    stored, assessment = items.stored_item(row), decisions.assessment(row)
    return WaitingDecision(row["subscription_id"], stored, assessment, vote, row["decided_at"], bool(row["edited"]))


def waiting(db: Database, subscription_ids: Iterable[int], limit: int) -> list[WaitingDecision]:
    """Reads what waits: alerts first, then asks, then holds. Texts are cut to their opening."""
    sql = f"""SELECT items.id, source_id, seen_at, published, backlog, spam, language, url, guid, author, tags,
        publisher, found_for, found_by, items.title, substr(items.text, 1, {OPENING_CHARS}) AS text, d.*, v.relevant,
        edited_at >= decided_at AND (decided_at > seen_at OR edited_at = seen_at) AS edited,
        (SELECT name FROM sources WHERE sources.id = source_id) AS source
    FROM (SELECT * FROM ({WAITING}) ORDER BY verdict, item_id LIMIT :limit) d CROSS JOIN items ON items.id = d.item_id
    LEFT JOIN votes v ON v.topic_id = d.subscription_id AND v.item_id = d.item_id"""
    return list(map(_match, db.execute(sql, {"ids": as_list(subscription_ids), "limit": limit})))


def alerting(db: Database, subscription_ids: Iterable[int], item_ids: Iterable[int]) -> list[tuple[int, int]]:
    """Finds the (subscription id, item id) pairs among these that are alerts."""
    sql = """SELECT s.id, item_id FROM subscriptions s CROSS JOIN decisions d ON d.topic_id = s.topic_id
    WHERE s.id IN (SELECT value FROM json_each(?)) AND item_id IN (SELECT value FROM json_each(?))
    AND verdict = 'alert'"""
    return [(row[0], row[1]) for row in db.rows(sql, [as_list(subscription_ids), as_list(item_ids)])]


def next_id(db: Database) -> int:
    return int(db.value("SELECT seq FROM sqlite_sequence WHERE name = 'digests'") or 0) + 1


def has_slot(db: Database, user_id: int, slot: float) -> bool:
    return db.row("SELECT 1 FROM digests WHERE user_id = ? AND slot = ?", [user_id, slot]) is not None


def add(db: Database, digest: Digest, slot: float | None, story_keys: bytes) -> None:
    sql = "INSERT INTO digests (id, user_id, created_at, stamp, slot, story_keys) VALUES (?, ?, ?, ?, ?, ?)"
    db.execute(sql, [*digest, slot, story_keys])


def mark(
    db: Database, digest_id: int, marks: Mapping[tuple[int, int], Shown], same_as: Mapping[tuple[int, int], int]
) -> bool:
    """Settles decisions, given by subscription and item. Returns whether each was still there, and waiting."""
    grouped = defaultdict(list)
    for key, shown in marks.items():
        grouped[key[0], shown, same_as.get(key)].append(key[1])
    sql = """INSERT INTO digest_items SELECT s.id, item_id, ?, ?, ?
    FROM subscriptions s CROSS JOIN decisions d ON d.topic_id = s.topic_id
    WHERE s.id = ? AND item_id IN (SELECT value FROM json_each(?)) ON CONFLICT DO UPDATE
    SET digest_id = excluded.digest_id, shown = excluded.shown, same_as = excluded.same_as WHERE digest_id IS NULL"""
    return all(
        db.execute(sql, [digest_id, shown, entry, subscription_id, as_list(ids)]).rowcount == len(ids)
        for (subscription_id, shown, entry), ids in grouped.items()
    )


def origins(db: Database, digest_id: int) -> set[tuple[int, int]]:
    """Finds the (subscription id, source id) pairs whose words the digest's messages may hold."""
    sql = f"""SELECT DISTINCT subscription_id, source_id FROM digest_items JOIN items ON items.id = item_id
    WHERE digest_id = ? AND shown != {Shown.PASSED:d}"""
    return {(row[0], row[1]) for row in db.rows(sql, [digest_id])}


def withdraw(db: Database, digest_id: int) -> None:
    """Takes back a digest that was never mailed; the trigger `digests_withdrawn` lets its items wait again."""
    with db.write():
        db.execute("DELETE FROM digests WHERE id = ?", [digest_id])


def get(db: Database, digest_id: int) -> Digest | None:
    row = db.row("SELECT id, user_id, created_at, stamp FROM digests WHERE id = ?", [digest_id])
    return Digest(*row) if row else None


def prune(db: Database, before: float) -> None:
    """Deletes older digests and failed messages. A digest whose message is still being tried stays."""
    with db.write():
        db.execute(
            """DELETE FROM outbox WHERE created_at < ?
            AND (next_try IS NULL OR user_id IN (SELECT id FROM users WHERE NOT active))""",
            [before],
        )
    sql = """SELECT id FROM digests WHERE created_at < ?
    AND NOT EXISTS (SELECT 1 FROM outbox WHERE digest_id = digests.id)"""
    old = [row[0] for row in db.rows(sql, [before])]
    for start in range(0, len(old), _PRUNE_BATCH):
        with db.write():
            batch = as_list(old[start : start + _PRUNE_BATCH])
            db.execute("DELETE FROM digests WHERE id IN (SELECT value FROM json_each(?))", [batch])
