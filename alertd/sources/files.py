"""Files that are handed to `ingest`. Their content says what they are, so they may come down a pipe."""

import gzip
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, Literal

from alertd.base.errors import UsageError
from alertd.domain.item import Item
from alertd.sources.feeds.feed import MAX_FEED_BYTES
from alertd.sources.feeds.parsing import GZIP_MAGIC, opening
from alertd.sources.records import read_record

Kind = Literal["feed", "mail", "mbox", "lines", "array", "empty"]
Report = Callable[[str], None]

MAX_LINE = 16 << 20  # characters
_HEAD_BYTES = 1 << 16
_MAIL_HEADER = re.compile(r"^(?:From|To|Subject|Date|Received|Message-ID|Return-Path|MIME-Version) *:", re.I | re.M)
_FEED_KEY = re.compile(r'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org|\A\{\s*\n.*?"items"\s*:\s*\[', re.S)


def recognise(stream: IO[bytes]) -> tuple[Kind, IO[bytes]]:
    """The kind of file, and its bytes from the start, unpacked."""
    head = stream.read(_HEAD_BYTES)
    if head.startswith(GZIP_MAGIC):
        unpacked = gzip.GzipFile(fileobj=io.BufferedReader(_Rewound(head, stream)))
        return _kind(head := unpacked.read(_HEAD_BYTES)), io.BufferedReader(_Rewound(head, unpacked))
    return _kind(head), io.BufferedReader(_Rewound(head, stream))


def _kind(head: bytes) -> Kind:
    text = opening(head, _HEAD_BYTES)
    if not text:
        return "empty"
    if text.startswith("<") or (text.startswith("{") and _is_json_feed(text)):
        return "feed"
    if re.match(r"\[\s*[{\]]", text):
        return "array"
    if re.match(r"From +[^ :]", text):
        return "mbox"
    if re.match(r"[\w-]+ *:", text) and _MAIL_HEADER.search(text):
        return "mail"
    if re.search(r"^[ \t]*\{", text, re.M):
        return "lines"
    raise UsageError("it is not a feed, a mail, an mbox or JSON Lines")


def _is_json_feed(text: str) -> bool:
    try:
        first = json.loads(text.partition("\n")[0])
    except (ValueError, RecursionError):
        return bool(_FEED_KEY.search(text))
    return isinstance(first.get("items"), list) and not first.keys() & {"id", "url", "text"}


def read_lines(stream: IO[bytes], report: Report) -> Iterator[Item]:
    """A line that cannot be read is reported, and the rest goes on."""
    encoding = json.detect_encoding(head := stream.read(4))
    text = io.TextIOWrapper(io.BufferedReader(_Rewound(head, stream)), encoding, "surrogateescape")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
        try:
            if len(line) == MAX_LINE and not line.endswith("\n"):
                while line and not line.endswith("\n"):
                    line = text.readline(MAX_LINE)
                raise UsageError(f"it is longer than the limit of {MAX_LINE >> 20} million characters")
            # Files that were joined have a byte order mark in the middle.
            if line := line.lstrip("\ufeff").strip().removesuffix(","):
                yield read_record(_parsed(line))
        except UsageError as error:
            report(f"line {number}: {error}")


def read_array(stream: IO[bytes], report: Report) -> Iterator[Item]:
    if len(body := stream.read(MAX_FEED_BYTES + 1)) > MAX_FEED_BYTES:
        raise UsageError(f"a JSON array may have {MAX_FEED_BYTES >> 20} MB; write an item a line instead")
    for number, record in enumerate(_parsed(body), 1):
        try:
            yield read_record(record)
        except UsageError as error:
            report(f"item {number}: {error}")


def _parsed(text: str | bytes) -> Any:
    try:
        return json.loads(text.encode() if isinstance(text, str) else text, strict=False)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if error.lineno > 1 else ""
        raise UsageError(f"not JSON at {line}column {error.colno}: {error.msg.removesuffix(' at')}") from None
    except UnicodeError:
        raise UsageError("not UTF-8 text; save the file as UTF-8") from None
    except (ValueError, RecursionError):
        raise UsageError("JSON that is nested too deeply or has too long a number") from None


class _Rewound(io.RawIOBase):
    """A stream with what has been read of it put back."""

    def __init__(self, head: bytes, rest: IO[bytes] | gzip.GzipFile) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)
