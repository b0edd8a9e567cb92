"""Tells whether alertd can store items and is doing so. Any process can ask, and no database is opened."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from alertd.base.locks import FileLock
from alertd.base.wording import counted
from alertd.store.database import FAILURE_FILE

FAILURE_SECONDS = 180  # A poll that could not be stored is tried again sooner, so a lasting failure always shows.
STALL_SECONDS = 300
LEAST_FREE_BYTES = 1 << 20


class Faults(NamedTuple):
    """Each field says what is wrong, without a name or a path, or is empty."""

    storage: str
    intake: str

    def listed(self) -> list[str]:
        return list(filter(None, self))


def find_faults(directory: Path) -> Faults:
    return Faults(_storage(directory), _intake(directory))


def _storage(directory: Path) -> str:
    with suppress(OSError):
        disk = os.statvfs(directory)
        if disk.f_blocks and (disk.f_bavail if os.geteuid() else disk.f_bfree) * disk.f_frsize < LEAST_FREE_BYTES:
            return "the disk is full, so new items and votes cannot be stored"
        if abs(time.time() - (directory / FAILURE_FILE).stat().st_mtime) < FAILURE_SECONDS:
            return "writes to the database are failing; the disk may be full"
    return ""


def _intake(directory: Path) -> str:
    for name, fault in (("intake", "the intake has not moved"), ("daemon", "the daemon has not looked for due polls")):
        if (seconds := FileLock(directory / f"{name}.lock").stalled_for()) > STALL_SECONDS:
            return f"{fault} for {counted(round(seconds / 60), 'minute')}"
    return ""
