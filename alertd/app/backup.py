"""Copies the live database and its signing key."""

from pathlib import Path

from alertd.base.errors import StorageError, UsageError
from alertd.base.files import replacing, write_atomically
from alertd.workspace.workspace import DATABASE_FILE, KEY_FILE, Workspace


def back_up(workspace: Workspace, target: Path) -> tuple[Path, Path]:
    """Writes both into a folder that can serve as a data directory. A name such as monday.db gets the key beside it."""
    if target.suffix in (".db", ".sqlite", ".sqlite3") and not target.is_dir():
        database, key = target, target.with_suffix(".key")
    else:
        database, key = target / DATABASE_FILE, target / KEY_FILE
    if database.with_name(database.name + "-wal").exists():
        raise UsageError(f"{database} is in use; back up to another place")
    try:
        database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(database) as draft:
            workspace.db.copy_to(draft)
        write_atomically(key, workspace.key)
    except OSError as error:
        raise StorageError(f"cannot back up to {target}: {error.strerror}") from None
    return database, key
