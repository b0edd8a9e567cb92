"""Stores the fingerprints and keys of what each source has brought before."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from alertd.sources.fingerprints import Fingerprints
from alertd.store.database import Database, as_list

# Where a feed gives many items one GUID, link or title, only the latest of them can still be in it.
_LOOK_BACK = 200


def resembling(db: Database, source_id: int, entries: Sequence[Fingerprints]) -> dict[int, Fingerprints]:
    """Returns, by id, the items that share a GUID, a link or a title with one of these entries."""
    selections, parameters = [], {"source": source_id}
    keys = {}
    for part in ("guid", "link", "title"):
        counts = Counter(getattr(entry, part) for entry in entries)
        keys[part] = as_list(counts)
        parameters[f"{part}_depth"] = _LOOK_BACK + 2 * max(counts.values(), default=0)
        selections.append(
            f"""SELECT seen.item_id FROM json_each(:{part}) AS wanted CROSS JOIN seen WHERE seen.item_id IN (
            SELECT item_id FROM seen WHERE source_id = :source AND {part} = wanted.value
            ORDER BY item_id DESC LIMIT :{part}_depth)"""
        )
    # One row, since a thread gives up the GIL for each row that it reads, and may wait long to get it back.
    sql = f"""SELECT json_group_array(json_array(item_id, guid, link, title, body, date, lower(hex(sketch))))
        FROM seen WHERE item_id IN ({" UNION ".join(selections)}) AND title IS NOT NULL"""
    return {row[0]: Fingerprints(*row[1:]) for row in json.loads(db.value(sql, parameters | keys))}


def put(db: Database, source_id: int, items: Iterable[tuple[int, Fingerprints]]) -> None:
    rows = ((id, source_id, *one.stored[:-1], bytes.fromhex(one.sketch)) for id, one in items)
    db.insert("INSERT OR REPLACE INTO seen", rows)


def by_keys(db: Database, source_id: int, keys: Iterable[int]) -> dict[int, int]:
    """Returns the item id of each key that is known."""
    sql = """SELECT guid, item_id FROM seen
        WHERE source_id = ? AND guid IN (SELECT value FROM json_each(?)) AND title IS NULL"""
    return {row["guid"]: row["item_id"] for row in db.rows(sql, [source_id, as_list(keys)])}


def put_keys(db: Database, source_id: int, items: Iterable[tuple[int, int]]) -> None:
    rows = ((id, source_id, key) for id, key in items)
    db.insert("INSERT INTO seen (item_id, source_id, guid)", rows)
