"""The jobs. Each takes JSON and gives JSON, touches no database, and may safely run twice."""

import time
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from typing import Any

from alertd.base.errors import AlertdError, SourceError
from alertd.domain.item import Item
from alertd.sources.fingerprints import Fingerprints

Json = dict[str, Any]

MAX_PAGE_BYTES = 8 << 20


def fetch(request: Json, cursor: Json) -> Json:
    """A feed's body, unless it is the one that the cursor knows."""
    from alertd.sources.http import caching, client

    now = time.time()
    conditions = caching.conditions(cursor, now)
    response = client.get(client.Request(**request, headers={"Accept": caching.ACCEPT, **conditions}))
    headers = response.headers
    if not (response.ok or (response.status == 304 and conditions)):
        wait = caching.retry_after(headers, now)
        return asdict(
            caching.Fetched(
                cursor, url=response.url, status=response.status, refusal=response.refusal, retry_after=wait
            )
        )
    following = caching.next_cursor(cursor, response, now)
    body = None if following.get("digest") == cursor.get("digest") else pack_bytes(response.body)
    return asdict(
        caching.Fetched(following, body, response.url, headers.get("content-type", ""), caching.max_age(headers))
    )


def parse(body: str, url: str, content_type: str) -> Json:
    """A feed's items, each with its marks."""
    from alertd.sources.feeds.parsing import parse_feed

    feed = parse_feed(b64decode(body), url, content_type)
    entries = [(_pack_item(item), marks) for item, marks in zip(feed.items, feed.marks, strict=True)]
    return {"title": feed.title, "entries": entries, "ttl": feed.ttl, "flaw": feed.flaw}


def download(request: Json) -> Json:
    """The page behind an item, or why the server withheld it."""
    from alertd.sources.http import caching, client

    response = client.get(client.Request(**request, headers={"Accept": "text/html, application/xhtml+xml"}))
    if not response.ok:
        wait = caching.retry_after(response.headers, time.time())
        return {"refusal": response.refusal, "retry_after": wait}
    content_type = response.headers.get("content-type", "text/html")
    if "html" not in content_type.lower():
        return {"refusal": "the link does not lead to a web page", "retry_after": 0}
    return {"body": pack_bytes(response.body), "content_type": content_type}


def extract(body: str, content_type: str) -> Json:
    try:
        from alertd.sources.pages.article import article_text
    except ImportError:
        raise SourceError("full_text needs alertd's `fulltext` extra") from None
    return {"text": article_text(b64decode(body), content_type)}


def embed(model: str, texts: list[str]) -> Json:
    """The texts' sentence vectors, one after another, as little-endian 16-bit floats."""
    from alertd.jobs import embedding

    return {"vectors": pack_bytes(embedding.embed(model, texts).astype("<f2").tobytes())}


JOBS: dict[str, Callable[..., Json]] = {job.__name__: job for job in (fetch, parse, download, extract, embed)}


def perform(name: str, arguments: Json) -> Json:
    """A job's result or its error, ready to travel. `result_of` opens it."""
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
    """Its kind and place. Its message is left out, as it may quote an address with a token."""
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    place = "/".join(frame.filename.split("/")[-2:])
    return f"an internal error, which is worth reporting: {type(error).__name__} at {place}:{frame.lineno}"


def pack_bytes(body: bytes) -> str:
    return b64encode(body).decode()


def _pack_item(item: Item) -> list[Any]:
    published = item.published and item.published.isoformat()
    return [item.url, item.title, item.text, item.author, item.tags, published, item.language, item.guid]


def unpack_entries(feed: Json) -> dict[Fingerprints, Item]:
    """From the result of `parse`. An entry that the feed lists twice is one."""
    return {Fingerprints(*marks): _unpack_item(item) for item, marks in feed["entries"]}


def _unpack_item(fields: list[Any]) -> Item:
    url, title, text, author, tags, published, language, guid = fields
    return Item(
        url, title, text, author, tuple(tags), published and datetime.fromisoformat(published), language, "", guid
    )
