"""Digests, and the decisions that wait for one or went into one."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

from alertd.domain.decision import Assessment
from alertd.domain.item import StoredItem
from alertd.store import decisions, items
from alertd.store.database import Database, as_list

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


class Digest(NamedTuple):
    id: int
    user_id: int
    created_at: float


class Match(NamedTuple):
    """A decision with its item."""

    topic_id: int
    stored: StoredItem
    assessment: Assessment
    vote: bool | None
    shown: Shown

    @property
    def key(self) -> tuple[int, int]:
        return self.topic_id, self.stored.id


_MATCHES = f"""SELECT items.id, source_id, seen_at, published, backlog, spam, language, url, guid, author, tags,
    items.title, substr(items.text, 1, {OPENING_CHARS}) AS text, d.*, v.relevant,
    (SELECT name FROM sources WHERE sources.id = source_id) AS source
FROM ({{}}) d CROSS JOIN items ON items.id = d.item_id LEFT JOIN votes v USING (topic_id, item_id)"""


def _match(row: sqlite3.Row) -> Match:
    vote = None if row["relevant"] is None else bool(row["relevant"])
    return Match(row["topic_id"], items.stored_item(row), decisions.assessment(row), vote, Shown(row["shown"]))


def waiting(db: Database, topic_ids: Iterable[int], limit: int) -> list[Match]:
    """Alerts first, then asks, then holds. Texts are cut to their opening."""
    chosen = """SELECT * FROM decisions INDEXED BY decisions_digest
    WHERE digest_id IS NULL AND topic_id IN (SELECT value FROM json_each(?)) ORDER BY verdict, item_id LIMIT ?"""
    return list(map(_match, db.execute(_MATCHES.format(chosen), [as_list(topic_ids), limit])))


def waiting_alerts(db: Database, topic_ids: Iterable[int]) -> dict[int, int]:
    sql = """SELECT topic_id, count(*) FROM decisions INDEXED BY decisions_digest WHERE digest_id IS NULL
    AND topic_id IN (SELECT value FROM json_each(?)) AND verdict = 'alert' GROUP BY topic_id"""
    return {topic_id: count for topic_id, count in db.rows(sql, [as_list(topic_ids)])}  # noqa: C416 (rows, not pairs)


def topics_waiting(db: Database) -> set[int]:
    sql = "SELECT DISTINCT topic_id FROM decisions WHERE digest_id IS NULL AND verdict != 'hold'"
    return {row[0] for row in db.rows(sql)}


def alerting_topics(db: Database, topic_ids: Iterable[int], item_ids: Iterable[int]) -> list[tuple[int, int]]:
    """The (topic id, item id) pairs among these that are alerts."""
    sql = """SELECT topic_id, item_id FROM decisions WHERE topic_id IN (SELECT value FROM json_each(?))
    AND item_id IN (SELECT value FROM json_each(?)) AND verdict = 'alert'"""
    return [(row[0], row[1]) for row in db.rows(sql, [as_list(topic_ids), as_list(item_ids)])]


def next_id(db: Database) -> int:
    return int(db.value("SELECT seq FROM sqlite_sequence WHERE name = 'digests'") or 0) + 1


def has_slot(db: Database, user_id: int, slot: float) -> bool:
    return db.row("SELECT 1 FROM digests WHERE user_id = ? AND slot = ?", [user_id, slot]) is not None


def add(db: Database, digest: Digest, slot: float | None, story_keys: bytes) -> None:
    db.execute("INSERT INTO digests VALUES (?, ?, ?, ?, ?)", [*digest, slot, story_keys])


def mark(db: Database, digest_id: int, marks: Mapping[tuple[int, int], Shown]) -> bool:
    """Whether each of these decisions was still there, and waiting."""
    grouped = defaultdict(list)
    for (topic_id, item_id), shown in marks.items():
        grouped[topic_id, shown].append(item_id)
    sql = """UPDATE decisions SET digest_id = ?, shown = ?
    WHERE topic_id = ? AND item_id IN (SELECT value FROM json_each(?)) AND +digest_id IS NULL"""
    return all(
        db.execute(sql, [digest_id, shown, topic_id, as_list(ids)]).rowcount == len(ids)
        for (topic_id, shown), ids in grouped.items()
    )


def origins(db: Database, digest_id: int) -> set[tuple[int, int]]:
    """The (topic id, source id) pairs whose words the digest's messages may hold."""
    sql = f"""SELECT DISTINCT topic_id, source_id FROM decisions JOIN items ON items.id = item_id
    WHERE digest_id = ? AND shown != {Shown.PASSED:d}"""
    return {(row[0], row[1]) for row in db.rows(sql, [digest_id])}


def withdraw(db: Database, digest_id: int) -> None:
    """Take back a digest that was never mailed; the trigger `digests_withdrawn` lets its decisions wait again."""
    with db.write():
        db.execute("DELETE FROM digests WHERE id = ?", [digest_id])


def get(db: Database, digest_id: int) -> Digest | None:
    row = db.row("SELECT id, user_id, created_at FROM digests WHERE id = ?", [digest_id])
    return Digest(*row) if row else None


def prune(db: Database, before: float) -> None:
    """Delete older digests and failed messages. A digest whose message is still being tried stays."""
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
