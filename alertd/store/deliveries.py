"""Stores where each digest was to go, and whether it got there. Triggers keep these rows in step with the outbox."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from alertd.store.database import Database, as_list
from alertd.store.outbox import EMAIL

State = Literal[
    "queued",
    "delivered",
    "unanswered",  # it went out and no answer came, so it may have arrived
    "failed",
    "unsubscribed",
    "cancelled",  # the config changed before it left
]


class Delivery(NamedTuple):
    digest_id: int
    channel: str
    subscription_ids: frozenset[int] | None  # None: all of the digest's
    state: State
    at: float  # when it was delivered, or else when it was made

    @property
    def is_mail(self) -> bool:
        return self.channel == EMAIL

    @property
    def is_lost(self) -> bool:
        return self.state in ("failed", "unsubscribed", "cancelled")

    def covers(self, subscription_id: int) -> bool:
        return self.subscription_ids is None or subscription_id in self.subscription_ids


def add(db: Database, deliveries: Iterable[Delivery]) -> None:
    db.execute_many(
        "INSERT INTO deliveries VALUES (?, ?, ?, ?, ?)",
        ((*one[:2], as_list(sorted(one.subscription_ids or ())), *one[3:]) for one in deliveries),
    )


def of_digests(db: Database, digest_ids: Iterable[int]) -> dict[int, list[Delivery]]:
    """Finds each digest's deliveries, its mail first."""
    found = defaultdict(list)
    sql = "SELECT * FROM deliveries WHERE digest_id IN (SELECT value FROM json_each(?)) ORDER BY channel != ?"
    for digest_id, channel, ids, state, at in db.rows(sql, [as_list(digest_ids), EMAIL]):
        found[digest_id].append(Delivery(digest_id, channel, ids and frozenset(json.loads(ids)), state, at))
    return found


def of_digest(db: Database, digest_id: int) -> list[Delivery]:
    return of_digests(db, [digest_id])[digest_id]
