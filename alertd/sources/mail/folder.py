"""One IMAP folder, opened read-only: which mails are new, and their bytes."""

import hashlib
import imaplib
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from imapclient import IMAPClient

from alertd.base.errors import SourceError
from alertd.config.values import did_you_mean
from alertd.sources.mail.connection import Address
from alertd.sources.mail.large import fetch_text_parts

Cursor = dict[str, Any]

WHOLE_BYTES = 1_000_000  # of a larger mail, the attachments stay on the server
CHUNK_BYTES = 2_000_000
CHUNK_MAILS = 250
SEARCH_SPAN = 80_000  # imaplib refuses a line of more UIDs than about this


class Mail(NamedTuple):
    uid: int
    raw: bytes
    arrived: datetime | None
    cut: bool = False  # its text is over the limit


class Folder:
    def __init__(self, client: IMAPClient, address: Address, name: str | None = None) -> None:
        self.name = name or address.folder
        self._client = client
        status = self._examine()
        self.size: int = status.get(b"EXISTS", 0)
        self._next_uid: int | None = status.get(b"UIDNEXT")
        place = hashlib.blake2b(repr((address.host, address.user, self.name)).encode(), digest_size=8).hexdigest()
        self._numbering = {"folder": place, "uidvalidity": status.get(b"UIDVALIDITY")}

    @property
    def state(self) -> object:
        """Changes when mail arrives."""
        return self._numbering, self._next_uid or self.size

    def cursor_at(self, uid: int) -> Cursor:
        return {**self._numbering, "uid": uid}

    def position(self, cursor: Cursor) -> int:
        """The last UID read; 0 if the folder is another, or has been numbered afresh with or without saying so."""
        uid: int = cursor.get("uid", 0)
        same = self._numbering.items() <= cursor.items() and (self._next_uid is None or uid < self._next_uid)
        return uid if same else 0

    def uids_after(self, last: int) -> Iterator[int]:
        if not self.size or self._next_uid == last + 1:
            return
        spans = [f"{last + 1}:*"]
        if self.size > SEARCH_SPAN and self._next_uid:
            spans = [f"{start}:{start + SEARCH_SPAN - 1}" for start in range(last + 1, self._next_uid, SEARCH_SPAN)]
        for span in spans:
            # "28:*" includes the highest UID even when that is 27.
            yield from sorted(uid for uid in self._client.search(["UID", span]) if uid > last)

    def newest_uids(self, count: int) -> list[int]:
        return sorted(self._client.search([f"{max(1, self.size - count + 1)}:*"])) if self.size else []

    def mails(self, uids: Sequence[int]) -> Iterator[Mail]:
        """In order, fetched a few at a time. A mail that the server does not hand over has no bytes."""
        for start in range(0, len(uids), CHUNK_MAILS):
            facts = self._client.fetch(uids[start : start + CHUNK_MAILS], ["RFC822.SIZE", "INTERNALDATE"])
            sizes = {uid: facts[uid].get(b"RFC822.SIZE") or 0 for uid in sorted(facts)}
            for chunk in _chunks(sizes):
                bodies = self._bodies([uid for uid in chunk if sizes[uid] <= WHOLE_BYTES])
                for uid in chunk:
                    large = sizes[uid] > WHOLE_BYTES
                    raw, cut = fetch_text_parts(self._client, uid) if large else (bodies.get(uid, b""), False)
                    arrived = facts[uid].get(b"INTERNALDATE")
                    yield Mail(uid, raw, arrived.astimezone(UTC) if arrived else None, cut)

    def _bodies(self, uids: list[int]) -> dict[int, bytes]:
        try:
            found = self._client.fetch(uids, ["BODY.PEEK[]"])
        except imaplib.IMAP4.error as error:
            if isinstance(error, imaplib.IMAP4.abort):
                raise
            # One damaged mail fails the whole request.
            return {uid: raw for one in uids for uid, raw in self._bodies([one]).items()} if len(uids) > 1 else {}
        return {uid: data.get(b"BODY[]") or b"" for uid, data in found.items()}

    def _examine(self) -> dict[bytes, Any]:
        try:
            return dict(self._client.select_folder(self.name, readonly=True))
        except ValueError:
            raise SourceError(f"the server's account of the folder {self.name!r} cannot be understood") from None
        except imaplib.IMAP4.error as error:
            if isinstance(error, imaplib.IMAP4.abort):
                raise
        folders = {str(name): (mark or b"/").decode() for _, mark, name in self._client.list_folders()}
        alike = [name for name, mark in folders.items() if _loosely(name, mark) == _loosely(self.name, mark)]
        if len(alike) != 1:
            hint = did_you_mean(self.name, folders) or f"; it has {', '.join(map(repr, sorted(folders)[:12]))}"
            raise SourceError(f"the mailbox has no folder {self.name!r}{hint}")
        return dict(self._client.select_folder(alike[0], readonly=True))


def _loosely(name: str, separator: str) -> str:
    """Servers differ in the separator, and in whether folders lie under INBOX."""
    return unicodedata.normalize("NFC", name).casefold().replace(separator, "/").removeprefix("inbox/")


def _chunks(sizes: dict[int, int]) -> Iterator[list[int]]:
    chunk: list[int] = []
    total = 0
    for uid, size in sizes.items():
        chunk.append(uid)
        total += size
        if total >= CHUNK_BYTES:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk
