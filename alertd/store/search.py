"""Stores the search index, which has an entry for each item."""

from collections.abc import Collection, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from alertd.domain.item import StoredItem
from alertd.query.filters import searchable_url
from alertd.query.tree import And, Filter, Node, Not, Or
from alertd.store import items
from alertd.store.database import Database, as_list

_LISTED = "IN (SELECT value FROM json_each({}))"
_PAGES_AT_ONCE = 200
_DEEPEST_CONDITION, _MOST_PARAMETERS = 8, 200


@dataclass(frozen=True, slots=True)
class Scope:
    """What can be settled about an item without its words."""

    user_id: int
    source_ids: Collection[int] | None
    before_id: int
    since: float | None
    clauses: Sequence[Node]  # of the query; those made of `url:` filters alone are applied here
    topic_id: int | None = None  # With one, the results of other topics' searches are left out.


class Block(NamedTuple):
    ids: list[int]  # those in scope
    last_id: int
    looked_at: int


def put(db: Database, stored: Sequence[StoredItem], entries: Sequence[Sequence[str]]) -> None:
    """Indexes the items. An edited item's entry is replaced."""
    db.execute(f"DELETE FROM search_places WHERE item_id {_LISTED.format('?')}", [as_list(s.id for s in stored)])
    places = ((s.id, s.source_id, s.seen_at, searchable_url(s.item.url)) for s in stored)
    db.insert("INSERT INTO search_places", places)
    db.insert(
        "INSERT INTO search_index (rowid, source, title, text, author, tag, marks)",
        sorted((s.id, s.source_id, *entry) for s, entry in zip(stored, entries, strict=True)),
    )


def source_ids_by_name(db: Database) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for id, name in db.rows("SELECT id, name FROM sources"):
        found.setdefault(name.casefold(), []).append(id)
    return found


def newest_tokens(db: Database, count: int) -> list[str]:
    sql = "SELECT ' ' || title || ' ' || substr(text, 1, 50000) FROM search_index ORDER BY rowid DESC LIMIT ?"
    return [row[0] for row in db.rows(sql, [count])]


def candidates(db: Database, expression: str | None, scope: Scope) -> Generator[Block, None, None]:
    """Yields the items that the FTS5 expression finds, or all of them, newest first and in growing blocks."""
    parameters: dict[str, Any] = {"expression": expression, "before_id": scope.before_id, "first_id": 0}
    if scope.since is not None:
        first = db.value("SELECT min(id) FROM items INDEXED BY items_seen WHERE seen_at >= ?", [scope.since])
        parameters["first_id"] = scope.before_id if first is None else first
    in_scope = f"SELECT item_id FROM search_places AS items WHERE {_conditions(scope, parameters)}"
    indexed = "SELECT rowid FROM search_index WHERE search_index MATCH :expression"
    sql = f"{indexed if expression else in_scope} AND rowid < :before_id AND rowid >= :first_id ORDER BY rowid DESC"
    with closing(db.execute(sql, parameters)) as cursor:
        cursor.row_factory, block = None, 64
        while ids := [id for (id,) in cursor.fetchmany(block)]:
            kept = ids
            if expression:
                sql = f"{in_scope} AND item_id {_LISTED.format(':ids')} ORDER BY item_id DESC"
                kept = [id for (id,) in db.rows(sql, parameters | {"ids": as_list(ids)})]
            yield Block(kept, ids[-1], len(ids))
            block = min(2 * block, 4096)


def _conditions(scope: Scope, parameters: dict[str, Any]) -> str:
    parameters |= {"user_id": scope.user_id, "since": scope.since, "sources": as_list(scope.source_ids or ())}
    conditions = list(filter(None, (_url_condition(clause, parameters) for clause in scope.clauses)))
    conditions += [] if scope.since is None else ["seen_at >= :since"]
    conditions += [] if scope.source_ids is None else [f"source_id {_LISTED.format(':sources')}"]
    if scope.topic_id is not None:
        conditions.append(f"source_id NOT IN (SELECT source_id FROM searches WHERE topic_id IS NOT {scope.topic_id:d})")
    return " AND ".join([*conditions, items.VISIBLE])


def _url_condition(node: Node, parameters: dict[str, Any], depth: int = 0) -> str | None:
    """Turns a node into SQL.

    Returns None if the node asks about more than the address, or is more than SQLite's parser is sure to take.
    """
    if depth > _DEEPEST_CONDITION or len(parameters) > _MOST_PARAMETERS:
        return None
    if isinstance(node, Filter) and node.field == "url":
        name = f"url_{len(parameters)}"
        parameters[name] = node.value
        return f"instr(url, :{name})"
    if isinstance(node, Not):
        condition = _url_condition(node.operand, parameters, depth + 1)
        return condition and f"NOT {condition}"
    if isinstance(node, And | Or):
        parts = [_url_condition(operand, parameters, depth + 1) for operand in node.operands]
        joint = " AND " if isinstance(node, And) else " OR "
        return f"({joint.join(filter(None, parts))})" if all(parts) else None
    return None


def seen_at(db: Database, first_id: int, user_id: int) -> float | None:
    """Returns when the user's first item from this id on was stored."""
    sql = (
        f"SELECT seen_at FROM search_places AS items WHERE item_id >= :id AND {items.VISIBLE} ORDER BY item_id LIMIT 1"
    )
    found: float | None = db.value(sql, {"id": first_id, "user_id": user_id})
    return found


def waste(db: Database) -> int:
    return int(db.value("SELECT entries FROM search_waste"))


def merge_some(db: Database, starting: bool) -> bool:
    """Takes a short step towards one segment with no trace of deleted entries.

    Returns False if there was nothing to do.
    """
    with db.write():
        before = db.value("SELECT total_changes()")
        pages = -_PAGES_AT_ONCE if starting else _PAGES_AT_ONCE
        db.execute("INSERT INTO search_index (search_index, rank) VALUES ('merge', ?)", [pages])
        return bool(db.value("SELECT total_changes()") - before >= 2)


def reduce_waste(db: Database, entries: int) -> None:
    with db.write():
        db.execute("UPDATE search_waste SET entries = entries - ?", [entries])
