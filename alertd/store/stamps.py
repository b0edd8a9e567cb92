"""Handles the random stamps that tell a row from another that is given its id after a restore."""

import secrets
from typing import Literal

from alertd.store.database import Database

Table = Literal["users", "topics", "items", "digests"]


def new() -> int:
    """Makes a stamp. It is never 0, which stands for a row from format 1."""
    return 1 + secrets.randbits(32)


def get(db: Database, table: Table, row_id: int) -> int | None:
    stamp: int | None = db.value(f"SELECT stamp FROM {table} WHERE id = ?", [row_id])
    return stamp


def renew(db: Database, table: Table, row_id: int) -> None:
    """Ends the links that name a row."""
    db.execute(f"UPDATE {table} SET stamp = ? WHERE id = ?", [new(), row_id])
