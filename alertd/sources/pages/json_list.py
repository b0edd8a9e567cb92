"""Reads the items of any JSON document, given JMESPath selectors."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

from alertd.base.errors import SourceError
from alertd.base.wording import counted
from alertd.config.json_functions import Functions
from alertd.domain.item import Item
from alertd.sources.dates import read_date
from alertd.sources.feeds.feed import MAX_ENTRIES, MAX_TAGS, TOO_MANY_ENTRIES, Feed
from alertd.sources.feeds.prose import field_text, guessed_title, opening_words

_MILLISECONDS_FROM = 1e11  # As seconds, this would be the year 5138.
_SECONDS_FROM = 1e8  # A smaller number is a year, or a date such as 20260304.
_ENOUGH_TO_TELL = 5  # Fewer entries may all just happen to lack a part.


def read_json_source(document: Any, select: Mapping[str, str]) -> Feed:
    """Reads a JSON source, and names a selector that finds nothing in any item.

    Only a search's results may all lack a text.
    """
    feed = read_json_list(document, select)
    present = {"link": any(item.url for item in feed.items), "text": any(item.text for item in feed.items)}
    idle = next((name for name in present if name in select and not present[name]), None)
    if feed.flaw or not idle or len(feed.items) < _ENOUGH_TO_TELL:
        return feed
    return replace(feed, flaw=f"select.{idle} ({select[idle]}) finds nothing in any item; the format may have changed")


def read_json_list(document: Any, select: Mapping[str, str]) -> Feed:
    """Returns the items that have an id or a link, and names the lack of the others as a flaw."""
    found = json_items(document, select)
    items = [item for item in found if item.guid or item.url]
    if lost := len(found) - len(items):
        return Feed(
            "", items, flaw=f"select finds neither an id nor a link in {lost:,} of {counted(len(found), 'item')}"
        )
    if items and not any(item.title or item.text for item in items):
        return Feed("", [], flaw="select finds neither a title nor a text in any item; the format may have changed")
    return Feed("", items)


def json_items(document: Any, select: Mapping[str, str]) -> list[Item]:
    """Returns an item for each entry, with its link as it is written. An empty list is no failure, but no list is."""
    interpreter = _Interpreter(jmespath.Options(custom_functions=Functions()))
    parts = {name: jmespath.compile(selector).parsed for name, selector in select.items()}
    try:
        entries = interpreter.visit(parts.pop("item"), document)
    except JMESPathError:  # Its message would quote the document.
        raise SourceError("select.item gives one of its functions a value of the wrong type") from None
    if not isinstance(entries, list | dict):
        raise SourceError(f"select.item ({select['item']}) finds no list of items; the format may have changed")
    entries = [entries] if isinstance(entries, dict) else entries
    if len(entries) > MAX_ENTRIES:
        raise SourceError(TOO_MANY_ENTRIES)
    items = []
    for entry in entries:
        values = {} if "title" in parts or "text" in parts else {"text": entry}
        for name, selector in parts.items():
            with suppress(JMESPathError):  # A function was given a part that this entry lacks.
                values[name] = interpreter.visit(selector, entry)
        items.append(_item(values))
    return items


def _item(values: Mapping[str, Any]) -> Item:
    def texts(name: str) -> list[str]:
        return list(_texts(values.get(name)))

    text = "\n".join(filter(None, map(field_text, texts("text"))))
    return Item(
        url=next(iter(texts("link")), ""),
        title=guessed_title(" ".join(texts("title"))) or opening_words(text),
        text=text,
        author=guessed_title(", ".join(texts("author"))),
        tags=tuple(map(guessed_title, texts("tags")[:MAX_TAGS])),
        published=next(filter(None, map(_date, texts("date"))), None),
        language=next(iter(texts("language")), ""),
        guid=" ".join(texts("id")),
    )


def _texts(value: Any) -> Iterator[str]:
    """Yields the strings and numbers in a value, in their order."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, list | dict):
            pending += reversed(value.values() if isinstance(value, dict) else value)
        elif value is not None and not isinstance(value, bool) and (text := str(value).strip()):
            yield text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair.


def _date(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):
        if (number := float(text)) >= _SECONDS_FROM:
            return datetime.fromtimestamp(number / 1000 if number >= _MILLISECONDS_FROM else number, UTC)
    return read_date(text)


class _Interpreter(TreeInterpreter):
    def visit_comparator(self, node: Any, value: Any) -> Any:
        """Lets one entry with "n/a" for a number fail its filter, as JMESPath specifies, rather than the whole list."""
        with suppress(TypeError):
            return super().visit_comparator(node, value)
        return None
