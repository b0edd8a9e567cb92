"""Decides who may see a source's items when its entry in the config changes.

What came in private is opened to more readers only by a `users` key, and only if it came from the present address.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from alertd.config.loading import Config
from alertd.config.model import Remote
from alertd.sources.fingerprints import hashed
from alertd.store import items
from alertd.store.database import Database

Readers = frozenset[int] | None  # None is everyone


class Access(NamedTuple):
    """Where a source reads from, and who may see what it brings."""

    address: int | None
    readers: Readers
    readers_named: bool
    kept_private: bool = False  # against the default, since the config does not say

    def admits_more_than(self, other: "Access") -> bool:
        return other.readers is not None and (self.readers is None or not self.readers <= other.readers)

    def may_inherit(self, other: "Access") -> bool:
        return self.address == other.address or not self.admits_more_than(other)


def address_of(settings: Remote) -> int | None:
    return hashed(f"{settings.url} {settings.username or ''}") if settings.url else None


def stored(db: Database) -> dict[int, Access]:
    """Gives each source's access by its id, those that have left the config included."""
    readers = defaultdict(set)
    for source_id, user_id in db.rows("SELECT source_id, user_id FROM source_readers"):
        readers[source_id].add(user_id)
    return {
        id: Access(address, frozenset(readers[id]) if private else None, bool(named))
        for id, address, private, named in db.rows("SELECT id, address, private, readers_named FROM sources")
    }


def wanted(config: Config, name: str, user_ids: Mapping[str, int], earlier: list[Access]) -> Access:
    """Gives the access that a source is to have. `earlier` lists its name's holders, the latest last."""
    settings = config.settings.sources[name]
    names, address = config.readers(settings), address_of(settings)
    readers = None if names is None else frozenset(user_ids.get(name, 0) for name in names)
    access = Access(address, readers, settings.users is not None)
    before = next((one for one in reversed(earlier) if one.address == address), None)
    # A file that was cut off while it was being saved is still valid, and has lost its `users`.
    if before and before.readers_named and settings.users is None and access.admits_more_than(before):
        return before._replace(kept_private=True)
    return access


def put(db: Database, source_id: int, before: Access | None, access: Access) -> None:
    if before and access.admits_more_than(before):
        _set_aside_earlier_items(db, source_id)
    elif before and before.readers is not None and access.address != before.address:
        db.execute("UPDATE sources SET moved_after = ? WHERE id = ?", [items.next_id(db) - 1, source_id])
    values: list[Any] = [access.address, access.readers is not None, access.readers_named, source_id]
    db.execute("UPDATE sources SET address = ?, private = ?, readers_named = ? WHERE id = ?", values)
    db.execute("DELETE FROM source_readers WHERE source_id = ?", [source_id])
    db.insert("INSERT INTO source_readers", ((source_id, user_id) for user_id in access.readers or ()))


def _set_aside_earlier_items(db: Database, source_id: int) -> None:
    """Moves what came from an earlier address to a source of its own, which keeps the present readers."""
    if not (last_id := db.value("SELECT moved_after FROM sources WHERE id = ?", [source_id])):
        return
    earlier = db.value(
        """INSERT INTO sources (name, private, active, listed_at, address)
        SELECT name, 1, 0, 0, 0 FROM sources WHERE id = ? RETURNING id""",
        [source_id],
    )
    db.execute(
        "INSERT INTO source_readers SELECT ?, user_id FROM source_readers WHERE source_id = ?", [earlier, source_id]
    )
    db.execute("UPDATE items SET source_id = ? WHERE source_id = ? AND id <= ?", [earlier, source_id, last_id])
    db.execute("UPDATE sources SET moved_after = NULL WHERE id = ?", [source_id])
