"""A mail as items."""

import hashlib
import re
import unicodedata
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import replace
from email.message import Message
from io import BytesIO
from pathlib import Path
from typing import IO

from alertd.domain.item import Item
from alertd.sources.mail import echoes, mime, newsletter
from alertd.sources.mail.mime import Part, header

_MBOX_SEPARATOR = re.compile(rb"From \S*\s+(?:\w{3},? +)?(?:\w{3} +\d\d?|\d\d? \w{3} \d{4}) +\d?\d:\d\d|From -?\s*$")
_ESCAPED_FROM = re.compile(rb">+From ")


def read_mail(raw: bytes, *, split: bool = True) -> list[Item]:
    """Each item's `guid` is the same wherever and whenever the mail is read. alertd's own mail gives none."""
    message = mime.parse(raw)
    if echoes.is_own(message):
        return []
    parts = list(mime.readable_parts(message))
    letter = _letter(message, parts)
    if echoes.carries_own(message, parts):
        words = echoes.writers_words(message, letter.text)
        return [replace(letter, title="A note on a digest", text=words)] if words else []
    if not split or not (stories := newsletter.split(message, parts, letter)):
        return [letter]
    # A story that comes again word for word, in another mail, is the same story.
    return [
        replace(story, guid=_key(story.url or letter.guid, story.title, story.text), tags=(letter.title,))
        for story in stories
    ]


def read_mbox(file: str | Path | IO[bytes]) -> Iterator[bytes]:
    """One mail at a time. Unlike `mailbox.mbox`, it takes a stream, and a body's own "From " does not cut a mail."""
    if isinstance(file, str | Path):
        with Path(file).open("rb") as opened:
            yield from read_mbox(opened)
        return
    mail = BytesIO()
    for line in (line for piece in file for line in piece.splitlines(keepends=True)):
        if _MBOX_SEPARATOR.match(line.removeprefix(BOM_UTF8)):
            if mail.getvalue().strip():
                yield mail.getvalue()
            mail = BytesIO()
        else:
            mail.write(line[1:] if _ESCAPED_FROM.match(line) else line)
    if mail.getvalue().strip():
        yield mail.getvalue()


def _letter(message: Message, parts: list[Part]) -> Item:
    text = "\n\n".join(filter(None, (part.text for part in parts)))
    return Item(
        title=header(message, "Subject") or text[:80].partition("\n")[0] or "(no subject)",
        text=text,
        author=header(message, "From").replace('"', ""),
        published=mime.sent_at(message),
        guid=_identity(message, parts),
    )


def _identity(message: Message, parts: list[Part]) -> str:
    """Senders omit and reuse Message-IDs, so the content counts too. The route that the mail took does not."""
    names = ["Message-ID", "From", "Subject", "Date" if "Date" in message else "Received"]
    return _key(*(header(message, name) for name in names), *(part.content for part in parts))


def _key(*pieces: str) -> str:
    content = "\0".join("".join(piece.split()) for piece in pieces)
    return (
        "mail:"
        + hashlib.blake2b(unicodedata.normalize("NFC", content).encode("utf-8", "replace"), digest_size=16).hexdigest()
    )
