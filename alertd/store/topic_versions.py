"""Stores what each topic was set to over time, so that a decision is explained by the query that made it."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from alertd.domain.item import StoredItem
from alertd.store import items
from alertd.store.database import Database


class Version(NamedTuple):
    query: str
    always: str | None
    language: str
    sources: str | None  # ids, as JSON; None for all
    left_out: str  # likewise: the owner's sources that a follower may not see
    paused: bool
    followers: str  # user ids, as JSON

    def names(self, source_id: int) -> bool:
        return self.sources is None or source_id in json.loads(self.sources)

    def leaves_out(self, source_id: int) -> bool:
        return source_id in json.loads(self.left_out)

    def was_followed_by(self, user_id: int) -> bool:
        return user_id in json.loads(self.followers)


class History(NamedTuple):
    changes: list[tuple[float, int, Version]]  # when, after which item, and to what; the latest first

    def at(self, stored: StoredItem, decided_at: float | None = None) -> Version | None:
        """Finds the version that decided on an item, or else the one at its arrival. None if that is not recorded."""
        late = decided_at if decided_at and decided_at != stored.seen_at else float("-inf")
        return next((version for since, after, version in self.changes if after < stored.id or since <= late), None)


_COLUMNS = ", ".join(Version._fields)


def record(db: Database, versions: Mapping[int, Version], now: float) -> None:
    """Adds those that differ from their topic's latest. Most calls change nothing, and those do not write."""

    def changed() -> list[int]:
        rows = db.rows(f"SELECT topic_id, max(id), {_COLUMNS} FROM topic_versions GROUP BY topic_id")
        latest = {row[0]: row[2:] for row in rows}
        return [topic_id for topic_id, version in versions.items() if version != latest.get(topic_id)]

    if changed():
        with db.write():
            newest = items.next_id(db) - 1
            db.execute_many(
                f"""INSERT INTO topic_versions (topic_id, since, after_item, {_COLUMNS})
                SELECT id, ?, ?{", ?" * len(Version._fields)} FROM topics WHERE id = ?""",
                ((now, newest, *versions[topic_id], topic_id) for topic_id in changed()),
            )


def history(db: Database, topic_id: int) -> History:
    sql = f"SELECT since, after_item, {_COLUMNS} FROM topic_versions WHERE topic_id = ? ORDER BY id DESC"
    return History([(row[0], row[1], Version(*row[2:])) for row in db.rows(sql, [topic_id])])
