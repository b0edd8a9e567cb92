"""Finds the feeds that belong to a page."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborNode

from alertd.base.decoding import decode
from alertd.base.errors import SourceError
from alertd.sources.feeds.feed import ACCEPT, MAX_FEED_BYTES
from alertd.sources.feeds.parsing import parse_feed
from alertd.sources.http import client
from alertd.sources.links import clean_link
from alertd.text.html import parse_html

MAX_TRIED = 8  # of each kind of clue
_SECONDS = 15
_FEED_TYPES = ("rss", "atom", "rdf", "feed+json", "application/json", "text/xml", "application/xml")
_USUAL_PLACES = ("feed", "rss", "feed.xml", "rss.xml", "atom.xml", "index.xml", "feed.json")
_FEED_WORDS = ("rss", "atom", "feed")


@dataclass(frozen=True, slots=True)
class FoundFeed:
    url: str
    title: str


def discover(url: str) -> list[FoundFeed]:
    """The feed at this address, or else those that its page leads to, the main one first. Each has been read.

    Raises SourceError if there is none.
    """
    page = _get(url, url)
    if found := _as_feed(url, page):
        return [found]
    for candidates in _clues(page):
        if feeds := list(_confirmed(candidates, url)):
            return sorted(feeds, key=lambda feed: "comments" in f"{feed.url} {feed.title}".lower())
    raise SourceError(f"found no feed on or near that page of {urlsplit(url).hostname}; give the feed's own address")


def _clues(page: client.Response) -> Iterator[list[str]]:
    """Addresses to try, from the surest kind of clue to guesses."""
    tree = parse_html(decode(page.body, page.headers.get("content-type", "")))
    declared = tree.css_first("base[href]")
    base = _absolute(declared, page.url) if declared else ""

    def links(selector: str) -> Iterator[tuple[str, str]]:
        for node in tree.css(selector):
            about = node.attributes.get("type") or node.text()
            yield _absolute(node, base or page.url), about.lower()

    announced = links("link[href][rel~=alternate i], link[href][rel~=feed i]")
    yield [link for link, kind in announced if any(name in kind for name in _FEED_TYPES) and "oembed" not in kind]
    yield [link for link, text in links("a[href]") if any(w in f"{urlsplit(link).path} {text}" for w in _FEED_WORDS)]
    here = urljoin(page.url, urlsplit(page.url).path.rstrip("/") + "/")
    for guess in dict.fromkeys(urljoin(here, start + place) for start in ("", "/") for place in _USUAL_PLACES):
        yield [guess]


def _absolute(node: LexborNode, base: str) -> str:
    """With all of the page's address, its login too: this is for the config, not for readers."""
    try:
        return clean_link(urljoin(base, (node.attributes["href"] or "").strip()))
    except ValueError:
        return ""


def _confirmed(candidates: Iterable[str], home: str) -> Iterator[FoundFeed]:
    for url in list(dict.fromkeys(filter(None, candidates)))[:MAX_TRIED]:
        try:
            if found := _as_feed(url, _get(url, home)):
                yield found
        except SourceError:
            continue


def _get(url: str, home: str) -> client.Response:
    response = client.get(
        client.Request(url, MAX_FEED_BYTES, home, {"Accept": f"{ACCEPT}, text/html"}, seconds=_SECONDS)
    )
    if not response.ok:
        raise SourceError(response.refusal)
    return response


def _as_feed(url: str, response: client.Response) -> FoundFeed | None:
    try:
        return FoundFeed(url, parse_feed(response.body, response.url, response.headers.get("content-type", "")).title)
    except SourceError:
        return None
