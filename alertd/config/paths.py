"""Reads paths as the config writes them."""

from contextlib import suppress
from pathlib import Path


def resolve(folder: Path, written: str) -> Path:
    """Resolves a path from the main config file's folder. A `~` that names no user is part of the name."""
    with suppress(RuntimeError):
        return folder / Path(written).expanduser()
    return folder / written
