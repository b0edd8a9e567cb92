"""Keeps a private source for each service that a topic asks, and counts the requests to services."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from alertd.config.loading import Config
from alertd.store.database import Database
from alertd.store.source_privacy import Access

_DAY = 86400


@dataclass(frozen=True, slots=True)
class SearchIds:
    current: dict[tuple[int, str], int] = field(default_factory=dict)  # by topic id and service
    by_topic: dict[int | None, set[int]] = field(default_factory=lambda: defaultdict(set))  # former searches too
    access: dict[int, Access] = field(default_factory=dict)  # of every search, by its source's id


def source_ids(db: Database) -> set[int]:
    return {id for (id,) in db.rows("SELECT source_id FROM searches")}


def translatable(db: Database) -> list[str]:
    """Lists the service, the syntax and the query of each search in force, which `Config.check_queries` has passed."""
    sql = """SELECT sources.name || ' ' || syntax || ' ' || query FROM searches
        JOIN sources ON sources.id = source_id JOIN topics ON topics.id = topic_id WHERE sources.active"""
    return [checked for (checked,) in db.rows(sql)]


def synchronise(
    db: Database,
    config: Config,
    users: Mapping[str, int],
    topics: Mapping[tuple[int, str], int],
    stored: Mapping[int, Access],
    change: Callable[[str, Any], Any],
    now: float,
) -> SearchIds:
    """Gives each search its source, and says who may see it. It writes only through `change`."""
    ids, readers_of = SearchIds(), {}
    rows = db.rows("SELECT searches.*, name, active FROM searches JOIN sources ON id = source_id ORDER BY id DESC")
    known = {(row["topic_id"], row["name"]): row for row in rows}
    for row in rows:
        ids.by_topic[row["topic_id"]].add(row["source_id"])
    for user, name, topic in config.topics():
        topic_id = topics[users[user], name]
        if not (topic.search or topic_id in ids.by_topic):
            continue
        readers = config.topic_readers(user, name)
        readers_of[topic_id] = frozenset(users[reader] for reader in readers)
        for service in topic.search:
            syntax, old = config.settings.service(service).syntax, known.get((topic_id, service))
            new = "INSERT INTO sources (name, private, listed_at) VALUES (?, 1, ?) RETURNING id"
            id = ids.current[topic_id, service] = old["source_id"] if old else change(new, [service, now])
            if not old or (old["syntax"], old["active"]) != (syntax, True):
                change("INSERT OR REPLACE INTO searches VALUES (?, ?, ?)", [id, topic_id, syntax])
                change("UPDATE sources SET active = 1 WHERE id = ?", [id])
            ids.by_topic[topic_id].add(id)
            allowed = (users[reader] for reader in readers if config.settings.may_search(reader, service))
            ids.access[id] = Access(None, frozenset(allowed), False)
    for row in (row for row in rows if row["source_id"] not in ids.access):
        id, before = row["source_id"], stored[row["source_id"]].readers or frozenset()
        if row["active"]:
            change("UPDATE sources SET active = 0 WHERE id = ?", [id])
        # A former search gains no readers, since nothing says any more who may use its service.
        ids.access[id] = Access(None, before & readers_of.get(row["topic_id"], before), False)
    return ids


def spend_request(db: Database, service: str, limit: int, now: float) -> bool:
    """Counts a request against the service's limit for the day, or returns False if that is used up."""
    sql = """INSERT INTO service_requests VALUES (?1, ?2, 1) ON CONFLICT (service)
        DO UPDATE SET requests = 1 + requests * (day = ?2), day = ?2 WHERE day != ?2 OR requests < ?3"""
    with db.write():
        return bool(db.execute(sql, [service, int(now // _DAY), limit]).rowcount)
