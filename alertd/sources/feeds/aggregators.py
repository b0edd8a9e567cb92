"""Gives an item that an aggregator passes on back to its publisher."""

from dataclasses import replace
from urllib.parse import urlsplit

from alertd.domain.item import Item
from alertd.sources.links import clean_link

_DASHES = "-–—|"


def credited(item: Item, feed_home: str) -> Item:
    """Takes the outlet's name out of the title and text, and keeps `publisher` only where the link hides it.

    It is given an item whose `publisher` is the address in its `<source>`, and whose author names the outlet.
    """
    endings = (f" {dash} {item.author}" for dash in _DASHES)
    title = next((item.title.removesuffix(end) for end in endings if item.title.endswith(end)), item.title)
    repeats_title = item.text.split() == [*title.split(), *item.author.split()]
    source = urlsplit(clean_link(item.publisher))
    # A source that is another feed, such as FeedBurner's, says less about the publisher than a direct link does.
    is_publisher = title != item.title or source.path in ("", "/") or _host(item.url) == _host(feed_home)
    is_hidden = source.hostname and not f".{_host(item.url)}".endswith(f".{_host(source.geturl())}")
    publisher = f"{source.scheme}://{source.hostname}" if is_publisher and is_hidden else ""
    return replace(item, title=title, text="" if repeats_title else item.text, publisher=publisher)


def _host(url: str) -> str:
    return (urlsplit(clean_link(url)).hostname or "").removeprefix("www.")
