"""Delivers to a private Maildir, exactly once."""

import os
from pathlib import Path

from alertd.base.files import write_atomically
from alertd.delivery.send.transport import Refusal
from alertd.store import outbox
from alertd.store.database import Database
from alertd.store.outbox import Queued
from alertd.workspace.roster import User


class Maildir:
    def __init__(self, db: Database, path: Path) -> None:
        self._db, self.path = db, path

    def send(self, message: Queued, body: bytes, user: User) -> str:
        """Writes the mail into tmp/, records that, and moves it to new/.

        After a crash, one that has left tmp/ has been delivered, whatever a mail reader has done with it since.
        """
        name = f"{int(message.created_at)}.{message.name}.alertd"
        draft, final = self.path / "tmp" / name, self.path / "new" / name
        try:
            self.create()
            if not message.staged:
                write_atomically(draft, body.replace(b"\r\n", b"\n"))
                _flush(draft.parent)
                outbox.set_staged(self._db, message.id, True)
            if draft.exists():
                draft.rename(final)
                _flush(final.parent)
        except OSError as error:
            if os.path.exists(draft):  # noqa: PTH110 (never raises)
                # Mail readers clear old files out of tmp/, which must not pass for a delivery.
                outbox.set_staged(self._db, message.id, False)
            raise Refusal("server", f"cannot write to the Maildir {self.path}: {error.strerror}") from None
        return str(final)

    def create(self) -> None:
        for folder in ("", "tmp", "new", "cur"):
            (self.path / folder).mkdir(mode=0o700, exist_ok=True)

    def close(self) -> None:
        """Does nothing, since nothing stays open."""


def _flush(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
