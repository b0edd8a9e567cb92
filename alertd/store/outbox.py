"""Stores the messages that have not been handed over yet."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from alertd.store.database import Database, as_list

EMAIL = "email"
Kind = Literal["digest", "outage", "follow", "notice"]  # "follow" says that one is inactive
Fault = Literal[
    "server",  # it cannot be reached, or the config is wrong: no message would get through
    "later",  # this message or recipient is put off
    "unanswered",  # the message went out and no answer came, so it may have arrived
    "recipient",  # refused for good
    "content",  # refused for good
]
# Sending these bytes again would fail again or double them, so the next digest links to their alerts instead.
_FINAL = "fault IN ('unanswered', 'content')"


class OutgoingMessage(NamedTuple):
    """A message on its way into the outbox."""

    user_id: int
    digest_id: int | None
    channel: str
    kind: Kind
    name: str
    created_at: float
    body: bytes


class Queued(NamedTuple):
    """A message in the outbox, without its body."""

    id: int
    user_id: int
    digest_id: int | None
    channel: str
    kind: Kind
    name: str
    created_at: float
    next_try: float | None  # None once it has finally failed
    attempts: int
    unanswered: int
    staged: bool
    fault: Fault | None
    error: str | None

    @property
    def way(self) -> str:
        return EMAIL if self.channel == EMAIL else "channel"


def _select(db: Database, where: str, *parameters: object) -> list[Queued]:
    return [Queued(*row) for row in db.rows(f"SELECT {', '.join(Queued._fields)} FROM outbox {where}", parameters)]


def add(db: Database, letters: Iterable[OutgoingMessage]) -> None:
    with db.write():
        db.execute_many(
            f"""INSERT INTO outbox ({", ".join(OutgoingMessage._fields)}, next_try)
            SELECT id, :digest_id, :channel, :kind, :name, :created_at, :body, :created_at FROM users
            WHERE id = :user_id""",
            (letter._asdict() for letter in letters),
        )


def every(db: Database) -> list[Queued]:
    return _select(db, "ORDER BY id")


def due(db: Database, now: float, longest_wait: float) -> list[Queued]:
    """Returns the messages to try now.

    A try that is further off than any wait was set by a clock that has since been put back.
    """
    found = _select(db, "WHERE next_try <= ?", now) + _select(db, "WHERE next_try > ?", now + 2 * longest_wait)
    return sorted(found)


def worth_retrying(db: Database) -> list[Queued]:
    return _select(db, "WHERE next_try IS NOT NULL OR (kind = 'digest' AND fault != 'unanswered') ORDER BY id")


def by_ids(db: Database, ids: Iterable[int]) -> list[Queued]:
    return _select(db, "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id", as_list(ids))


def lost_digests(db: Database, user_id: int) -> list[Queued]:
    where = f"WHERE user_id = ? AND channel = ? AND kind = 'digest' AND next_try IS NULL AND {_FINAL} ORDER BY id"
    return _select(db, where, user_id, EMAIL)


def name_in(db: Database, ids: Iterable[int], digest_id: int) -> None:
    sql = "UPDATE outbox SET named_in = ? WHERE id IN (SELECT value FROM json_each(?))"
    db.execute(sql, [digest_id, as_list(ids)])


def body(db: Database, message_id: int) -> bytes | None:
    return db.value("SELECT body FROM outbox WHERE id = ?", [message_id])  # type: ignore[no-any-return]


def count_attempt(db: Database, message_id: int) -> None:
    with db.write():
        db.execute("UPDATE outbox SET attempts = attempts + 1 WHERE id = ?", [message_id])


def set_staged(db: Database, message_id: int, staged: bool) -> None:
    with db.write():
        db.execute("UPDATE outbox SET staged = ? WHERE id = ?", [staged, message_id])


def delivered(db: Database, message: Queued, now: float) -> None:
    """Records a delivery. The way to this reader is open, so what had failed on it is tried once more."""
    with db.write():
        db.execute(
            "UPDATE deliveries SET state = 'delivered', at = ? WHERE digest_id = ? AND channel = ?",
            [now, message.digest_id, message.channel],
        )
        db.execute("DELETE FROM outbox WHERE id = ?", [message.id])
        way = "user_id = :user_id AND channel = :channel AND next_try IS NULL"
        values = message._asdict() | {"now": now}
        db.execute(f"DELETE FROM outbox WHERE {way} AND named_in = :digest_id", values)
        db.execute(f"UPDATE outbox SET next_try = :now WHERE {way} AND kind = 'digest' AND NOT {_FINAL}", values)


def failed(db: Database, messages: Iterable[Queued]) -> None:
    sql = """UPDATE outbox SET next_try = :next_try, attempts = :attempts, unanswered = :unanswered, fault = :fault,
    error = :error WHERE id = :id"""
    with db.write():
        db.execute_many(sql, (message._asdict() for message in messages))


def remove(db: Database, message_id: int) -> None:
    with db.write():
        db.execute("DELETE FROM outbox WHERE id = ?", [message_id])
