"""Maps the config's names to stable ids, following renames."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from alertd.config.loading import Config
from alertd.store import absences, meta, searches, source_privacy, votes
from alertd.store.database import Database
from alertd.store.source_privacy import Access

log = logging.getLogger(__name__)

Row = dict[str, Any]
_OLDER_GRAMMAR = "queries of an older grammar"  # A migration sets this key in `meta`.


@dataclass(frozen=True, slots=True)
class Ids:
    sources: dict[str, int]
    users: dict[str, int]
    topics: dict[tuple[int, str], int]
    private_sources: frozenset[int]
    own_sources: dict[int, frozenset[int]]
    kept_private: frozenset[str]  # the sources that stay private although the config does not say so
    searches: searches.SearchIds


class _Wanted(NamedTuple):
    """What the config wants of one row."""

    name: str
    was: str | None
    columns: Row
    access: Access | None = None  # of a source


class _MustWrite(Exception):
    """A pass that only reads has found a difference."""


def known_queries(db: Database) -> frozenset[str]:
    """Returns the queries that were checked when they were stored, and the same for each service that is asked one."""
    if meta.get(db, _OLDER_GRAMMAR):
        return frozenset()
    rows = db.rows("SELECT query, always FROM topics WHERE active")
    return frozenset([*(query for row in rows for query in row if query), *searches.translatable(db)])


def generation(db: Database) -> int:
    return int(meta.get(db, "names") or 0)


def outdate_rosters(db: Database) -> None:
    """Tells every process that ids have changed although the config files have not."""
    meta.count(db, "names")


def synchronise(db: Database, config: Config, now: float) -> Ids:
    """Brings the stored names in step with the config.

    Most calls change nothing, and those neither write nor wait for a writer.
    """
    try:
        return _Pass(db, now, writing=False).run(config)
    except _MustWrite:
        with db.write(), absences.noting(db, now):
            return _Pass(db, now, writing=True).run(config)


def kept_private(db: Database, config: Config) -> list[str]:
    """Names the sources that would stay private under this config, without adopting it."""
    users = {name: id for id, name in db.rows("SELECT id, name FROM users WHERE active")}
    entries = _source_entries(config, users, _source_rows(db))
    return [entry.name for entry in entries if entry.access and entry.access.kept_private]


@dataclass
class _Pass:
    db: Database
    now: float
    writing: bool

    def run(self, config: Config) -> Ids:
        settings = config.settings
        if meta.get(self.db, _OLDER_GRAMMAR):
            self._change("DELETE FROM meta WHERE key = ?", [_OLDER_GRAMMAR])
        entries = [_Wanted(name, user.was, {"email": user.email.lower()}) for name, user in settings.users.items()]
        users = self._assign("users", _rows(self.db, "users"), entries)
        rows = _source_rows(self.db)
        entries = _source_entries(config, users, rows)
        sources = self._assign("sources", rows, entries)
        topics, stored = self._assign_topics(config, users), source_privacy.stored(self.db)
        found = searches.synchronise(self.db, config, users, topics, stored, self._change, self.now)
        wanted = {sources[one.name]: one.access for one in entries if one.access}
        before = {id: stored[id] for id in found.access if id in stored} | {row["id"]: row["access"] for row in rows}
        private, own = self._assign_access(wanted | found.access, before)
        kept = frozenset(one.name for one in entries if one.access and one.access.kept_private)
        return Ids(sources, users, topics, private, own, kept, found)

    def _assign_topics(self, config: Config, users: dict[str, int]) -> dict[tuple[int, str], int]:
        stored = defaultdict(list)
        for row in _rows(self.db, "topics"):
            stored[row["user_id"]].append(row)
        ids: dict[tuple[int, str], int] = {}
        for user_name, user_id in users.items():
            entries = [
                _Wanted(name, topic.was, {"user_id": user_id, "query": topic.query, "always": topic.always})
                for name, topic in config.settings.users[user_name].topics.items()
            ]
            ids |= {(user_id, n): id for n, id in self._assign("topics", stored.pop(user_id, []), entries).items()}
        for orphans in stored.values():
            self._assign("topics", orphans, [])
        return ids

    def _assign_access(
        self, wanted: dict[int, Access], stored: dict[int, Access]
    ) -> tuple[frozenset[int], dict[int, frozenset[int]]]:
        """Gives the private sources, and each user's share of them. One that has left the config keeps its readers."""
        for source_id, access in wanted.items():
            if source_id not in stored or access[:3] != stored[source_id][:3]:
                self._start_writing()
                source_privacy.put(self.db, source_id, stored.get(source_id), access)
        if self.writing:
            stored = source_privacy.stored(self.db)
        own = defaultdict(set)
        for source_id, access in stored.items():
            for user_id in access.readers or ():
                own[user_id].add(source_id)
        private = frozenset(id for id, access in stored.items() if access.readers is not None)
        return private, {user_id: frozenset(sources) for user_id, sources in own.items()}

    def _assign(self, table: str, rows: list[Row], entries: list[_Wanted]) -> dict[str, int]:
        free = defaultdict(list)
        for stored in rows:
            free[stored["name"]].append(stored)
        former = self._claim_former(free, entries)
        ids = {}
        for entry in entries:
            row = _take(free[entry.name], entry)
            if entry.name in former:
                if row:
                    # It ran under the new name before `was` was added: both histories are its own.
                    self._fold(table, row["id"], former[entry.name]["id"])
                row = former[entry.name]
            elif not row and table == "users" and free[entry.name] and self.writing:
                log.warning('%s has a new address and starts afresh; was = "%s" keeps the history', *[entry.name] * 2)
            ids[entry.name] = self._store(table, row, entry)
        for row in (row for unclaimed in free.values() for row in unclaimed if row["active"]):
            self._change(f"UPDATE {table} SET active = 0 WHERE id = ?", [row["id"]])
        return ids

    def _claim_former(self, free: dict[str, list[Row]], entries: list[_Wanted]) -> dict[str, Row]:
        """Finds the rows that `was` takes over. It acts once, so a later namesake of the old name is safe from it."""
        staying = {entry.name: entry for entry in entries}
        claims = {}
        for entry in entries:
            if not entry.was:
                continue
            own = [row for row in free[entry.name] if _is_same(row, entry)]
            if any(row["was"] == entry.was for row in own):
                continue
            candidates = [row for row in free[entry.was] if row not in own and _may_inherit(row, entry)]
            if own and (namesake := staying.get(entry.was)) and not namesake.was:
                candidates = [row for row in candidates if not _is_same(row, namesake)]
            if candidates:
                claims[entry.name] = candidates[-1]
        for row in claims.values():
            free[row["name"]].remove(row)
        return claims

    def _store(self, table: str, row: Row | None, entry: _Wanted) -> int:
        columns = {"name": entry.name, "active": 1, **entry.columns}
        if entry.was:
            columns["was"] = entry.was
        if row and columns.items() <= row.items():
            return int(row["id"])
        if not (row and row["active"]):
            columns["listed_at"] = self.now
        if row is None:
            marks = ", ".join(f":{name}" for name in columns)
            return int(
                self._change(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks}) RETURNING id", columns)
            )
        changes = ", ".join(f"{name} = :{name}" for name in columns)
        self._change(f"UPDATE {table} SET {changes} WHERE id = :id", columns | {"id": row["id"]})
        return int(row["id"])

    def _fold(self, table: str, newer: int, older: int) -> None:
        if table == "users":
            twins = "SELECT a.id, b.id FROM topics a JOIN topics b USING (name) WHERE a.user_id = ? AND b.user_id = ?"
            for newer_topic, older_topic in self.db.rows(twins, [newer, older]):
                self._fold("topics", newer_topic, older_topic)
        if table == "sources":
            moved = "(SELECT max(moved_after) FROM sources WHERE id IN (?1, ?2))"
            self._change(f"UPDATE sources SET moved_after = {moved} WHERE id = ?1", [older, newer])
        for child in self.db.tables.tables:
            for key in child.foreign_keys:
                if key.other_table == table:
                    sql = f"UPDATE OR IGNORE {child.name} SET {key.column} = ? WHERE {key.column} = ?"
                    self._change(sql, [older, newer])
        self._change(f"DELETE FROM {table} WHERE id = ?", [newer])
        outdate_rosters(self.db)
        if table == "topics":
            votes.mark_changed(self.db, older)

    def _change(self, sql: str, parameters: Any) -> Any:
        self._start_writing()
        return self.db.value(sql, parameters)

    def _start_writing(self) -> None:
        if not self.writing:
            raise _MustWrite


def _rows(db: Database, table: str) -> list[Row]:
    """Reads a whole table. The latest holder of a name comes last."""
    cursor = db.execute(f"SELECT * FROM {table} ORDER BY active, listed_at, id")
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def _source_rows(db: Database) -> list[Row]:
    rows, access = _rows(db, "sources"), source_privacy.stored(db)
    listed = access.keys() - searches.source_ids(db)
    return [row | {"access": access[row["id"]]} for row in rows if row["id"] in listed]


def _source_entries(config: Config, users: dict[str, int], rows: list[Row]) -> list[_Wanted]:
    """Weighs each source's past. One that takes over the address of a removed source has been renamed in effect."""
    sources, holders, removed = config.settings.sources, defaultdict(list), defaultdict(list)
    for row in rows:
        holders[row["name"]].append(row["access"])
        # A reader's own source, USER/NAME, is private whatever its address is.
        if row["address"] and row["name"] not in sources and "/" not in row["name"]:
            removed[row["address"]].append(row["access"])
    entries = []
    for name, one in sources.items():
        earlier = removed[source_privacy.address_of(one)] + holders[one.was] + holders[name]
        entries.append(_Wanted(name, one.was, {}, source_privacy.wanted(config, name, users, earlier)))
    return entries


def _may_inherit(row: Row, entry: _Wanted) -> bool:
    return entry.access is None or entry.access.may_inherit(row["access"])


def _is_same(row: Row, entry: _Wanted) -> bool:
    """Tells whether a row is this entry's.

    A user with another address is another person, and so is a source that would show its past to new readers.
    """
    return row.get("email") == entry.columns.get("email") and _may_inherit(row, entry)


def _take(rows: list[Row], entry: _Wanted) -> Row | None:
    """Takes the name's latest holder that is the same, or better still a source that had this very address."""
    same = [row for row in rows if _is_same(row, entry)]
    if not same:
        return None
    at_address = [row for row in same if entry.access and row["address"] == entry.access.address]
    rows.remove(row := (at_address or same)[-1])
    return row
