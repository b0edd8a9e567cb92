"""Writes files atomically, and finds those that ship with alertd."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def shipped(name: str) -> Path:
    """Finds a file or folder of the project's top level, which a wheel carries inside the package."""
    package = Path(__file__).parents[1]
    return (package / "shipped" if (package / "shipped").is_dir() else package.parent) / name


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to fill. Readers see the old file or the new; a new one is private, an old one keeps its mode."""
    path = path.resolve()
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".tmp")
    try:
        yield Path(draft)
        os.fsync(descriptor)
        if path.exists():
            status = path.stat()
            os.fchmod(descriptor, status.st_mode)
            if os.geteuid() == 0:
                os.fchown(descriptor, status.st_uid, status.st_gid)
        Path(draft).replace(path)
    finally:
        os.close(descriptor)
        Path(draft).unlink(missing_ok=True)
