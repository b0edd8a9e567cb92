"""Stores how the sources' polls have gone, and which services are resting."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from alertd.store.database import Database, as_list


class PollState(NamedTuple):
    address: int
    cursor: str = "{}"
    last_poll: float | None = None
    first_success: float | None = None
    last_success: float | None = None
    last_new: float | None = None
    failing_since: float | None = None
    error: str | None = None
    gone: bool = False
    fresh_for: float = 0
    rest_until: float = 0

    @property
    def position(self) -> dict[str, Any]:
        return dict(json.loads(self.cursor))


_COLUMNS = ", ".join(PollState._fields)


def states(db: Database, source_ids: Iterable[int]) -> dict[int, PollState]:
    sql = f"SELECT source_id, {_COLUMNS} FROM polls WHERE source_id IN (SELECT value FROM json_each(?))"
    return {row[0]: PollState(*row[1:]) for row in db.rows(sql, [as_list(source_ids)])}


def put(db: Database, source_id: int, state: PollState) -> None:
    sql = f"INSERT OR REPLACE INTO polls (source_id, {_COLUMNS}) VALUES (?{', ?' * len(state)})"
    db.execute(sql, [source_id, *state])


def rests(db: Database, now: float) -> dict[str, float]:
    return {row["service"]: row["until"] for row in db.rows("SELECT * FROM rests WHERE until > ?", [now])}


def rest(db: Database, service: str, until: float, now: float) -> None:
    db.execute("DELETE FROM rests WHERE until <= ?", [now])
    db.execute("INSERT OR REPLACE INTO rests VALUES (?, ?)", [service, until])
