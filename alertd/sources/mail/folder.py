"""Opens an IMAP folder read-only, tells which mails are new, and fetches them."""

import hashlib
import imaplib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from imapclient import IMAPClient

from alertd.base.errors import SourceError
from alertd.config.values import did_you_mean
from alertd.sources.mail.connection import Address
from alertd.sources.mail.large import fetch_text_parts
from alertd.sources.mail.refusals import ends_session, servers_words, shortened

Cursor = dict[str, Any]
_Facts = dict[bytes, Any]  # what a FETCH tells of one mail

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
        self.refusal = ""  # the server's words when it last refused a request
        self._client = client
        status = self._examine()
        self.size: int = status.get(b"EXISTS", 0)
        self._next_uid: int | None = status.get(b"UIDNEXT")
        place = hashlib.blake2b(repr((address.host, address.user, self.name)).encode(), digest_size=8).hexdigest()
        self._numbering = {"folder": place, "uidvalidity": status.get(b"UIDVALIDITY")}

    @property
    def state(self) -> object:
        """Gives a value that changes when mail arrives."""
        return self._numbering, self._next_uid or self.size

    def cursor_at(self, uid: int) -> Cursor:
        return {**self._numbering, "uid": uid}

    def position(self, cursor: Cursor) -> int:
        """Returns the last UID read, or 0 if the folder is another or has been numbered afresh, even silently."""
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

    def present(self, uids: Sequence[int]) -> set[int]:
        """Tells which of these mails have not been deleted."""
        return set(self._client.search(["UID", ",".join(map(str, uids))])) if uids else set()

    def mails(self, uids: Sequence[int], singly: bool = False) -> Iterator[Mail]:
        """Gives a Mail for each UID, in order. One that the server does not hand over has no bytes."""
        step = 1 if singly else CHUNK_MAILS
        for start in range(0, len(uids), step):
            for chunk in _chunks(self._fetch(uids[start : start + step], ["RFC822.SIZE", "INTERNALDATE"])):
                bodies = self._fetch([uid for uid, facts in chunk.items() if _is_small(facts)], ["BODY.PEEK[]"])
                for uid, facts in chunk.items():
                    raw, cut = (next(bodies)[1].get(b"BODY[]"), False) if _is_small(facts) else self._text_parts(uid)
                    arrived = facts.get(b"INTERNALDATE")
                    yield Mail(uid, raw or b"", arrived.astimezone(UTC) if arrived else None, cut)

    def _fetch(self, uids: Sequence[int], fields: list[str]) -> Iterator[tuple[int, _Facts]]:
        """Answers for each UID, if only with nothing. One damaged mail fails a whole request, which is then halved."""
        try:
            found = self._client.fetch(uids, fields)
        except imaplib.IMAP4.error as error:
            self._note(error)
            found = {}
            if half := len(uids) // 2:
                yield from self._fetch(uids[:half], fields)
                yield from self._fetch(uids[half:], fields)
                return
        yield from ((uid, found.get(uid, {})) for uid in uids)

    def _text_parts(self, uid: int) -> tuple[bytes, bool]:
        try:
            return fetch_text_parts(self._client, uid)
        except imaplib.IMAP4.error as error:
            self._note(error)
            return b"", False

    def _note(self, refusal: Exception) -> None:
        """Keeps the words of a refusal that concerns only what was asked for, and raises any other."""
        if ends_session(refusal):
            raise refusal
        self.refusal = shortened(servers_words(refusal))

    def _examine(self) -> dict[bytes, Any]:
        try:
            return dict(self._client.select_folder(self.name, readonly=True))
        except ValueError:
            raise SourceError(f"the server's account of the folder {self.name!r} cannot be understood") from None
        except imaplib.IMAP4.error as error:
            self._note(error)
        folders = {str(name): (mark or b"/").decode() for _, mark, name in self._client.list_folders()}
        if self.name in folders:
            raise SourceError(f"the server does not open the folder {self.name!r}: {self.refusal}")
        alike = [name for name, mark in folders.items() if _loosely(name, mark) == _loosely(self.name, mark)]
        if len(alike) != 1:
            hint = did_you_mean(self.name, folders) or f"; it has {', '.join(map(repr, sorted(folders)[:12]))}"
            raise SourceError(f"the mailbox has no folder {self.name!r}{hint} (the server says: {self.refusal})")
        return dict(self._client.select_folder(alike[0], readonly=True))


def _loosely(name: str, separator: str) -> str:
    """Servers differ in the separator, and in whether folders lie under INBOX."""
    return unicodedata.normalize("NFC", name).casefold().replace(separator, "/").removeprefix("inbox/")


def _is_small(facts: _Facts) -> bool:
    return bool(0 < (facts.get(b"RFC822.SIZE") or 0) <= WHOLE_BYTES)


def _chunks(mails: Iterable[tuple[int, _Facts]]) -> Iterator[dict[int, _Facts]]:
    chunk: dict[int, _Facts] = {}
    total = 0
    for uid, facts in mails:
        chunk[uid] = facts
        total += facts.get(b"RFC822.SIZE") or CHUNK_BYTES
        if total >= CHUNK_BYTES:
            yield chunk
            chunk, total = {}, 0
    if chunk:
        yield chunk
