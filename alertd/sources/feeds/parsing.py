"""Turns a feed's bytes into items."""

import gzip
import zlib
from dataclasses import replace
from io import BytesIO

from alertd.base.decoding import decode
from alertd.base.errors import SourceError
from alertd.domain.item import Item
from alertd.sources.feeds.aggregators import credited
from alertd.sources.feeds.boilerplate import without_boilerplate
from alertd.sources.feeds.feed import MAX_FEED_BYTES, Feed
from alertd.sources.feeds.json_feed import read_json_feed
from alertd.sources.feeds.papers import paper_at, version_of, without_announcement
from alertd.sources.feeds.prose import unescaped_again
from alertd.sources.fingerprints import Fingerprints, fingerprints_of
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
    feed = with_fingerprints(feed, url)
    return replace(feed, items=without_boilerplate(feed.items, feed.title))


def with_fingerprints(feed: Feed, url: str) -> Feed:
    """Cleans the items and takes their fingerprints. It drops empty items, and all but a paper's latest version.

    Fingerprints are taken of the text as it was sent, so that a better cleaning never makes a stored item look edited.
    """
    entries: dict[int | str, tuple[Item, Fingerprints]] = {}
    for at, written in enumerate(feed.items):
        link = clean_link(written.url, url or feed.home)
        item, paper = written if link == written.url else replace(written, url=link), paper_at(link)
        outdated = paper in entries and _version(entries[paper][0]) >= _version(item)
        if (item.title or item.text or link) and not outdated:
            # A relative link is known as it is written, so that it is the same on a mirror.
            fingerprints = fingerprints_of(item if "//" in written.url else written, at in feed.revised, paper)
            entries[paper or at] = _cleaned(item, feed.home or url), fingerprints
    title = "" if "://" in feed.title else feed.title  # its own address, which may hold a token
    return replace(
        feed, title=title, items=[one for one, _ in entries.values()], fingerprints=[one for _, one in entries.values()]
    )


def _cleaned(item: Item, home: str) -> Item:
    title, text = unescaped_again(item.title), without_announcement(item.text)
    if (title, text) != (item.title, item.text):
        item = replace(item, title=title, text=text)
    return credited(item, home) if item.publisher else item


def _version(item: Item) -> int:
    return version_of(item.url, item.guid)


def opening(body: bytes, size: int = 4096) -> str:
    """Returns a document's first characters, to tell its format by."""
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
