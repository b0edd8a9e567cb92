"""Defines what templates are given. docs/digests.md lists these names, so they are part of the interface."""

from dataclasses import dataclass, field
from datetime import datetime

Pieces = list[tuple[str, bool]]  # text, and whether it is highlighted


@dataclass(frozen=True, slots=True)
class VoteLinks:
    topic: str
    yes: str
    no: str
    mail_yes: str | None
    mail_no: str | None


@dataclass(frozen=True, slots=True)
class Copy:
    site: str
    url: str


@dataclass(frozen=True, slots=True)
class Entry:
    title: str
    marked_title: Pieces
    snippet: Pieces
    url: str  # empty if the item has no web address
    site: str
    author: str
    published: datetime | None
    reason: str
    probability: float
    also_at: list[Copy]
    votes: list[VoteLinks]  # for its own topic, then for each other topic that it matched
    updated: bool = False  # its story was sent before, and an edit has made it match


@dataclass(frozen=True, slots=True)
class Section:
    name: str
    query: str
    entries: list[Entry]
    questions: list[Entry]
    more: int
    held: int
    repeats: int
    url: str  # this topic's part of the digest's page
    owner: str  # empty unless the reader follows someone else's topic

    @property
    def counts(self) -> list[str]:
        named = {"more": self.more, "held back": self.held, "sent before": self.repeats}
        return [f"{count} {name}" for name, count in named.items() if count]


@dataclass(frozen=True, slots=True)
class FailingSource:
    name: str
    since: datetime
    error: str


@dataclass(frozen=True, slots=True)
class LostDigest:
    date: datetime
    url: str


@dataclass(frozen=True, slots=True)
class View:
    user: str
    date: datetime
    url: str
    site_url: str
    unsubscribe_url: str
    topics: list[Section] = field(default_factory=list)
    count: int = 0  # entries, and the alerts that there was no room for
    unlisted: int = 0  # alerts and held items of topics that there was no room for
    failing: list[FailingSource] = field(default_factory=list)
    failing_count: int = 0
    outage: bool = False
    lost: list[LostDigest] = field(default_factory=list)
