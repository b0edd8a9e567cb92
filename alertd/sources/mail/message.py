"""A mail as items."""

import hashlib
import unicodedata
from dataclasses import replace
from email.message import Message

from alertd.domain.item import Item
from alertd.sources.mail import echoes, mime, newsletter
from alertd.sources.mail.mime import Part, header


def read_mail(raw: bytes, *, split: bool = True) -> list[Item]:
    """Each item's `guid` is the same wherever and whenever the mail is read. alertd's own mail gives none."""
    if not raw:
        return []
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
    return [replace(item, guid=item.guid or _story_key(item, letter), tags=(letter.title,)) for item in stories]


def _story_key(story: Item, letter: Item) -> str:
    """A linked story that comes again word for word, in another mail, is the same story."""
    return _key(story.url or letter.guid, story.title, story.text)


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
