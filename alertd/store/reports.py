"""Reads a whole list of a topic's decisions as plain rows, for reports and `alerts`."""

import sqlite3
from collections.abc import Iterator

from alertd.store import items
from alertd.store.database import Database
from alertd.store.list_filter import ListFilter

_ORIGIN = f"""{items.DATE} AS date, url, publisher,
(SELECT name FROM sources WHERE sources.id = items.source_id) AS source"""


def decisions(
    db: Database, subscription_id: int, user_id: int, chosen: ListFilter, text_chars: int
) -> Iterator[sqlite3.Row]:
    """Yield each decision with its item and the opening of its text, in the order in which the items came."""
    rows, parameters = chosen.rows(subscription_id, user_id)
    opening = f"substr(text, 1, {text_chars:d})" if text_chars else "''"
    columns = f"d.item_id, d.verdict, d.probability, d.relevant, title, author, {opening} AS opening, {_ORIGIN}"
    return db.execute(f"SELECT {columns} {rows} ORDER BY d.item_id", parameters)
