"""From a feed's bytes to its items."""

import gzip
import zlib
from dataclasses import replace
from io import BytesIO

from alertd.base.decoding import decode
from alertd.base.errors import SourceError
from alertd.sources.feeds.feed import MAX_FEED_BYTES, Feed
from alertd.sources.feeds.json_feed import read_json_feed
from alertd.sources.fingerprints import marks_of
from alertd.sources.links import clean_link

GZIP_MAGIC = b"\x1f\x8b"


def parse_feed(body: bytes, url: str = "", content_type: str = "") -> Feed:
    """`url` is where it came from, for relative links. Raises SourceError if it is no feed."""
    if body.startswith(GZIP_MAGIC):
        body = _unpacked(body)
    if len(body) > MAX_FEED_BYTES:
        raise SourceError(f"the feed is larger than the limit of {MAX_FEED_BYTES >> 20} MB")
    if not body.strip():
        raise SourceError("got an empty body, not a feed")
    if opening(body).startswith(("{", "[")):
        feed = read_json_feed(body)
    else:
        from alertd.sources.feeds.xml_feed import read_xml_feed

        feed = read_xml_feed(body, content_type)
    items, marks = [], []
    for item in feed.items:
        link = clean_link(item.url, url or feed.home)
        if item.title or item.text or link:
            items.append(item if link == item.url else replace(item, url=link))
            # A relative link is known as it is written, so that it is the same on a mirror.
            marks.append(marks_of(items[-1] if "//" in item.url else item))
    title = "" if "://" in feed.title else feed.title  # its own address, which may hold a token
    return replace(feed, title=title, items=items, marks=marks)


def opening(body: bytes, size: int = 4096) -> str:
    """A document's first characters, to tell its format by."""
    return decode(body[:size]).lstrip()


def _unpacked(body: bytes) -> bytes:
    try:
        return gzip.GzipFile(fileobj=BytesIO(body)).read(MAX_FEED_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise SourceError("the feed is a damaged gzip file") from None
