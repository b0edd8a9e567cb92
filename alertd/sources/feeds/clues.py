"""Lists the addresses at which a page's feed may be."""

from collections.abc import Iterator
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from alertd.sources.links import clean_link

MAX_TRIED = 8  # This many of each kind of clue are listed.
_FEED_TYPES = ("rss", "atom", "rdf", "feed+json", "application/json", "text/xml", "application/xml")
_USUAL_PLACES = ("feed", "rss", "feed.xml", "rss.xml", "atom.xml", "index.xml", "feed.json")
_FEED_WORDS = ("rss", "atom", "feed")


def feed_clues(page: LexborHTMLParser, url: str) -> list[list[str]]:
    """Returns groups of addresses to try, from the surest kind of clue to single guesses."""
    declared = page.css_first("base[href]")
    base = _absolute(declared, url) if declared else ""

    def links(selector: str) -> Iterator[tuple[str, str]]:
        for node in page.css(selector):
            about = node.attributes.get("type") or node.text()
            yield _absolute(node, base or url), about.lower()

    announced = links("link[href][rel~=alternate i], link[href][rel~=feed i]")
    here = urljoin(url, urlsplit(url).path.rstrip("/") + "/")
    guesses = dict.fromkeys(urljoin(here, start + place) for start in ("", "/") for place in _USUAL_PLACES)
    groups = [
        [link for link, kind in announced if any(name in kind for name in _FEED_TYPES) and "oembed" not in kind],
        [link for link, text in links("a[href]") if any(w in f"{urlsplit(link).path} {text}" for w in _FEED_WORDS)],
        *([guess] for guess in guesses),
    ]
    return [list(dict.fromkeys(filter(None, group)))[:MAX_TRIED] for group in groups]


def _absolute(node: LexborNode, base: str) -> str:
    """Keeps all of the page's address, its login too, since the result is for the config and not for readers."""
    try:
        return clean_link(urljoin(base, (node.attributes["href"] or "").strip()))
    except ValueError:
        return ""
