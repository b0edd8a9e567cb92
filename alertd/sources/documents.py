"""Turns the bytes of a feed, a page or a JSON document into items, each with its fingerprints."""

from collections.abc import Mapping

from alertd.base.decoding import decode
from alertd.sources.feeds.feed import Feed
from alertd.sources.feeds.json_feed import load_json
from alertd.sources.feeds.parsing import parse_feed, unpacked, with_fingerprints
from alertd.sources.pages.html_list import read_html_list
from alertd.sources.pages.json_list import read_json_source
from alertd.text.html import parse_page


def parse_document(body: bytes, url: str, content_type: str, type: str, select: Mapping[str, str]) -> Feed:
    """Reads the document as a source's `type` and `select` say. Raises SourceError if it is something else."""
    if type == "feed":
        return parse_feed(body, url, content_type)
    text = decode(unpacked(body), content_type)
    if type == "page":
        return with_fingerprints(read_html_list(parse_page(text), url, select), url)
    return with_fingerprints(read_json_source(load_json(text), select), url)
