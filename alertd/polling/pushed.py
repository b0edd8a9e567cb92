"""Turns items that are handed in into readings. Each is identified by its URL, or else by its guid."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from alertd.base.errors import UsageError
from alertd.deciding.intake import Intake
from alertd.domain.decision import Decision
from alertd.domain.item import Item
from alertd.polling.admission import admit_readings
from alertd.polling.kind import Reading
from alertd.sources.links import clean_link
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

_TEXT_FIELDS = ("url", "title", "text", "author", "language", "guid")


def push(workspace: Workspace, intake: Intake, source: Source, items: Sequence[Item]) -> list[Decision]:
    return admit_readings(workspace.db, intake, source, *as_readings([checked(item) for item in items]))[1]


def checked(item: Item) -> Item:
    """Returns the item with its link cleaned as a feed's would be. Raises UsageError if it cannot be stored."""
    if not isinstance(item, Item):
        raise UsageError(f"expected an alertd.Item, not {type(item).__name__}")
    for name in _TEXT_FIELDS:
        if not isinstance(value := getattr(item, name), str):
            raise UsageError(f"an item's {name} must be a string, not {type(value).__name__}")
    if not isinstance(item.tags, list | tuple | set | frozenset) or not all(isinstance(tag, str) for tag in item.tags):
        raise UsageError("an item's tags must be a list of strings")
    if not isinstance(item.published, datetime | None):
        raise UsageError(f"an item's published must be a datetime or None, not {type(item.published).__name__}")
    url = clean_link(item.url) or item.url.strip()
    if not (url or item.guid.strip()):
        raise UsageError(f"an item needs a url or a guid to be known by; {item.title[:60]!r} has neither")
    return item if url == item.url else replace(item, url=url)


def as_readings(items: Sequence[Item]) -> list[Reading]:
    """Keys checked items. A second version waits for the next reading, so a batch's size never changes a result."""
    rounds: list[dict[str, Item]] = []
    latest: dict[str, int] = {}
    for item in items:
        key = item.url or item.guid.strip()
        if key in latest and rounds[latest[key]][key] == item:
            continue
        number = latest[key] = latest.get(key, -1) + 1
        if number == len(rounds):
            rounds.append({})
        rounds[number][key] = item
    return [Reading(entries) for entries in rounds]
