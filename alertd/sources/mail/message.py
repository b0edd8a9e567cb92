"""Turns a mail into items: one for a letter, and one for each story, paper or post of a mail that has several."""

import hashlib
import re
import unicodedata
from dataclasses import replace
from email.message import Message

from alertd.domain.item import Item
from alertd.sources.feeds.papers import paper_at
from alertd.sources.links import clean_link
from alertd.sources.mail import echoes, mime, newsletter
from alertd.sources.mail.arxiv import split_papers
from alertd.sources.mail.list_digest import ListDigest, read_digest
from alertd.sources.mail.mime import Part, header

_ARXIV_SENDER = re.compile(r"@(?:[\w-]+\.)?arxiv\.org\b", re.IGNORECASE)


def read_mail(raw: bytes, *, split: bool = True) -> list[Item]:
    """Returns a mail's items, whose guids are the same wherever and whenever it is read. alertd's own mail gives none.

    A mail that is split ends with an item for the rest of its text, which has the guid of the whole mail. Google's and
    arXiv's own mails have no such item.
    """
    return _items(mime.parse(raw), split) if raw else []


def _items(message: Message, split: bool) -> list[Item]:
    if echoes.is_own(message):
        return []
    parts = list(mime.readable_parts(message))
    letter = _letter(message, parts)
    if split and (digest := read_digest(message, letter.text)).posts:
        return _posts(digest, letter)
    if echoes.carries_own(message, parts):
        words = echoes.writers_words(message, letter.text)
        return [replace(letter, title="A note on a digest", text=words)] if words else []
    found = (_papers(letter) or newsletter.split(message, parts, letter)) if split else []
    tagged = [
        replace(item, guid=item.guid or _story_key(item, letter), tags=(letter.title, *item.tags)) for item in found
    ]
    return tagged or [letter]


def _posts(digest: ListDigest, letter: Item) -> list[Item]:
    items = []
    for post in digest.posts:
        for item in _items(post, split=False):
            sent = min(filter(None, (item.published, letter.published)), default=None)
            url = clean_link(header(post, "Archived-At").strip("<>"))
            items.append(replace(item, url=url, published=sent, tags=(letter.title,)))
    # The table of contents repeats the subjects and senders, which would then alert twice.
    told = {word for item in items for word in _words(f"{item.title} {item.author}")}
    rest = "\n".join(line for line in digest.rest.splitlines() if not _words(line) <= told)
    return [*items, replace(letter, text=rest, tags=(letter.title,))]


def _papers(letter: Item) -> list[Item]:
    """Returns the papers in arXiv's mailing.

    A paper that comes again, revised or in another subject's mailing, is the same paper.
    """
    papers, rest = split_papers(letter)
    keyed = [replace(paper, guid=_key(paper_at(paper.url)) if paper_at(paper.url) else "") for paper in papers]
    # arXiv's own header names the subject, which would match in every mailing.
    return keyed if not papers or _ARXIV_SENDER.search(letter.author) else [*keyed, replace(letter, text=rest)]


def _letter(message: Message, parts: list[Part]) -> Item:
    text = "\n\n".join(filter(None, (part.text for part in parts)))
    return Item(
        title=header(message, "Subject") or text[:80].partition("\n")[0] or "(no subject)",
        text=text,
        author=header(message, "From").replace('"', ""),
        published=mime.sent_at(message),
        guid=_identity(message, parts),
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.casefold()))


def _story_key(story: Item, letter: Item) -> str:
    """Returns a story's key. A linked story that comes again word for word, in another mail, is the same story."""
    return _key(story.url or letter.guid, story.title, story.text)


def _identity(message: Message, parts: list[Part]) -> str:
    """Senders omit and reuse Message-IDs, so the content counts too. The route that the mail took does not."""
    names = ["Message-ID", "From", "Subject", "Date" if "Date" in message else "Received"]
    return _key(*(header(message, name) for name in names), *(part.content for part in parts))


def _key(*pieces: str) -> str:
    content = unicodedata.normalize("NFC", "\0".join("".join(piece.split()) for piece in pieces))
    return "mail:" + hashlib.blake2b(content.encode("utf-8", "replace"), digest_size=16).hexdigest()
