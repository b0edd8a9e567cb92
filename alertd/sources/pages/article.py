"""The article on a page, without the menus around it. Needs the `fulltext` extra."""

from contextlib import suppress
from email.message import Message

from trafilatura import extract

from alertd.sources.feeds.prose import plain_text


def article_text(body: bytes, content_type: str) -> str:
    header = Message()
    header["Content-Type"] = content_type
    page: bytes | str = body
    if charset := header.get_content_charset():
        with suppress(LookupError):
            page = body.decode(charset, "replace")
    return plain_text(extract(page, include_comments=False) or "")
