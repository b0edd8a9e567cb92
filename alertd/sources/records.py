"""Reads items that are written as JSON objects, one a line."""

import json
from datetime import UTC, datetime
from typing import Any

from alertd.base.errors import UsageError
from alertd.domain.item import Item
from alertd.sources.dates import read_date

_LATEST_SECONDS = 10**11  # a larger count since 1970 is in milliseconds


def read_record(record: Any) -> Item:
    if not isinstance(record, dict):
        raise UsageError("expected a JSON object with title, text, and url or id")
    fields = {name.strip().lower(): value for name, value in record.items() if value is not None}
    item = Item(
        url=_text(fields, "url", "link"),
        title=_text(fields, "title"),
        text=_text(fields, "text"),
        author=_text(fields, "author"),
        tags=_tags(fields.get("tags", ())),
        published=_date(fields.get("published", fields.get("date"))),
        language=_text(fields, "language", "lang"),
        guid=_text(fields, "id", "guid"),
    )
    if not (item.url.strip() or item.guid.strip()):
        raise UsageError("the item has neither a url nor an id")
    if not fields.keys() & {"title", "text"}:
        raise UsageError(f"the item has neither a title nor a text; its fields are {', '.join(list(record)[:10])}")
    return item


def _text(fields: dict[str, Any], *names: str) -> str:
    name = next((name for name in names if fields.get(name, "") != ""), names[0])
    value = fields.get(name, "")
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise UsageError(f"{name} must be a string, not {json.dumps(value)[:40]}")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _tags(value: Any) -> tuple[str, ...]:
    tags = value.split(",") if isinstance(value, str) else value
    if not isinstance(tags, list | tuple) or not all(isinstance(tag, str | int) for tag in tags):
        raise UsageError("tags must be a list of strings")
    return tuple(map(str, tags))


def _date(value: Any) -> datetime | None:
    """Reads a date, or returns None. That costs the item nothing, as it is new because it has not been seen."""
    if isinstance(value, int | float) and 0 < value < 1000 * _LATEST_SECONDS:
        return datetime.fromtimestamp(value if value < _LATEST_SECONDS else value / 1000, UTC)
    return read_date(value) if isinstance(value, str) else None
