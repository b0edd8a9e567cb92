"""Turns bytes into text, for feeds, pages, mail and files alike."""

import io
import re
from collections.abc import Iterator

from w3lib.encoding import html_to_unicode, read_bom

# These labels count as none. Much UTF-8 is labelled ASCII, and for the others w3lib would drop even the ASCII.
_NO_LABEL = r"(?:us-)?ascii|ansi_x3\.4-1968|(?:cs)?iso-?2022-?(?:kr|cn)|hz-gb-2312"
_LABEL = re.compile(rf"""charset\s*=\s*["']?(?!{_NO_LABEL})([\w-]+)""", re.IGNORECASE)
_DECLARED_ASCII = re.compile(rb"(<(?:\?xml|meta)\s[^<>]{0,200}?)(?:us-)?ascii", re.IGNORECASE)
_DECLARED_WITHIN = 1024  # bytes
# w3lib breaks ties by the country of an address. Without one, it reads a short "£5" as the Polish "Ł5".
_WESTERN_ADDRESS = "http://example.fr/"


def decode(content: bytes, content_type: str = "") -> str:
    """Reads bytes as a browser does: by their byte order mark, label, declaration or look, in that order.

    It never fails. A byte that fits no character becomes U+FFFD.
    """
    label = _LABEL.search(content_type)
    head = _DECLARED_ASCII.sub(rb"\1", content[:_DECLARED_WITHIN])
    # Without an ending, a last letter such as "é" would pass for UTF-8 that is cut short.
    whole = b"".join([head, content[_DECLARED_WITHIN:], b"\n\n"])
    _, text = html_to_unicode(label and f"charset={label[1]}", whole, url=_WESTERN_ADDRESS)
    return text.removesuffix("\n\n").removesuffix("\u0a0a")  # The second is the same ending in UTF-16.


def decode_lines(stream: io.BufferedReader, limit: int) -> Iterator[str]:
    """Reads a file of any size line by line. A line longer than `limit` comes in pieces."""
    if read_bom(stream.peek(2)[:2])[1]:  # UTF-16 cannot be cut into lines before it is decoded.
        text = io.TextIOWrapper(stream, "utf-16", "replace", newline="\n")
        return iter(lambda: text.readline(limit), "")
    return map(decode, iter(lambda: stream.readline(limit), b""))
