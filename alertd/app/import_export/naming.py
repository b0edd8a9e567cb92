"""Names new sources and topics, and tells whether two addresses are the same source."""

import re
from collections.abc import Iterable, Mapping
from unicodedata import normalize
from urllib.parse import urlsplit

from alertd.app.import_export.opml import without_login
from alertd.workspace.roster import Source

NAME_LENGTH = 40
_NOT_SOUGHT = re.compile(r"(?<!\S)-(\"[^\"]*\"|\S+)|\b(OR|AND|NOT|NEAR/\d+)\b|\w+:")


class FreeNames:
    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._last_number: dict[str, int] = {}

    def new(self, wish: str) -> str:
        """Returns the wish, with a number after it if it is taken."""
        name = wish
        while name in self._taken:
            self._last_number[wish] = self._last_number.get(wish, 1) + 1
            name = f"{wish}-{self._last_number[wish]}"
        self._taken.add(name)
        return name


def source_name(url: str, title: str) -> str:
    host = (urlsplit(url).hostname or "").removeprefix("www.")
    is_address = "://" in title or f"{host}/" in title  # Some readers title a feed so, and it may hold a token.
    return ("" if is_address else _slug(title)) or _slug(host) or "source"


def topic_name(query: str, title: str) -> str:
    return _slug(title) or _slug(_NOT_SOUGHT.sub(" ", query)) or "topic"


def source_key(url: str, select: Mapping[str, str]) -> str:
    """Returns what is equal for two spellings of one source."""
    parts = urlsplit(without_login(url))
    return f"{parts.netloc.lower()}{parts.path.rstrip('/')}?{parts.query} {select.get('item')}"


def source_keys(sources: Iterable[Source]) -> set[str]:
    documents = (one.settings for one in sources if one.settings.kind in ("feed", "page", "json"))
    return {source_key(settings.url or "", settings.select) for settings in documents}


def _slug(text: str) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", normalize("NFC", text).lower()))
    return slug if len(slug) <= NAME_LENGTH else slug[: NAME_LENGTH + 1].rsplit("-", 1)[0]
