"""Reads RSS and Atom through feedparser."""

import re

from alertd.base.decoding import decode
from alertd.domain.item import Item
from alertd.sources.dates import read_date
from alertd.sources.feeds.feed import Feed
from alertd.sources.feeds.prose import guessed_text, guessed_title, plain_text
from alertd.sources.feeds.xml_driver import Fields, parse_anyhow, parse_well_formed
from alertd.sources.feeds.xml_repair import one_entry_each, repair, with_whole_emoji
from alertd.sources.links import clean_link
from alertd.text.html import visible_text

_OPENS_AS_HTML = re.compile(r"<(?:p|div|img|figure|table|h\d|ul|a)[\s>]")
_SUMMARY_START = 60  # characters by which a summary is known to be the body's own opening


def read_xml_feed(body: bytes, content_type: str) -> Feed:
    text, cut_off = repair(_decoded(body, content_type))
    flaw = "the feed is cut off in the middle; only its whole entries were taken" if cut_off else None
    whole = parse_well_formed(text)
    # Alone, a malformed entry can neither swallow the others nor change how they read.
    parts = [whole] if whole else [parse_anyhow(document) for document in one_entry_each(text)]
    if unread := sum(not part.entries for part in parts[1:]):
        flaw = flaw or f"the feed is so malformed that {unread} of its entries cannot be read"
    head, atom = parts[0].head, any(part.version.startswith("atom") for part in parts)
    entries = [entry for part in parts for entry in part.entries]
    items = [_item(entry, head, atom) for entry in entries]
    revised = frozenset(at for at, entry in enumerate(entries) if _is_revised(entry))
    ttl = _text(head, "ttl")
    home = clean_link(_link(head, "self")) or _link(head, "alternate")
    return Feed(_title(head, atom), items, home, 60 * int(ttl[:9]) if ttl.isdecimal() else 0, flaw, revised)


def _decoded(body: bytes, content_type: str) -> str:
    if b"\0" not in body[:4]:
        # Half a character at the end, or a blank before the declaration, would make it pick another encoding.
        body = with_whole_emoji(body[: body.rfind(b">") + 1].lstrip())
    return decode(body, content_type)


def _item(entry: Fields, head: Fields, atom: bool) -> Item:
    guid = _text(entry, "id")
    permalink = guid if entry.get("guidislink") and guid.startswith(("http://", "https://", "/")) else ""
    return Item(
        url=_link(entry, "alternate") or permalink or _link(entry, "related", "enclosure", "self"),
        title=_title(entry, atom),
        text=_body(entry, atom),
        author=_authors(entry) or _origin(entry, atom) or (_authors(head) if atom else ""),
        tags=tuple(guessed_title(tag.get("label") or tag.get("term") or "") for tag in entry.get("tags", ())),
        published=read_date(_text(entry, "published")) or read_date(_text(entry, "updated")),
        language=_language(entry) or _text(head, "language"),
        guid=guid,
        publisher=_source_address(entry),
    )


def _is_revised(entry: Fields) -> bool:
    return "" != _text(entry, "published") != _text(entry, "updated") != ""


def _link(fields: Fields, *relations: str) -> str:
    links = [link for link in map(dict, fields.get("links", ())) if link.get("rel") in relations and link.get("href")]
    best = min(links, key=lambda one: (relations.index(one["rel"]), "html" not in one.get("type", "")), default=None)
    return str(best["href"]).strip() if best else ""


def _title(fields: Fields, atom: bool) -> str:
    title, kind = _text(fields, "title"), fields.get("title_detail", {}).get("type", "")
    if atom and kind == "text/plain":
        return " ".join(title.split())
    return " ".join(guessed_text(title).split()) if atom else guessed_title(title)


def _body(entry: Fields, atom: bool) -> str:
    """Returns the content, after the summary if that says something else."""
    parts = [*entry.get("content", ()), entry.get("summary_detail") or {"value": _text(entry, "summary")}]
    kinds = {part.get("value", ""): part.get("type", "text/html") for part in reversed(parts)}
    body, *others = sorted((_visible(value, kind, atom) for value, kind in kinds.items()), key=len, reverse=True)
    return "\n".join([*(other for other in others if _opening(other) not in body.replace("\n", " ")), body])


def _opening(summary: str) -> str:
    return summary[:_SUMMARY_START].replace("\n", " ").rstrip(" .…[]")


def _visible(value: str, kind: str, atom: bool) -> str:
    if kind.endswith("xml"):
        return visible_text(value)
    if not kind.startswith("text/") and "/" in kind:
        return ""
    declared_plain = atom and kind == "text/plain" and not _OPENS_AS_HTML.match(value)
    return plain_text(value) if declared_plain else guessed_text(value)


def _authors(fields: Fields) -> str:
    if "authors" not in fields and "author" not in fields:
        return ""
    names = dict.fromkeys(author.get("name") or author.get("email") for author in fields.get("authors", ()))
    return guessed_title(", ".join(filter(None, names)) or _text(fields, "author"))


def _origin(entry: Fields, atom: bool) -> str:
    """Names whom an aggregator took the entry from."""
    source = dict(entry.get("source") or {})
    return (_authors(source) or _title(source, atom)) if source else ""


def _source_address(entry: Fields) -> str:
    source = dict(entry.get("source") or {})
    return _text(source, "href") or _link(source, "alternate") if source else ""


def _language(entry: Fields) -> str:
    details = [*entry.get("content", ()), entry.get("summary_detail", {}), entry.get("title_detail", {})]
    return _text(entry, "language") or next(filter(None, (detail.get("language") for detail in details)), "")


def _text(fields: Fields, name: str) -> str:
    """Returns a field if it is text. feedparser gives a dictionary for an element with unknown attributes."""
    value = fields.get(name)
    return value.strip() if isinstance(value, str) else ""
