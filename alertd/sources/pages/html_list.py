"""Reads the items of a web page, given CSS selectors."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from selectolax.lexbor import LexborHTMLParser, LexborNode

from alertd.base.errors import SourceError
from alertd.domain.item import Item
from alertd.sources.dates import read_date
from alertd.sources.feeds.feed import MAX_ENTRIES, MAX_TAGS, TOO_MANY_ENTRIES, Feed
from alertd.sources.feeds.prose import opening_words
from alertd.sources.links import page_link
from alertd.text.html import text_of

HEADINGS = "h1, h2, h3, h4, h5, h6"
_NEEDED = ("id", "title", "link", "text")  # If one of these selectors finds nothing at all, the page has changed.


def read_html_list(page: LexborHTMLParser, url: str, select: Mapping[str, str]) -> Feed:
    """Returns an item for each element that `item` selects. Raises SourceError if there is none."""
    separate_labels(page)
    nodes = list({node.mem_id: node for node in page.css(select["item"])}.values())  # "a, b" can find one twice.
    nodes = [node for node in nodes if node.tag != "tr" or node.css_first("td")]  # A table's heading is no item.
    if len(nodes) > MAX_ENTRIES:
        raise SourceError(TOO_MANY_ENTRIES)
    base = page.css_first("base[href]")
    reader = _Reader(select, (base and page_link(base.attributes["href"] or "", url)) or url, _language(page))
    items = [item for item in map(reader.item, nodes) if item.title or item.url]
    if not items:
        causes = "the page may have changed, may ask for a login, or may be built by scripts"
        raise SourceError(f"the selector {select['item']!r} finds no items; {causes}")
    idle = [name for name in _NEEDED if name in select and not any(node.css_first(select[name]) for node in nodes)]
    flaw = (
        f"select.{idle[0]} ({select[idle[0]]}) finds nothing in any item; the page may have changed" if idle else None
    )
    return Feed(_line(page.css_first("title"), raw=True), items, flaw=flaw)


def separate_labels(page: LexborHTMLParser) -> None:
    """Puts a blank between a date, a category and a headline that only the page's styles keep apart."""
    for label in page.css(":is(a, time, span[class]) + :is(a, time, span, strong, b)"):
        if label.prev and label.prev.is_element_node:
            label.insert_before(" ")


class _Reader:
    def __init__(self, select: Mapping[str, str], url: str, language: str) -> None:
        self._select, self._url, self._language = select, url, language

    def item(self, node: LexborNode) -> Item:
        title = next(iter(self._find(node, "title")), None)
        places = [*self._find(node, "link"), *filter(None, [title]), node]
        links = next(filter(None, (list(self._links(place)) for place in places)), [])
        link = links[0][0] if links else ""
        text = "\n".join(filter(None, map(text_of, self._find(node, "text") or [node])))
        # A picture often comes first, with the same link as the headline.
        labels = (_line(anchor.css_first(HEADINGS) or anchor) for target, anchor in links if target == link)
        return Item(
            url=link,
            title=_line(title)
            or next(filter(None, labels), "")
            or _line(node.css_first(HEADINGS))
            or opening_words(text),
            text=text,
            author=", ".join(self._lines(node, "author")),
            tags=tuple(self._lines(node, "tags")[:MAX_TAGS]),
            published=next(filter(None, map(_date, node.css(self._select.get("date", "time")))), None),
            language=next(iter(self._lines(node, "language")), self._language),
            guid=" ".join(self._lines(node, "id")),
        )

    def _find(self, node: LexborNode, name: str) -> list[LexborNode]:
        return node.css(self._select[name]) if name in self._select else []

    def _lines(self, node: LexborNode, name: str) -> list[str]:
        return list(filter(None, map(_line, self._find(node, name))))

    def _links(self, node: LexborNode) -> Iterator[tuple[str, LexborNode]]:
        """Yields the links to web pages within an element, or else the link that the element lies in."""
        anchors = node.css("a[href]")
        outer = node.parent
        while not anchors and outer is not None:
            if outer.tag == "a" and (link := page_link(outer.attributes.get("href") or "", self._url)):
                yield link, node
                return
            outer = outer.parent
        for anchor in anchors:
            if link := page_link(anchor.attributes["href"] or "", self._url):
                yield link, anchor


def _line(node: LexborNode | None, raw: bool = False) -> str:
    return " ".join((node.text() if raw else text_of(node)).split()) if node else ""


def _date(node: LexborNode) -> datetime | None:
    written = (*(node.attributes.get(name) for name in ("datetime", "content", "title")), _line(node))
    return next(filter(None, (read_date(text) for text in written if text)), None)


def _language(page: LexborHTMLParser) -> str:
    return (page.root and page.root.attributes.get("lang")) or ""
