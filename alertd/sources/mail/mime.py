"""Reads the headers and the readable parts of a mail, however malformed it is.

The `email` package's older interface is used: it is several times quicker, and raises on no header.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from functools import cached_property
from typing import Literal

from alertd.base.decoding import decode
from alertd.sources.dates import read_date
from alertd.text.html import visible_text

MAX_HEADER = 10_000
MAX_HEAD_BYTES = 200_000
MAX_LABELS = 2000
MAX_NESTING = 40
ENCLOSED = "----------"  # stands before an enclosed mail

URL = re.compile(r"""https?://[^\s<>"]+""", re.IGNORECASE)
_ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]+\?[bBqQ]\?[^?]*\?=(?: (?==\?))?)+")
_JIS_SEAM = re.compile(rb"\x1b\([BJ](?=\x1b)")  # Where two words of ISO-2022-JP meet, it would read as an error.
_ATTACHMENT = re.compile(
    rb"(\n(?i:Content-Type:\s{0,9}(?:application|image|audio|video)/)(?:[^\r\n]{1,999}+\r?\n){1,50}+\r?\n)"
    rb"(?:[A-Za-z0-9+/=]++\r?\n){100,}+"
)
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]+(?=[\r\n])")  # RFC 2045 lets a relay add the spaces
_BROKEN_HEADER = re.compile(rb"\n(?![ \t]|[!-9;-~]+:)")
_SPACE_BEFORE_COLON = re.compile(rb"^([A-Za-z-]+)[ \t]+:", re.MULTILINE)
_HEADERS = re.compile(rb"(?:From .*\n)?[!-9;-~]+[ \t]*:(?s:.*?)(?=\r?\n\r?\n)")


@dataclass(frozen=True)
class Part:
    kind: Literal["plain", "html", "note"]  # a note names an attachment or an enclosed mail
    content: str

    @cached_property
    def text(self) -> str:
        if self.kind == "html":
            return visible_text(self.content)
        return "\n".join(line.rstrip() for line in self.content.splitlines()).strip()


class _Policy(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        """Cuts a header short, since the parser's time grows with the square of a Content-Type's length."""
        return value[:MAX_LABELS]


class _ShallowMessage(Message):
    """Limits how deeply parts nest, since the parser tests each line against every boundary around it."""

    depth = 0

    def attach(self, payload: Message | str) -> None:
        if self.depth >= MAX_NESTING:
            raise RecursionError
        if isinstance(payload, _ShallowMessage):
            payload.depth = self.depth + 1
        super().attach(payload)


def parse(raw: bytes) -> Message:
    raw = raw if b"\n" in raw else raw.replace(b"\r", b"\n")
    raw = _with_mended_headers(_PADDED_SOFT_BREAK.sub(b"=", raw.removeprefix(BOM_UTF8).lstrip()))
    parser = BytesParser(_ShallowMessage, policy=_Policy())
    try:
        return parser.parsebytes(raw)
    except (RecursionError, ValueError, TypeError):  # nested without end, or a boundary that cannot be decoded
        return parser.parsebytes(raw, headersonly=True)


def without_attachments(raw: bytes) -> bytes:
    """Empties long attachments, of which only the name is read. Parsing takes ten times their size in memory."""
    return _ATTACHMENT.sub(rb"\1", raw)


def parse_headers(raw: bytes) -> Message:
    """Reads only the headers, which is quick whatever the body holds."""
    head = raw[:MAX_HEAD_BYTES]
    return parse(re.split(rb"\n\r?\n", head.lstrip(), maxsplit=1)[0] + b"\n\n")


def _with_mended_headers(raw: bytes) -> bytes:
    """Mends odd header lines. The parser takes the first for the body's start, and would lose the rest."""
    if not (found := _HEADERS.match(raw)):
        return raw
    headers = _SPACE_BEFORE_COLON.sub(rb"\1:", found[0])
    odd = _BROKEN_HEADER.search(headers)
    if odd and re.search(rb"(?im)^(?:subject|from|date|to|content-type):", headers[odd.end() :]):
        headers = _BROKEN_HEADER.sub(b"\n ", headers)
    return raw if headers == found[0] else headers + raw[found.end() :]


def header(message: Message, name: str) -> str:
    """Returns the first header of this name, decoded and on one line."""
    name = name.lower()
    value = next((value for key, value in message.raw_items() if key.lower() == name), "")
    return _header_text(value)


def _header_text(value: str) -> str:
    text = value[:MAX_HEADER]
    if not text.isascii():
        text = decode(text.encode("utf-8", "surrogateescape"))
    text = " ".join(text.split())
    if "=?" in text:
        text = _ENCODED_WORDS.sub(_decoded_words, text)
    return " ".join(text.split())


def _decoded_words(run: re.Match[str]) -> str:
    try:
        return "".join(
            decode(_JIS_SEAM.sub(b"", data), f"charset={charset or ''}") if isinstance(data, bytes) else data
            for data, charset in decode_header(run[0])
        )
    except (HeaderParseError, ValueError):
        return run[0]


def sent_at(message: Message) -> datetime | None:
    """Returns the time in the Date header, or failing that the time of delivery."""
    return read_date(header(message, "Date")) or read_date(header(message, "Received").rpartition(";")[2])


def is_automatic(message: Message) -> bool:
    """Tells whether the mail is a bounce, a receipt or an automatic reply."""
    return (
        message.get_content_type() == "multipart/report"
        or header(message, "Auto-Submitted").lower() not in ("", "no")
        or header(message, "Precedence").lower() == "auto_reply"
        or header(message, "Return-Path") == "<>"
        or any(name in message for name in ("X-Autoreply", "X-Autorespond", "X-Failed-Recipients"))
        or bool(re.search(r"(?i)\b(?:mailer-daemon|postmaster)\b", header(message, "From")))
    )


def children(message: Message) -> list[Message]:
    payload = message.get_payload() if message.is_multipart() else []
    return [child for child in payload if isinstance(child, Message)]


def readable_parts(message: Message, alone: bool = True) -> Iterator[Part]:
    """Gives the parts that a mail program would show, in order."""
    kind, inner = message.get_content_type(), children(message)
    if kind == "multipart/alternative" and inner:
        yield from _best_version([list(readable_parts(child, False)) for child in inner])
    elif message.is_multipart():
        for child in inner:
            if kind in ("message/rfc822", "message/global"):
                yield Part("note", f"{ENCLOSED}\n{header(child, 'Subject')}")
            yield from readable_parts(child, False)
    else:
        yield from _leaf(message, alone)


def _best_version(versions: list[list[Part]]) -> list[Part]:
    """Picks the HTML, which keeps the links, unless it is a mere picture beside the plain text."""
    sizes = [sum(len(URL.sub("", part.text)) for part in parts) for parts in versions]
    whole = [parts for parts, size in zip(versions, sizes, strict=True) if 3 * size >= max(sizes)]
    return max(whole, key=lambda parts: any(part.kind == "html" for part in parts))


def _leaf(message: Message, alone: bool) -> Iterator[Part]:
    kind, name = message.get_content_type(), _file_name(message)
    if not kind.startswith(("text/", "multipart/")) and not name:
        name = header(message, "Content-Location")
    if name and not (kind.startswith("image/") and "Content-ID" in message):
        yield Part("note", f"Attachment: {name}")
    attached = message.get_content_disposition() == "attachment" and not alone
    # A multipart here is one whose boundary never came.
    if kind.startswith(("text/plain", "text/html", "multipart/")) or (kind.startswith("text/") and not attached):
        yield Part("html" if kind.startswith("text/html") else "plain", _content(message))


def _file_name(message: Message) -> str:
    labels = f"{header(message, 'Content-Disposition')}; {header(message, 'Content-Type')}"
    if "name" not in labels.lower():
        return ""
    decoded = Message()
    decoded["Content-Disposition"] = labels
    try:
        names = [decoded.get_param(key, "", "Content-Disposition") for key in ("filename", "name")]
    except (ValueError, TypeError):  # pieces of a name that do not fit together
        return ""
    name = names[0] or names[1]
    if isinstance(name, tuple):  # RFC 2231 gives it a charset of its own.
        name = decode(name[2].encode("raw-unicode-escape"), f"charset={name[0] or ''}")
    return " ".join(name.split())


def _content(message: Message) -> str:
    if label := re.match(r"(?i)\W*(base64|quoted.?printable)", header(message, "Content-Transfer-Encoding")):
        message.replace_header("Content-Transfer-Encoding", "base64" if len(label[1]) == 6 else "quoted-printable")
    labels, data = header(message, "Content-Type").lower(), message.get_payload(decode=True)
    text = decode(data if isinstance(data, bytes) else b"", labels)
    if re.search(r"""format\s*=\s*"?flowed""", labels):  # RFC 3676: a space at the end of a line joins it to the next
        return re.sub(r"(?<!^--) \r?\n(?=[^>\r\n])", "" if re.search(r'delsp="?yes', labels) else " ", text, flags=re.M)
    return text
