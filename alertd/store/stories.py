"""Reads which stories a user's digests have shown."""

from collections.abc import Iterable
from typing import NamedTuple

from alertd.store.database import Database, as_list
from alertd.store.digests import Shown


class Appearance(NamedTuple):
    subscription_id: int
    item_id: int
    digest_id: int
    at: float
    is_repeat: bool


def keys_since(db: Database, user_id: int, since: float) -> bytes:
    rows = db.rows("SELECT story_keys FROM digests WHERE user_id = ? AND created_at >= ? ORDER BY id", [user_id, since])
    return b"".join(row[0] for row in rows)


def appearances(db: Database, subscription_ids: Iterable[int], item_ids: Iterable[int]) -> list[Appearance]:
    """Finds where digests have shown these items, oldest first, whether or not those were delivered."""
    sql = f"""SELECT subscription_id, item_id, digest_id, created_at, shown = {Shown.REPEAT:d}
    FROM digest_items CROSS JOIN digests ON digests.id = digest_id
    WHERE subscription_id IN (SELECT value FROM json_each(?)) AND item_id IN (SELECT value FROM json_each(?))
    AND shown IN ({Shown.ENTRY:d}, {Shown.ASKED:d}, {Shown.MERGED:d}, {Shown.REPEAT:d})
    ORDER BY digest_id, shown DESC"""
    return [Appearance(*row) for row in db.rows(sql, [as_list(subscription_ids), as_list(item_ids)])]
