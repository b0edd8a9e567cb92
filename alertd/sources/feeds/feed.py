"""Describes a parsed feed, page or JSON list, and the limits on one."""

from dataclasses import dataclass, field

from alertd.domain.item import Item
from alertd.sources.fingerprints import Fingerprints

ACCEPT = "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, */*;q=0.5"
MAX_TAGS = 500
MAX_FEED_BYTES = 32 << 20
MAX_ENTRIES = 50_000
TOO_MANY_ENTRIES = f"the document has more than the limit of {MAX_ENTRIES:,} entries"


@dataclass(frozen=True, slots=True)
class Feed:
    title: str
    items: list[Item]  # with their links as they are written, until `parse_feed` has cleaned them
    home: str = ""  # where it says that it is
    ttl: float = 0  # the seconds that it asks to be left alone for
    flaw: str | None = None  # why some of its entries are missing
    revised: frozenset[int] = frozenset()  # the positions of the items that were updated after their date
    fingerprints: list[Fingerprints] = field(default_factory=list)  # of each item
