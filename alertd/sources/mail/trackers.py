"""Reads where a click-tracking link leads, if the link itself says so."""

import re
from base64 import urlsafe_b64decode
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from alertd.sources.links import clean_link

# The target is one part of the path, percent-encoded or in base64. Parts that name the reader stand around it.
_ESCAPED = re.compile(r"/C?L0/(https?(?::|%3A)%2F%2F[^/]+)/", re.IGNORECASE)
_BASE64 = re.compile(r"/(aHR0c[\w-]+)(?:=|%3D)*(?:/|$)", re.ASCII)


def target_of(link: str) -> str:
    """Returns the clean address of the page behind a link. It makes no request, so an opaque link stays as it is."""
    url, target = clean_link(link), ""
    path = urlsplit(url).path
    if found := _ESCAPED.search(path):
        target = unquote(found[1])
    elif found := _BASE64.search(path):
        with suppress(ValueError):
            target = urlsafe_b64decode(f"{found[1]}==").decode()
    return clean_link(target) or url
