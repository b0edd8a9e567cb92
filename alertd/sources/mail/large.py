"""Fetches a large mail part by part, leaving its attachments on the server."""

import imaplib
from typing import Any

from imapclient import IMAPClient

from alertd.sources.mail import mime
from alertd.sources.mail.refusals import ends_session

MAX_TEXT_BYTES = 10_000_000
MAX_PARTS = 200


def fetch_text_parts(client: IMAPClient, uid: int) -> tuple[bytes, bool]:
    """Gives the mail with its attachments emptied, and tells whether a limit cut its text."""
    copy = _Copy(client, uid)
    try:
        if structure := client.fetch([uid], ["BODYSTRUCTURE"]).get(uid, {}).get(b"BODYSTRUCTURE"):
            return copy.part(structure, ""), copy.cut
    except (imaplib.IMAP4.error, RecursionError, LookupError, AttributeError, TypeError) as error:
        if ends_session(error):
            raise
    # The server could not describe it, so its beginning has to do.
    copy = _Copy(client, uid)
    head = copy.section("HEADER")
    return head and head + copy.section("TEXT"), copy.cut


class _Copy:
    def __init__(self, client: IMAPClient, uid: int) -> None:
        self.cut = False
        self._client, self._uid = client, uid
        self._bytes_left, self._parts_left = MAX_TEXT_BYTES, MAX_PARTS

    def part(self, structure: Any, number: str) -> bytes:
        """Fetches one part. `number` is the part's place in the mail, such as "2.1"; the mail itself has none."""
        self._parts_left -= 1
        if self._parts_left < 0:
            self.cut = True
            return b""
        head = self.section(f"{number}.MIME" if number else "HEADER")
        boundary = mime.parse(head).get_boundary() if structure.is_multipart else None
        if boundary is None:
            readable = structure.is_multipart or structure[0].lower() in (b"text", b"message")
            return head + (self.section(number or "TEXT") if readable else b"")
        mark = b"\r\n--" + boundary.encode("utf-8", "replace")
        inner = [self.part(child, f"{number}.{n}".lstrip(".")) for n, child in enumerate(structure[0], 1)]
        return head + b"".join(mark + b"\r\n" + part for part in inner) + mark + b"--\r\n"

    def section(self, name: str) -> bytes:
        found = self._client.fetch([self._uid], [f"BODY.PEEK[{name}]<0.{self._bytes_left + 1}>"]).get(self._uid, {})
        data: bytes = next((value for key, value in found.items() if key.startswith(b"BODY[")), None) or b""
        if len(data) > self._bytes_left:
            # At the end of a line, so that base64 can still be decoded.
            self.cut, data = True, data[: data.rfind(b"\n") + 1 or self._bytes_left]
        self._bytes_left = max(0, self._bytes_left - len(data))
        return data
