"""Defines the lines that a mail is read as, and the stories that they are grouped into."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from alertd.sources.mail.mime import URL

Look = Literal["plain", "bold", "heading"]

_UNIT = re.compile(r"[\u3040-\u9fff]{1,2}|\w+(?:['’]\w+)?")


def word_count(text: str) -> int:
    """Counts words, roughly, in scripts without spaces too."""
    return len(_UNIT.findall(URL.sub("", text) if "://" in text else text))


class Link(NamedTuple):
    start: int
    end: int
    url: str


@dataclass(slots=True)
class Line:
    text: str  # It is empty for a rule across the page.
    links: list[Link] = field(default_factory=list)
    look: Look = "plain"
    is_bullet: bool = False
    font_size: float = 0  # The smallest on the line counts.
    bold_until: int = 0  # The line opens with this many characters in bold.
    is_quoted: bool = False  # It belongs to a quotation or an embedded post, and so opens no story.
    words: int = field(init=False)

    def __post_init__(self) -> None:
        self.words = word_count(self.text)

    def anchor(self, link: Link) -> str:
        return self.text[link.start : link.end].strip()

    @property
    def is_all_link(self) -> bool:
        return bool(self.links) and sum(word_count(self.anchor(link)) for link in self.links) >= self.words


@dataclass(slots=True)
class Story:
    head: Line
    title: str
    url: str = ""
    body: list[str] = field(default_factory=list)
    is_closed: bool = False  # Its link came last, so nothing more belongs to it.
    has_headline: bool = True  # Otherwise its title is only a label or its first words.

    @property
    def words(self) -> int:
        return word_count(" ".join([self.title, *self.body] if self.has_headline else self.body))


class Split(NamedTuple):
    stories: list[Story]
    rest: list[str]  # These lines belong to no story.
