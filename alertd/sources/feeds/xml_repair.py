"""Mends what publishers commonly get wrong in XML, and takes the danger out of its entities."""

import html
import re
from html.entities import html5
from itertools import pairwise
from typing import NamedTuple

from alertd.base.errors import SourceError
from alertd.sources.feeds.feed import MAX_ENTRIES, TOO_MANY_ENTRIES
from alertd.sources.feeds.prose import INLINE_TAGS
from alertd.text.attributes import trimmed_xml

MAX_EXPANSION = 1 << 20  # characters that a feed's own entities may add, in all
MAX_ELEMENTS = 2_000_000

# Each alternative that can run far also ends at the end of the text, so that no input is scanned twice.
_OPAQUE = r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
_PROLOG = re.compile(
    r"""<!--.*?(?:-->|\Z)|<!ENTITY\s+(?P<name>[\w.-]+)\s+(?P<value>"[^"]*"?|'[^']*'?)"""
    r"|<(?P<root>(?:\w{1,20}:)?(?:rss|feed|rdf|channel|entry|html))(?=[\s>/])",
    re.I | re.S,
)
_ENTRY_END = re.compile(rf"{_OPAQUE}|(</(?:\w{{1,20}}:)?(?:item|entry)\s*>)", re.I | re.S)
_ENTRY = re.compile(r"<(?:\w{1,20}:)?(?:item|entry)[\s>/]")
_ENTRY_START = re.compile(rf"{_OPAQUE}|(<(?:atom:)?(?:item|entry)[\s>])", re.I | re.S)
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_HIGH_HALF = re.compile("#(?:5[56]|[xX][dD])")  # far quicker to look for than the pair
_SURROGATE_PAIR = re.compile(r"&((?:amp;)?)#(5[56]\d{3}|xd[89ab]\w\w);&\1#(5[67]\d{3}|xd[c-f]\w\w);", re.I)
_SURROGATE_BYTES = re.compile(rb"\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf]")
_REFERENCE = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)(?:(#\d{1,9}|#[xX][\da-fA-F]{1,8}|[A-Za-z][\w.-]{0,40});)?")
_SECTION = re.compile(f"({_OPAQUE})", re.S)
_RAW_TITLE = re.compile(r"<title>([^<]{0,500}+<(?![!/])(?:[^<]|<(?!/?title|!)){0,1000})(?=</title>)")
_STRAY_BRACKET = re.compile(rf"<(?!/?(?:{INLINE_TAGS}|br|img)[\s/>])")


class Repaired(NamedTuple):
    text: str  # from the root element on: no DOCTYPE is left for a parser to act on
    cut_off: bool


def with_whole_emoji(body: bytes) -> bytes:
    """Joins the two surrogates that Java writes for an emoji, which are not UTF-8."""
    return _SURROGATE_BYTES.sub(lambda pair: _one_character(pair[0].decode(errors="surrogatepass")).encode(), body)


def repair(text: str) -> Repaired:
    root, start, entities = _prolog(text := _CONTROLS.sub(_blank, text))
    text = trimmed_xml(text[start:])
    if text.count("<") > MAX_ENTRIES:
        _check_size(text)
    text, cut_off = _whole_entries(text, root)
    references = _References(entities)
    sections = _SECTION.split(_SURROGATE_PAIR.sub(_joined, text) if _HIGH_HALF.search(text) else text)
    sections[::2] = [_RAW_TITLE.sub(_escaped, _REFERENCE.sub(references.mend, one)) for one in sections[::2]]
    return Repaired("".join(sections), cut_off)


def one_entry_each(text: str) -> list[str]:
    """Splits a repaired feed into documents: first what comes before the entries, then each of them."""
    starts = [match.start() for match in _ENTRY_START.finditer(text) if match[1] and match.start()]
    root = text[: text.find(">") + 1]
    closing = f"</{root[1:-1].split()[0]}>" if root else ""
    entries = (text[start:end] for start, end in pairwise([*starts, len(text)]))
    return [
        text[: starts[0]] if starts else text,
        *(root + entry[: _last_end(entry) or None] + closing for entry in entries),
    ]


def _last_end(text: str) -> int:
    return max((match.end() for match in _ENTRY_END.finditer(text) if match[1]), default=0)


def _prolog(text: str) -> tuple[str, int, dict[str, str]]:
    """Returns the root's name and place, and the entities declared before it."""
    entities = {}
    for match in _PROLOG.finditer(text):
        if match["name"]:
            entities[match["name"]] = match["value"][1:-1]
        elif root := match["root"]:
            if root.lower() != "html":
                return root, match.start(), entities
            break
    if re.search(r"<(?:!doctype html|html|body|form|script|meta)\b", text[:10_000], re.I):
        raise SourceError("got a web page, not a feed; it may be a login page, or `alertd add` may find its feed")
    raise SourceError("got something that is not an RSS, Atom or JSON feed")


def _check_size(text: str) -> None:
    if text.count("<") - text.count("</") > MAX_ELEMENTS:
        raise SourceError(f"the feed has more than the limit of {MAX_ELEMENTS:,} elements")
    if sum(1 for _ in _ENTRY.finditer(text)) > MAX_ENTRIES:
        raise SourceError(TOO_MANY_ENTRIES)


def _whole_entries(text: str, root: str) -> tuple[str, bool]:
    """Drops the half entry of a feed that is cut off, or whatever a server appended to a whole one."""
    if text.rstrip().endswith(closing := f"</{root}>") and text.rfind("<![CDATA[") <= text.rfind("]]>"):
        return text, False
    last_entry = _last_end(text)
    tail = _SECTION.sub("", text[last_entry:])
    closers = "" if root.endswith("RDF") else "|</channel\\s*>"
    whole = re.search(rf"</{root}\s*>{closers}|\A<{root}[^<>]*/>", tail, re.I)
    if whole or (last_entry and root.lower().endswith("entry")):
        return text[: text.rfind(closing) + len(closing)] if closing in tail else text, False
    return text[:last_entry], True


def _blank(match: re.Match[str]) -> str:
    return " " if match[0].isspace() else ""


def _escaped(title: re.Match[str]) -> str:
    return "<title>" + _STRAY_BRACKET.sub("&lt;", title[1])


def _joined(pair: re.Match[str]) -> str:
    try:
        return _one_character("".join(chr(_number(half)) for half in pair.group(2, 3)))
    except ValueError:
        return pair[0]


def _one_character(halves: str) -> str:
    return halves.encode("utf-16", "surrogatepass").decode("utf-16")


def _number(digits: str) -> int:
    return int(digits[1:], 16) if digits[0] in "xX" else int(digits)


class _References:
    """Turns what follows an ampersand into something that XML allows."""

    def __init__(self, entities: dict[str, str]) -> None:
        self._entities = entities
        self._allowance = MAX_EXPANSION

    def mend(self, match: re.Match[str]) -> str:
        name = match[1] or ""
        if name in self._entities:
            # One level only: an entity inside another stays as it is written.
            value = self._entities[name]
            self._allowance -= len(value)
            return html.escape(html.unescape(value)) if self._allowance >= 0 else ""
        if name.startswith("#") or f"{name};" in html5:
            return html.escape(_CONTROLS.sub(_blank, html.unescape(match[0])))
        return "&amp;" + match[0][1:]
