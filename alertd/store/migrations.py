"""Lists the database's formats, oldest first. A released migration is never edited: add another."""

from pathlib import Path

import sqlite_utils

SCHEMA = Path(__file__).with_name("schema")

migrations = sqlite_utils.Migrations("alertd")


@migrations()
def first_format(tables: sqlite_utils.Database) -> None:
    for path in sorted((SCHEMA / "1").glob("*.sql"), key=lambda path: (path.stem != "core", path.stem)):
        tables.executescript(path.read_text(encoding="utf-8"))
    tables.execute("PRAGMA user_version = 1")


@migrations()
def second_format(tables: sqlite_utils.Database) -> None:
    for path in sorted((SCHEMA / "2").glob("*.sql")):
        tables.executescript(path.read_text(encoding="utf-8"))
    tables.execute("PRAGMA user_version = 2")
