"""Reads a service's reply: its results, whether there are more, and whether it is an error in disguise."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import jmespath
from jmespath.exceptions import JMESPathError

from alertd.base.decoding import decode
from alertd.base.errors import SourceError
from alertd.base.wording import shorten
from alertd.sources.documents import parse_document
from alertd.sources.feeds.feed import Feed
from alertd.sources.feeds.json_feed import load_json
from alertd.sources.feeds.parsing import opening, unpacked, with_fingerprints
from alertd.sources.pages.json_list import read_json_list

_LONGEST_MESSAGE = 200
_WEB_PAGE = re.compile(r"<(?:!doctype )?html\b", re.IGNORECASE)
_TOTAL = re.compile(rb"<(?:\w+:)?totalResults\b[^>]*>\s*(\d{1,12})")


class Reply(NamedTuple):
    feed: Feed
    total: int | None
    next: str | None  # This is the cursor of the next page.
    warning: str | None


def read_reply(
    body: bytes, url: str, content_type: str, type: str, select: Mapping[str, str], signals: Mapping[str, str]
) -> Reply:
    """Returns the reply, or raises SourceError. `signals` are those of the service's settings."""
    body = unpacked(body)
    start = opening(body)
    if type != "page" and not start.startswith(("{", "[", "<")):
        raise SourceError(f"the service says: {_message(start)}")
    if type != "page" and _WEB_PAGE.match(start):
        raise SourceError("the service sent a web page, not results; it may want a login, or take alertd for a robot")
    feed = None if type == "json" else parse_document(body, url, content_type, type, select)
    document = load_json(decode(body, content_type)) if feed is None else _as_json(feed, body)
    said = {name: _signal(expression, document) for name, expression in signals.items()}
    if not said.get("error") and not (feed.items if feed else _signal(select["item"], document)):
        said["error"] = _signal("error || errors", document)  # Most services put it there.
    if said.get("error"):
        raise SourceError(f"the service says: {_message(said['error'])}")
    feed = feed or with_fingerprints(read_json_list(document, select), url)
    if said.get("incomplete"):
        feed = replace(feed, flaw=f"the results are incomplete: {_message(said['incomplete'])}")
    total = str(said.get("total"))
    return Reply(
        feed,
        int(total) if total.isdecimal() else None,
        str(said["next"]) if said.get("next") else None,
        _message(said["warning"]) if said.get("warning") else None,
    )


def _as_json(feed: Feed, body: bytes) -> dict[str, Any]:
    """Gives the signals a document to look at where the reply is a feed or a page."""
    total = _TOTAL.search(body)
    entries = [{"id": one.guid, "title": one.title, "link": one.url, "text": one.text} for one in feed.items]
    return {"title": feed.title, "total": total and int(total[1]), "items": entries}


def _signal(expression: str, document: Any) -> Any:
    with suppress(JMESPathError, TypeError):  # A function was given a part that this reply lacks.
        return jmespath.search(expression, document)
    return None


def _message(said: Any) -> str:
    parts = said.values() if isinstance(said, dict) else said if isinstance(said, list) else [said]
    return shorten(" ".join("; ".join(map(str, parts)).split()), _LONGEST_MESSAGE)
