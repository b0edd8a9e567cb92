"""From a feed's bytes to its items."""

import gzip
import zlib
from dataclasses import replace
from io import BytesIO

from alertd.base.decoding import decode
from alertd.base.errors import SourceError
from alertd.sources.feeds.aggregators import credited
from alertd.sources.feeds.feed import MAX_FEED_BYTES, Feed
from alertd.sources.feeds.json_feed import read_json_feed
from alertd.sources.fingerprints import marks_of
from alertd.sources.links import clean_link

GZIP_MAGIC = b"\x1f\x8b"


def parse_feed(body: bytes, url: str = "", content_type: str = "") -> Feed:
    """Reads RSS, Atom or JSON Feed, with links relative to `url`. Raises SourceError if it is no feed."""
    body = unpacked(body)
    if opening(body).startswith(("{", "[")):
        feed = read_json_feed(body)
    else:
        from alertd.sources.feeds.xml_feed import read_xml_feed

        feed = read_xml_feed(body, content_type)
    return with_fingerprints(feed, url)


def with_fingerprints(feed: Feed, url: str) -> Feed:
    """Cleans the items' links, drops the empty items, and takes the fingerprints of the rest."""
    items, marks = [], []
    for item in feed.items:
        link = clean_link(item.url, url or feed.home)
        if item.title or item.text or link:
            items.append(item if link == item.url else replace(item, url=link))
            # A relative link is known as it is written, so that it is the same on a mirror.
            marks.append(marks_of(items[-1] if "//" in item.url else item))
            if item.publisher:
                items[-1] = credited(items[-1], feed.home or url)
    title = "" if "://" in feed.title else feed.title  # its own address, which may hold a token
    return replace(feed, title=title, items=items, marks=marks)


def opening(body: bytes, size: int = 4096) -> str:
    """A document's first characters, to tell its format by."""
    return decode(body[:size]).lstrip()


def unpacked(body: bytes) -> bytes:
    """Returns the document within a gzip file, or the body itself. Raises SourceError if it is empty or too large."""
    try:
        if body.startswith(GZIP_MAGIC):
            body = gzip.GzipFile(fileobj=BytesIO(body)).read(MAX_FEED_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise SourceError("the document is a damaged gzip file") from None
    if len(body) > MAX_FEED_BYTES:
        raise SourceError(f"the document is larger than the limit of {MAX_FEED_BYTES >> 20} MB")
    if not body.strip():
        raise SourceError("got an empty body")
    return body
