"""Defines the item: one article, post or mail, as plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime


@dataclass(frozen=True, slots=True)
class Item:
    url: str = ""
    title: str = ""
    text: str = ""
    author: str = ""
    tags: Sequence[str] = ()
    published: datetime | None = None
    language: str = ""  # what `lang:` filters on
    source: str = ""  # what `source:` filters on
    guid: str = ""  # the publisher's own id: a feed's GUID or a mail's Message-ID
    publisher: str = ""  # the address of the publisher's site, where `url` leads to an aggregator
    found_for: str = ""  # the key of the query that a search service answered with it
    found_by: str = ""  # the name of that service, if it took the whole query

    @property
    def site_url(self) -> str:
        """Gives the address that says which site the item is from."""
        return self.publisher or self.url


@dataclass(frozen=True, slots=True)
class StoredItem:
    id: int
    source_id: int
    item: Item
    seen_at: float
    backlog: bool = False  # It was already old when it was stored, so it gets no decision.
    spam: bool = False

    @property
    def date(self) -> datetime:
        """Gives the time of publication, or of arrival if there is none or a feed claims the year 1 or next year."""
        published, seen = self.item.published, datetime.fromtimestamp(self.seen_at, UTC)
        return published if published and 0 < published.timestamp() < self.seen_at else seen
