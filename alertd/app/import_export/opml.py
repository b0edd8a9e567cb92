"""Reads and writes OPML, the list of feeds that feed readers exchange."""

import re
from collections.abc import Iterable
from html import unescape
from urllib.parse import urlsplit
from xml.etree import ElementTree

from alertd.app.import_export.entries import SourceEntry
from alertd.base.errors import UsageError
from alertd.config.model import SourceSettings
from alertd.workspace.roster import Source

NAMESPACE = "urn:alertd:opml"
_SWITCHES = {"alertd:fulltext": "full_text", "alertd:publiconly": "public_only"}
_PLAIN_KEYS = ("every", "language")
# Exports often leave the ampersands of a URL bare, where `&copy=1` must not become `©=1`.
_BARE_AMPERSAND = re.compile(r"&(?!#?\w{1,32};)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_OUTLINE = re.compile(r"<(?:\w+:)?outline\b", re.IGNORECASE)
_INNER_TAG = re.compile(r"</?[a-z](?:(?!xmlurl)[^<>])*>", re.IGNORECASE)
# A value ends at a quotation mark that the next attribute or the end of the tag follows.
_ATTRIBUTE = re.compile(
    r"""(?<![\w:-])([\w:-]++)\s*=\s*(?:(["'])(.{0,10000}?)\2(?=\s*(?:/?>|[\w:-]+\s*=|\Z))|([^\s"'>]+))""", re.DOTALL
)


def read_opml(text: str) -> list[SourceEntry]:
    """Lists the feeds. No XML parser would do, as exports leave ampersands, quotation marks and HTML unescaped."""
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), _BARE_AMPERSAND.sub("&amp;", text))
    if not re.search(r"</(\w+:)?opml\s*>", text, re.IGNORECASE):
        raise UsageError("the OPML is cut off: it has no </opml>")
    head, *outlines = _OUTLINE.split(text)
    sources, line = [], 1 + head.count("\n")
    for outline in outlines:
        if source := _source(f"line {line}", outline):
            sources.append(source)
        line += outline.count("\n")
    return sources


def _source(place: str, outline: str) -> SourceEntry | None:
    attributes = _ATTRIBUTE.findall(_INNER_TAG.sub("", outline))
    given = {name.lower(): unescape(quoted or bare).strip() for name, _, quoted, bare in reversed(attributes)}
    url = given.get("xmlurl") or (given.get("url", "") if given.get("type", "").lower() in ("rss", "atom") else "")
    unreadable = "xmlurl" not in given and "xmlurl" in outline.lower()  # It is reported for its missing address.
    if not (url or unreadable):
        return None
    settings: dict[str, object] = {key: given[f"alertd:{key}"] for key in _PLAIN_KEYS if given.get(f"alertd:{key}")}
    settings |= {key: given[name] == "true" for name, key in _SWITCHES.items() if given.get(name)}
    if given.get("alertd:users"):
        settings["users"] = [name for name in given["alertd:users"].split("/") if name]
    return SourceEntry(place, url, given.get("title") or given.get("text", ""), given.get("alertd:name", ""), settings)


def write_opml(sources: Iterable[Source]) -> bytes:
    """Returns a document that lists the feeds on the web, without their logins."""
    root = ElementTree.Element("opml", {"version": "2.0", "xmlns:alertd": NAMESPACE})
    ElementTree.SubElement(ElementTree.SubElement(root, "head"), "title").text = "alertd sources"
    body = ElementTree.SubElement(root, "body")
    for source in sources:
        if source.settings.kind == "feed":
            name = source.name.rpartition("/")[2]  # A reader's own source has their name before it.
            common = {"type": "rss", "text": name, "xmlUrl": without_login(source.settings.url or "")}
            ElementTree.SubElement(body, "outline", common | {"alertd:name": name} | _extras(source.settings))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def without_login(url: str) -> str:
    netloc = urlsplit(url).netloc
    return url.replace(netloc, netloc.rpartition("@")[2], 1)


def _extras(settings: SourceSettings) -> dict[str, str]:
    seconds = int(settings.every.total_seconds())
    size, unit = next(pair for pair in ((86400, "d"), (3600, "h"), (60, "m"), (1, "s")) if seconds % pair[0] == 0)
    extras = {
        "every": f"{seconds // size}{unit}" if "every" in settings.model_fields_set else None,
        "language": settings.language,
        "fullText": "true" if settings.full_text else None,
        "publicOnly": "true" if settings.public_only else None,
        # A private feed must come back private. No name holds a slash.
        "users": "/".join(settings.users) or "/" if isinstance(settings.users, tuple) else None,
    }
    return {f"alertd:{name}": value for name, value in extras.items() if value}
