"""Provides locks that hold across threads and processes, and end with their holder, however it dies."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from alertd.base.errors import StorageError


def touch(path: Path, moment: float) -> None:
    """Notes a time on an existing file, which works on a full disk too."""
    with suppress(OSError):
        os.utime(path, (moment, moment))


class FileLock:
    """Locks a file exclusively. The thread that holds it may take it again."""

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
        self.touch()
        return True

    def release(self) -> None:
        self._local.depth -= 1
        if not self._local.depth:
            # Closing alone would leave it held by a child that was forked meanwhile.
            fcntl.flock(self._local.descriptor, fcntl.LOCK_UN)
            os.close(self._local.descriptor)

    def touch(self) -> None:
        """Shows other processes that the holder is still getting on with its work."""
        touch(self._path, time.time())

    def stalled_for(self) -> float:
        """Gives the seconds since its holder last touched it, or 0 if nobody holds it."""
        try:
            with self._path.open("rb") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return time.time() - os.fstat(file.fileno()).st_mtime
        except FileNotFoundError:
            pass
        return 0

    @contextmanager
    def for_one_step(self) -> Iterator[None]:
        """Holds it for one step of a long job, and then pauses so that whoever has been waiting gets it first."""
        with self:
            yield
        time.sleep(0.002)

    @contextmanager
    def if_free(self) -> Iterator[bool]:
        """Holds it unless someone else does, and yields whether it does. It never waits."""
        is_held = self.acquire(wait=False)
        try:
            yield is_held
        finally:
            if is_held:
                self.release()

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
