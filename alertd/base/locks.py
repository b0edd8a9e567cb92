"""Locks that hold across threads and processes, and end with their holder, however it dies."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alertd.base.errors import StorageError


class FileLock:
    """The thread that holds it may take it again."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._local = threading.local()

    def acquire(self, wait: bool = True) -> bool:
        if getattr(self._local, "depth", 0):
            self._local.depth += 1
            return True
        try:
            descriptor = os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise StorageError(f"cannot open {self._path}: {error.strerror}") from None
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            os.close(descriptor)
            return False
        self._local.descriptor, self._local.depth = descriptor, 1
        return True

    def release(self) -> None:
        self._local.depth -= 1
        if not self._local.depth:
            # Closing alone would leave it held by a child that was forked meanwhile.
            fcntl.flock(self._local.descriptor, fcntl.LOCK_UN)
            os.close(self._local.descriptor)

    @contextmanager
    def after(self, gate: "FileLock") -> Iterator[None]:
        """Wait for this lock while holding `gate`, so that its holder cannot take it straight back."""
        with gate:
            self.acquire()
        try:
            yield
        finally:
            self.release()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()
