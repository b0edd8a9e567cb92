"""Tells a newsletter from a letter, and makes an item of each of its stories."""

import re
from dataclasses import replace
from email.message import Message

from alertd.domain.item import Item
from alertd.sources.mail.layout import Line, html_lines
from alertd.sources.mail.listing import UNSUBSCRIBE, Entry, Listing, size
from alertd.sources.mail.mime import URL, Part, header
from alertd.sources.mail.plain_layout import plain_lines

MIN_STORIES = 3
MAX_CHARS = 2_000_000  # a longer mail stays whole
GOOGLE_WRAPPING_WORDS = 150

_GOOGLE_SENDER = re.compile(r"\b(?:google|scholar)alerts-noreply@google\.com|\bscholarcitations-noreply@google\.com")
_GOOGLE_FOOTER = re.compile(r"google(?:\.\w+){1,2}(?:/|%2F)(?:alerts(?:/|%2F)remove|scholar_alerts)")
_REPLY = re.compile(r"(?:\[[^]]*\] *)?(?:re|aw|sv|odg|ответ|回复) ?[:：]", re.IGNORECASE)
_PERSONAL = re.compile(
    r"(?:hi|hello|hey|dear|good (?:morning|afternoon|evening)"
    r"|hallo|liebe[r]?|bonjour|hola|ciao|zdravo|привет|здравствуйте)\b.{0,40}"
    r"|(?:\w+ )?(?:regards|thanks|cheers|best|sincerely|wishes|grüße)\W*(?:, ?\w+)?|[\w .]{2,30},"
    r"|sent from my .*|reply to this e-?mail.*",
    re.IGNORECASE,
)
_PRICE = re.compile(r"(?:[$€£¥] ?\d[\d,.]{0,12}|\d[.,]\d\d(?: ?(?:[$€£¥]|[A-Z]{2,3}))?)$")
_SUBJECT_BREAK = re.compile(r"\s*[,;:|•·]\s+|\s+[-–—&+/]\s+")


def split(message: Message, parts: list[Part], letter: Item) -> list[Item]:
    """Its stories, then whatever belongs to none of them. Empty for a letter."""
    content = "\n".join(part.content for part in parts)
    by_google = bool(_GOOGLE_SENDER.search(letter.author))
    from_google = by_google or bool(_GOOGLE_FOOTER.search(content))
    least = 1 if from_google else MIN_STORIES
    if len(content) > MAX_CHARS or _REPLY.match(letter.title) or len(URL.findall(content)) < least:
        return []
    lines = [line for part in parts for line in _lines(part)]
    listing = Listing(lines, from_google)
    if len(listing.stories) < least or not (from_google or _lists_stories(message, lines, listing.stories)):
        return []
    stories = [
        replace(letter, url=one.url, title=one.title, text="\n".join(one.body), guid="") for one in listing.stories
    ]
    rest = "\n".join(dict.fromkeys(text for text in listing.rest if text))
    # All that Google adds is the query, which would match in every mail.
    if by_google and size(rest) <= GOOGLE_WRAPPING_WORDS:
        return stories
    title = _without_headlines(letter.title, stories)
    return [*stories, replace(letter, title=title or letter.author or letter.title, text=rest)]


def _lines(part: Part) -> list[Line]:
    return html_lines(part.content) if part.kind == "html" else plain_lines(part.text)


def _lists_stories(message: Message, lines: list[Line], stories: list[Entry]) -> bool:
    sizes = [size(" ".join([story.title, *story.body])) for story in stories]
    share = sum(sizes) / max(1, sum(size(line.text) for line in lines))
    priced = sum(any(_PRICE.search(text[-40:]) for text in (story.title, *story.body)) for story in stories)
    if 2 * priced > len(stories):  # a receipt
        return False
    # People do not write linked headings.
    if _is_bulk(message, lines) or all(story.head.look == "heading" and story.head.links for story in stories):
        return share >= 0.4
    is_personal = any(_PERSONAL.fullmatch(line.text) for line in (*lines[:2], *lines[-12:]))
    return not (is_personal or _is_signed(message, lines)) and share >= 0.6 and sum(sizes) >= 30


def _is_signed(message: Message, lines: list[Line]) -> bool:
    """With the sender's own name, which shows a letter in any language."""
    sender = _words(header(message, "From").rpartition("@")[0])
    return any(sender >= _words(line.text) > set() for line in lines[-3:] if size(line.text) <= 2)


def _is_bulk(message: Message, lines: list[Line]) -> bool:
    if "@" in header(message, "List-Post"):  # a discussion list carries people's letters
        return False
    listed = "List-Unsubscribe" in message or "List-Id" in message or header(message, "Precedence").lower() == "bulk"
    return listed or any(UNSUBSCRIBE.search(line.text) for line in lines[-15:])


def _without_headlines(subject: str, stories: list[Item]) -> str:
    """A subject often repeats the top stories, which would then alert twice."""
    told = [_words(f"{story.title} {story.text}") for story in stories]
    pieces = _SUBJECT_BREAK.split(subject[:500])
    own = [piece for piece in pieces if not any(map(_words(piece).issubset, told))]
    return subject if own == pieces else ", ".join(own)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold())) - {"and", "plus"}
