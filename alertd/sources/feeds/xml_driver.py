"""Runs feedparser on repaired XML. No other file may use its private classes, which are used here for speed."""

from io import BytesIO
from typing import Any, NamedTuple
from xml.sax import SAXException
from xml.sax.expatreader import ExpatParser

import feedparser
from feedparser.api import StrictFeedParser

from alertd.sources.feeds.feed import MAX_TAGS

Fields = dict[str, Any]

# The many ways in which feedparser trips on broken markup.
_TRIPS = (SAXException, AssertionError, AttributeError, LookupError, TypeError, ValueError)


class Parsed(NamedTuple):
    version: str
    head: Fields
    entries: list[Fields]


def parse_well_formed(text: str) -> Parsed | None:
    """Returns what `feedparser.parse` would for a sound document, in two thirds of the time."""
    handler, reader = _Handler(), _Buffering(namespaceHandling=True)
    reader.setContentHandler(handler)
    try:
        reader.parse(BytesIO(text.encode()))
    except _TRIPS:
        return None
    return Parsed(handler.version, dict(handler.feeddata), [dict(entry) for entry in handler.entries])


def parse_anyhow(text: str) -> Parsed:
    """Falls back on feedparser's lenient reading, and returns no entries if even that fails."""
    if parsed := parse_well_formed(text):
        return parsed
    try:
        loose = feedparser.parse(BytesIO(text.encode()), sanitize_html=False, resolve_relative_uris=False)
    except _TRIPS:
        return Parsed("", {}, [])
    return Parsed(loose.get("version", ""), dict(loose.feed), [dict(entry) for entry in loose.entries])


class _Buffering(ExpatParser):
    """Collects text, since expat would otherwise call back for every line and every `&lt;` of a text."""

    def reset(self) -> None:
        super().reset()
        self._parser.buffer_text = True  # type: ignore[attr-defined]


class _Details(Fields):
    """Replaces feedparser's slow dictionary for a text's type, which it looks up and copies at every step."""

    def __deepcopy__(self, _: object) -> Fields:
        return dict(self)


class _Handler(StrictFeedParser):
    sanitize_html = resolve_relative_uris = False  # only the visible text is kept

    def __init__(self) -> None:
        super().__init__("", None, "utf-8")  # no base address, which it would write into GUIDs
        self.contentparams = _Details()

    def push_content(self, *arguments: Any) -> None:
        super().push_content(*arguments)
        self.contentparams = _Details(self.contentparams)

    def _add_tag(self, *arguments: Any) -> None:
        if len(self._get_context().get("tags", ())) < MAX_TAGS:  # it compares each with all before it
            super()._add_tag(*arguments)

    def resolve_uri(self, uri: str) -> str:
        return str(super().resolve_uri(uri)) if self.baseuri else uri
