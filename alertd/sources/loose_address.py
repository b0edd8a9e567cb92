"""Compares addresses as browsers, feeds and people spell them."""

import re
import unicodedata
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from alertd.base.addresses import ascii_host

_HOST_PREFIX = re.compile(r"^(?:www\d?|m|mobile|amp)\.")
_PATH_ENDING = re.compile(r"/*(?:/amp|/index\.(?:html?|php))?/*$")
_ARXIV = re.compile(r"(?:export\.)?arxiv\.org/(?:abs|pdf|html)/(.+?)(?:v\d+)?(?:\.pdf)?")
# Parameters that say how a reader came to a page, by their name or by their value.
_REFERRAL_NAME = re.compile(r"ref(?:errer|_\w+)?|(?:at|ns|pk|mtm)_\w+|src|source|via|cmp|ocid|smid|xtor|rss|amp", re.I)
_REFERRAL_VALUE = re.compile(r"(?:.*[\W_])?(?:rss\d?|atom|feed)(?:[\W_].*)?", re.I)
_PLACE_ON_PAGE = re.compile(r"more(?:-\d+)?|comments?(?:-\d+)?|respond|top|main|content|.*=.*")
# A path that holds a slug or a long number names its page without any parameter.
_NAMES_A_PAGE = re.compile(r".*(?:\w-\w+-\w|\d{5})(?!.*\.(?:php|aspx?|jsp|cgi)$)")


class LooseAddress(NamedTuple):
    """An address without what browsers and feeds change in it. It is too loose to tell whether items are the same."""

    page: str
    parameters: frozenset[tuple[str, str]]
    fragment: str

    @classmethod
    def of(cls, url: str) -> Self:
        parts = urlsplit(url)
        host = _HOST_PREFIX.sub("", _in_ascii(unquote(parts.hostname or "").rstrip(".")))
        page = host + _PATH_ENDING.sub("", _decoded(parts.path), 1)
        if paper := _ARXIV.fullmatch(page):
            return cls(f"arxiv.org/{paper[1]}", frozenset(), "")
        pairs = parse_qsl(parts.query, keep_blank_values=True)
        kept = [pair for pair in pairs if not (_REFERRAL_NAME.fullmatch(pair[0]) or _REFERRAL_VALUE.fullmatch(pair[1]))]
        fragment = _decoded(parts.fragment)
        return cls(page, frozenset(kept), "" if _PLACE_ON_PAGE.fullmatch(fragment) else fragment)

    def resembles(self, other: "LooseAddress") -> bool:
        """Say whether both may be one page: they differ at most in what one of them leaves out."""
        if self.page != other.page or (self.fragment and other.fragment and self.fragment != other.fragment):
            return False
        if self.is_named_by_path:
            ours = dict(self.parameters)
            return all(ours.get(name, value) == value for name, value in other.parameters)
        return self.parameters == other.parameters

    @property
    def is_named_by_path(self) -> bool:
        return bool(_NAMES_A_PAGE.match(self.page.partition("/")[2]))

    def pieces(self) -> list[str]:
        """Return a few runs of letters and digits that every spelling of this address holds, longest first."""
        host, _, path = self.page.partition("/")
        values = [] if self.is_named_by_path else [value for _, value in self.parameters]
        text = " ".join([*(label for label in host.split(".") if not label.startswith("xn--")), path, *values])
        return sorted(set(re.findall(r"[A-Za-z0-9]{1,50}", text)), key=len, reverse=True)[:6]


def _decoded(text: str) -> str:
    return unicodedata.normalize("NFC", unquote(text))


def _in_ascii(host: str) -> str:
    try:
        return ascii_host(host)
    except UnicodeError:
        return host
