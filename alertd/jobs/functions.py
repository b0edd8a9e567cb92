"""Defines the jobs. Each takes JSON and gives JSON, touches no database, and may safely run twice."""

import time
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import fields
from datetime import datetime
from operator import attrgetter
from typing import Any

from alertd.base.errors import AlertdError, SourceError
from alertd.domain.item import Item
from alertd.sources.feeds.feed import Feed
from alertd.sources.fingerprints import Fingerprints

Json = dict[str, Any]

_ITEM_FIELDS = [field.name for field in fields(Item)]
_item_values = attrgetter(*_ITEM_FIELDS)
_TAGS, _PUBLISHED = map(_ITEM_FIELDS.index, ("tags", "published"))


def fetch(request: Json, cursor: Json) -> Json:
    """Returns a document, without its body if the cursor knows it, or else why the server withheld it."""
    from alertd.sources.http import caching, client

    now = time.time()
    conditions = caching.conditions(cursor, now)
    response = client.get(client.Request(**request | {"headers": request["headers"] | conditions}))
    headers = response.headers
    if not (response.ok or (response.status == 304 and conditions)):
        wait = caching.retry_after(headers, now)
        return {"refusal": response.refusal, "status": response.status, "url": response.url, "retry_after": wait}
    validators = caching.next_cursor(cursor, response, now)
    changed = validators.get("digest") != cursor.get("digest")
    return {
        "packed": pack_bytes(response.body) if changed else "",
        "url": response.url,
        "content_type": headers.get("content-type", ""),
        "validators": validators,
        "changed": changed,
        "fresh_for": caching.fresh_for(headers),
    }


def parse(body: str, url: str, content_type: str, type: str = "feed", select: Json | None = None) -> Json:
    """Returns a document's items, each with its fingerprints."""
    from alertd.sources.documents import parse_document

    feed = parse_document(b64decode(body), url, content_type, type, select or {})
    entries = _pack_entries(feed)
    return {"title": feed.title, "entries": entries, "ttl": feed.ttl, "flaw": feed.flaw}


def parse_reply(body: str, url: str, content_type: str, type: str, select: Json, signals: Json) -> Json:
    """Returns a search service's results, and what its reply says about itself."""
    from alertd.sources.services.replies import read_reply

    feed, total, following, warning = read_reply(b64decode(body), url, content_type, type, select, signals)
    entries = _pack_entries(feed)
    return {"entries": entries, "flaw": feed.flaw, "total": total, "next": following, "warning": warning}


def parse_mail(mails: list[str], split: bool) -> Json:
    """Returns the items of each mail."""
    from alertd.sources.mail.message import read_mail

    return {"items": [list(map(_pack_item, read_mail(b64decode(raw), split=split))) for raw in mails]}


def extract(body: str, content_type: str) -> Json:
    try:
        from alertd.sources.pages.article import article_text
    except ImportError:
        raise SourceError("full_text needs alertd's `fulltext` extra") from None
    return {"text": article_text(b64decode(body), content_type)}


def summarise(body: str, content_type: str) -> Json:
    """Returns a page's title, its text and the addresses that it says it has."""
    from alertd.sources.pages.summary import summarise_page

    return dict(zip(("title", "text", "addresses"), summarise_page(b64decode(body), content_type), strict=True))


def survey(body: str, url: str, content_type: str) -> Json:
    """Returns the addresses at which a page's feed may be, and selectors for the page's own list of links."""
    from alertd.base.decoding import decode
    from alertd.sources.feeds.clues import feed_clues
    from alertd.sources.pages.proposal import propose_select
    from alertd.text.html import parse_page

    page = parse_page(decode(b64decode(body), content_type))
    return {"feeds": feed_clues(page, url), "select": propose_select(page, url)}


def embed(model: str, texts: list[str]) -> Json:
    """Returns the texts' sentence vectors, one after another, as little-endian 16-bit floats."""
    from alertd.jobs import embedding

    return {"vectors": pack_bytes(embedding.embed(model, texts).astype("<f2").tobytes())}


JOBS: dict[str, Callable[..., Json]] = {
    job.__name__: job for job in (fetch, parse, parse_reply, parse_mail, extract, summarise, survey, embed)
}


def perform(name: str, arguments: Json) -> Json:
    """Runs a job, and returns its result or its error as JSON, which `result_of` opens."""
    try:
        return {"result": JOBS[name](**arguments)}
    except AlertdError as error:
        return {"error": str(error)}
    except MemoryError:
        return {"error": f"the {name} job needs more memory than it may use"}
    except Exception as error:
        return {"error": describe_bug(error)}


def result_of(answer: Json) -> Json:
    if "error" in answer:
        raise SourceError(answer["error"])
    result: Json = answer["result"]
    return result


def describe_bug(error: Exception) -> str:
    """Names an error's kind and place. Its message is left out, as it may quote an address with a token."""
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    place = "/".join(frame.filename.split("/")[-2:])
    return f"an internal error, which is worth reporting: {type(error).__name__} at {place}:{frame.lineno}"


def pack_bytes(body: bytes) -> str:
    return b64encode(body).decode()


def _pack_item(item: Item) -> list[Any]:
    values = list(_item_values(item))
    values[_PUBLISHED] = item.published and item.published.isoformat()
    return values


def _pack_entries(feed: Feed) -> list[tuple[list[Any], Fingerprints]]:
    return list(zip(map(_pack_item, feed.items), feed.fingerprints, strict=True))


def unpack_entries(feed: Json) -> dict[Fingerprints, Item]:
    """Reads the result of `parse`. An entry that the feed lists twice is one."""
    return {Fingerprints(*fingerprints): unpack_item(item) for item, fingerprints in feed["entries"]}


def unpack_item(values: list[Any]) -> Item:
    values[_TAGS] = tuple(values[_TAGS])
    values[_PUBLISHED] = values[_PUBLISHED] and datetime.fromisoformat(values[_PUBLISHED])
    return Item(*values)
