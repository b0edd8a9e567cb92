"""Extracts the article from a page, without the menus around it. It needs the `fulltext` extra."""

from trafilatura import extract

from alertd.base.decoding import decode
from alertd.sources.feeds.prose import plain_text
from alertd.text.attributes import trimmed_html


def article_text(body: bytes, content_type: str) -> str:
    return plain_text(extract(trimmed_html(decode(body, content_type)), include_comments=False) or "")
