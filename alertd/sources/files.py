"""Reads the files that are handed to `ingest`. Their content says what they are, so they may come down a pipe."""

import gzip
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, Literal

from alertd.base.decoding import decode, decode_lines
from alertd.base.errors import UsageError
from alertd.base.json_lines import JsonError, read_json
from alertd.domain.item import Item
from alertd.sources.feeds.feed import MAX_FEED_BYTES
from alertd.sources.feeds.parsing import GZIP_MAGIC, opening
from alertd.sources.records import read_record

Kind = Literal["feed", "mail", "mbox", "lines", "array", "empty"]
Report = Callable[[str], None]

MAX_LINE = 16 << 20
_HEAD_BYTES = 1 << 16
_MAIL_HEADER = re.compile(r"^(?:From|To|Subject|Date|Received|Message-ID|Return-Path|MIME-Version) *:", re.I | re.M)
_FEED_KEY = re.compile(r'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org|\A\{\s*\n.*?"items"\s*:\s*\[', re.S)


def recognise(stream: IO[bytes]) -> tuple[Kind, IO[bytes]]:
    """Returns the kind of file, and its unpacked bytes from the start."""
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


def is_mail(text: str) -> bool:
    """Says whether text is a mail or an mbox. Prose and queries may begin like a header, but seldom have several."""
    head = re.split(r"\n\s*\n", text[:_HEAD_BYTES].strip(), maxsplit=1)[0]
    return bool(re.match(r"From |[\w-]+ *:", head)) and len(_MAIL_HEADER.findall(head)) > 1


def _is_json_feed(text: str) -> bool:
    try:
        first = json.loads(text.partition("\n")[0])
    except (ValueError, RecursionError):
        return bool(_FEED_KEY.search(text))
    return isinstance(first.get("items"), list) and not first.keys() & {"id", "url", "text"}


def read_lines(stream: IO[bytes], report: Report) -> Iterator[Item]:
    """Yields the items of JSON Lines. A line that cannot be read is reported, and the rest goes on."""
    lines = decode_lines(io.BufferedReader(_Rewound(b"", stream)), MAX_LINE)
    for number, line in enumerate(lines, 1):
        if not line.endswith("\n") and (rest := next(lines, "")):
            while rest and not rest.endswith("\n"):
                rest = next(lines, "")
            report(f"line {number}: it is longer than the limit of {MAX_LINE >> 20} MB")
            continue
        try:
            for _, record in read_json(line.rstrip()):
                yield read_record(record)
        except JsonError as error:
            report(f"line {number}: not JSON: {error.cause}")
        except UsageError as error:
            report(f"line {number}: {error}")


def read_array(stream: IO[bytes], report: Report) -> Iterator[Item]:
    if len(body := stream.read(MAX_FEED_BYTES + 1)) > MAX_FEED_BYTES:
        raise UsageError(f"a JSON array may have {MAX_FEED_BYTES >> 20} MB; write an item a line instead")
    for number, (_, record) in enumerate(read_json(decode(body)), 1):
        try:
            yield read_record(record)
        except UsageError as error:
            report(f"item {number}: {error}")


class _Rewound(io.RawIOBase):
    """Reads a stream again from its start, given what has been read of it."""

    def __init__(self, head: bytes, rest: IO[bytes] | gzip.GzipFile) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)
