"""Moves a cursor through a folder, so that no mail is skipped and none can hold up the others."""

import imaplib
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from alertd.base.errors import SourceError
from alertd.sources.mail.folder import Cursor, Folder, Mail

PAGE_MAILS = 500
PAGE_BYTES = 20_000_000
PAGE_SECONDS = 60
MAX_REFUSALS = 10  # in a row; past that the fault is the server's


class Progress:
    """Yields a page of mail when it is iterated over.

    Wherever that stops, `cursor` stands after the last mail given.
    """

    def __init__(self, folder: Folder, cursor: Cursor) -> None:
        self._folder = folder
        self._reached = folder.position(cursor)
        self._uids = list(islice(folder.uids_after(self._reached), PAGE_MAILS + 1))
        # Mail that the server has failed to hand over is asked for again for as long as it exists.
        self._owed: list[int] = list(cursor.get("owed", [])) if self._reached else []
        # Some servers hang up on a damaged mail. Asking for one at a time shows which it is.
        self._singly = bool(cursor.get("singly"))
        self._cut_at: float | None = cursor.get("cut_at")  # when a mail was last over the limit
        self._bytes, self._refusals, self._end = 0, 0, time.monotonic() + PAGE_SECONDS
        self.withheld: list[int] = []  # on this page

    @property
    def cursor(self) -> Cursor:
        notes = {"owed": self._owed, "singly": self._singly, "cut_at": self._cut_at}
        return self._folder.cursor_at(self._reached) | {name: note for name, note in notes.items() if note}

    @property
    def more(self) -> bool:
        return self._reached < max(self._uids, default=0)

    def __iter__(self) -> Iterator[Mail]:
        try:
            yield from self._new_mails()
        except imaplib.IMAP4.abort:
            if self._singly:
                self._reached = next(uid for uid in self._uids if uid > self._reached)
                self._owe(self._reached)
            self._singly = self.more
            raise
        self._singly = False
        if not self.more:
            with suppress(imaplib.IMAP4.abort):  # New mail has come through, so the poll has not failed.
                yield from self._owed_mails()

    def _new_mails(self) -> Iterator[Mail]:
        for mail in self._folder.mails(self._uids[:PAGE_MAILS], singly=self._singly):
            self._reached = mail.uid
            if self._count(mail):
                yield mail
            else:
                self._owe(mail.uid)
            if self._refusals >= MAX_REFUSALS and self.more:
                said = self._folder.refusal or "it gave no reason"
                raise SourceError(f"the server did not hand over {MAX_REFUSALS} mails in a row: {said}")
            if self._is_full():
                return

    def _owed_mails(self) -> Iterator[Mail]:
        due = [uid for uid in self._owed if uid not in self.withheld][:PAGE_MAILS]
        present, self._refusals = self._folder.present(due), 0
        for uid in due:
            if self._is_full() or self._refusals >= MAX_REFUSALS:
                return
            self._owed.remove(uid)
            if uid in present:
                self._owed.append(uid)  # If it fails again, the others come first next time.
                (mail,) = self._folder.mails([uid])
                if self._count(mail):
                    self._owed.remove(uid)
                    yield mail
                else:
                    self.withheld.append(uid)

    def _count(self, mail: Mail) -> bool:
        """Counts a mail towards the page's limits, and tells whether the server handed it over."""
        if mail.cut:
            self._cut_at = time.time()
        self._bytes += len(mail.raw)
        self._refusals = 0 if mail.raw else self._refusals + 1
        return bool(mail.raw)

    def _owe(self, uid: int) -> None:
        self._owed.append(uid)
        self.withheld.append(uid)

    def _is_full(self) -> bool:
        return self._bytes >= PAGE_BYTES or time.monotonic() > self._end
