"""Tells a newsletter from a letter, and makes an item of each of its stories."""

import re
from dataclasses import replace
from email.message import Message

from alertd.domain.item import Item
from alertd.sources.mail.briefs import split_at_paragraphs
from alertd.sources.mail.furniture import UNSUBSCRIBE, masthead_length
from alertd.sources.mail.html_layout import html_lines
from alertd.sources.mail.lines import Line, Split, Story, word_count
from alertd.sources.mail.listing import Listing
from alertd.sources.mail.mime import URL, Part, header
from alertd.sources.mail.plain_layout import plain_lines
from alertd.sources.mail.sections import split_at_headings

MIN_STORIES = 3
MIN_LISTED_SHARE = 0.5
MAX_SUMMARY_WORDS = 200
MIN_CATALOGUE_PRICES = 10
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
    """Returns the stories, and last whatever belongs to none of them. A letter gives nothing."""
    content = "\n".join(part.content for part in parts)
    by_google = bool(_GOOGLE_SENDER.search(letter.author))
    from_google = by_google or bool(_GOOGLE_FOOTER.search(content))
    least = 1 if from_google else MIN_STORIES
    if len(content) > MAX_CHARS or _REPLY.match(letter.title) or len(URL.findall(content)) < least:
        return []
    lines = [line for part in parts for line in _lines(part)]
    masthead = 0 if from_google else masthead_length(lines)
    if not (found := _split_lines(message, lines[masthead:], from_google)):
        return []
    stories = [
        replace(letter, url=one.url, title=one.title, text="\n".join(one.body), guid="") for one in found.stories
    ]
    rest = "\n".join(dict.fromkeys(text for text in (*(line.text for line in lines[:masthead]), *found.rest) if text))
    # All that Google adds is the query, which would match in every mail.
    if by_google and word_count(rest) <= GOOGLE_WRAPPING_WORDS:
        return stories
    title = _without_headlines(letter.title, stories)
    return [*stories, replace(letter, title=title or letter.author or letter.title, text=rest)]


def _split_lines(message: Message, lines: list[Line], from_google: bool) -> Split | None:
    """Splits the lines into stories.

    Linked headlines show stories best, then headings, and last of all paragraphs that have a link.
    """
    listing = Listing(lines, from_google)
    listed = Split(listing.stories, listing.rest)
    if from_google:
        return listed if listed.stories else None
    # An essay's captions and buttons are links too, but long stretches of text follow them.
    linked = [one for one in listed.stories if (one.head.links or one.is_closed) and _is_of_a_list(one)]
    headlined = [story for story in linked if story.has_headline]
    if _is_bulk(message, lines) and (len(headlined) < MIN_STORIES or _share(headlined, lines) < MIN_LISTED_SHARE):
        sections = split_at_headings(lines)
        if sections and _are_stories(message, lines, sections.stories):
            return sections
        if (paragraphs := split_at_paragraphs(lines)) and _are_stories(message, lines, paragraphs.stories):
            return paragraphs
        if sections and not sections.stories:
            linked = headlined
    return listed if _are_stories(message, lines, linked) else None


def _is_of_a_list(story: Story) -> bool:
    return story.words <= MAX_SUMMARY_WORDS or (story.head.look == "heading" and story.head.is_all_link)


def _share(stories: list[Story], lines: list[Line]) -> float:
    return sum(story.words for story in stories) / max(1, sum(line.words for line in lines))


def _lines(part: Part) -> list[Line]:
    return html_lines(part.content) if part.kind == "html" else plain_lines(part.text)


def _are_stories(message: Message, lines: list[Line], stories: list[Story]) -> bool:
    share = _share(stories, lines)
    if len(stories) < MIN_STORIES or _is_priced(lines, stories):
        return False
    # People do not write linked headings.
    if _is_bulk(message, lines) or all(story.head.look == "heading" and story.head.links for story in stories):
        return share >= 0.4
    share = _share([story for story in stories if story.has_headline], lines)
    least = 0.75 if "@" in header(message, "List-Post") else 0.55
    is_personal = any(_PERSONAL.fullmatch(line.text) for line in (*lines[:2], *lines[-12:]))
    return (
        not (is_personal or _is_signed(message, lines)) and share >= least and sum(one.words for one in stories) >= 30
    )


def _is_priced(lines: list[Line], stories: list[Story]) -> bool:
    """Tells a receipt or a catalogue by its prices. A few on lines of their own may be a table of markets."""
    within = sum(any(_PRICE.search(text[-40:]) for text in (story.title, *story.body)) for story in stories)
    apart = sum(line.words <= 4 and bool(_PRICE.search(line.text[-40:])) for line in lines)
    return 2 * within > len(stories) or apart >= max(MIN_CATALOGUE_PRICES, 0.75 * len(stories))


def _is_signed(message: Message, lines: list[Line]) -> bool:
    """Tells whether it ends with the sender's own name, which shows a letter in any language."""
    sender = _words(header(message, "From").rpartition("@")[0])
    return any(sender >= _words(line.text) > set() for line in lines[-3:] if line.words <= 2)


def _is_bulk(message: Message, lines: list[Line]) -> bool:
    if "@" in header(message, "List-Post"):  # a discussion list carries people's letters
        return False
    listed = "List-Unsubscribe" in message or "List-Id" in message or header(message, "Precedence").lower() == "bulk"
    return listed or any(UNSUBSCRIBE.search(line.text) for line in lines[-15:])


def _without_headlines(subject: str, stories: list[Item]) -> str:
    """Takes the top stories out of the subject, where they would alert a second time."""
    told = [_words(f"{story.title} {story.text}") for story in stories]
    pieces = _SUBJECT_BREAK.split(subject[:500])
    own = [piece for piece in pieces if not any(map(_words(piece).issubset, told))]
    return subject if own == pieces else ", ".join(own)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold())) - {"and", "plus"}
