"""Reads JSON Feed 1 and 1.1. A field of the wrong type is passed over, so that it costs no item."""

import json
import re
from typing import Any

from alertd.base.decoding import decode
from alertd.base.errors import SourceError
from alertd.domain.item import Item
from alertd.sources.dates import read_date
from alertd.sources.feeds.feed import MAX_ENTRIES, TOO_MANY_ENTRIES, Feed
from alertd.sources.feeds.prose import plain_text
from alertd.sources.links import clean_link
from alertd.text.html import visible_text

Fields = dict[str, Any]

# Some servers, GDELT's among them, leave a backslash in a text unescaped. It would cost the whole document.
_BACKSLASH = re.compile(r"""(\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))|\\(')?""")


def load_json(text: str) -> Any:
    """Returns the value of a JSON document, or raises SourceError."""
    if text.lstrip().startswith("<"):
        raise SourceError("got a web page or XML, not JSON; it may be a login page")
    try:
        try:
            return json.loads(text, strict=False)
        except json.JSONDecodeError as error:
            if "escape" not in error.msg:
                raise
            return json.loads(_BACKSLASH.sub(lambda found: found[1] or found[2] or "\\\\", text), strict=False)
    except json.JSONDecodeError as error:
        raise SourceError(f"the JSON is malformed or cut off at line {error.lineno}, column {error.colno}") from None
    except (ValueError, RecursionError):
        raise SourceError("the JSON is nested too deeply or has too long a number") from None


def read_json_feed(body: bytes) -> Feed:
    feed = load_json(decode(body))
    if not isinstance(feed, dict) or not isinstance(feed.get("items"), list):
        raise SourceError('got JSON that is not a JSON Feed: it has no list of "items"; try type = "json"')
    if len(feed["items"]) > MAX_ENTRIES:
        raise SourceError(TOO_MANY_ENTRIES)
    entries = _objects(feed["items"])
    items = [_item(entry, feed) for entry in entries]
    dates = [(_text(entry, "date_published"), _text(entry, "date_modified")) for entry in entries]
    revised = frozenset(at for at, (published, modified) in enumerate(dates) if "" != published != modified != "")
    return Feed(_text(feed, "title"), items, _text(feed, "feed_url", "home_page_url"), revised=revised)


def _item(entry: Fields, feed: Fields) -> Item:
    guid = str(entry["id"]) if isinstance(entry.get("id"), str | int | float) else ""
    text = visible_text(_text(entry, "content_html")) or plain_text(_text(entry, "content_text"))
    summary, tags = plain_text(_text(entry, "summary")), entry.get("tags")
    return Item(
        url=_text(entry, "url", "external_url") or clean_link(guid),
        title=" ".join(_text(entry, "title").split()),
        text=text if summary in text else f"{summary}\n{text}".strip(),
        author=_authors(entry) or _authors(feed),
        tags=tuple(tag for tag in tags if isinstance(tag, str)) if isinstance(tags, list) else (),
        published=read_date(_text(entry, "date_published")) or read_date(_text(entry, "date_modified")),
        language=_text(entry, "language") or _text(feed, "language"),
        guid=guid,
    )


def _authors(fields: Fields) -> str:
    authors = _objects(fields.get("authors")) or _objects([fields.get("author")])
    return ", ".join(filter(None, (_text(author, "name") for author in authors[:100])))


def _objects(value: Any) -> list[Fields]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _text(fields: Fields, *names: str) -> str:
    text = next((value for name in names if isinstance(value := fields.get(name), str) and value), "")
    return text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair
