"""OPML, the list of feeds that feed readers exchange."""

import re
from collections.abc import Iterable
from html.parser import HTMLParser
from urllib.parse import urlsplit
from xml.etree import ElementTree

from alertd.app.import_export.wanted import WantedSource
from alertd.base.errors import UsageError
from alertd.config.model import SourceSettings
from alertd.workspace.roster import Source

NAMESPACE = "urn:alertd:opml"
# Exports often leave the ampersands of a URL bare, where `&copy=1` must not become `©=1`.
_BARE_AMPERSAND = re.compile(r"&(?!#?\w{1,32};)")


class _Outlines(HTMLParser):
    """An HTML parser, as exports are often not well-formed XML. It expands no declared entity."""

    def __init__(self) -> None:
        super().__init__()
        self.sources: list[WantedSource] = []
        self.complete = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value.strip() for name, value in attrs if value}
        url = given.get("xmlurl") or (given.get("url") if given.get("type", "").lower() in ("rss", "atom") else None)
        if tag.rpartition(":")[2] == "outline" and url:
            settings: dict[str, object] = {
                k: given[f"alertd:{k}"] for k in ("every", "language") if f"alertd:{k}" in given
            }
            if "alertd:fulltext" in given:
                settings["full_text"] = given["alertd:fulltext"] == "true"
            if "alertd:users" in given:
                settings["users"] = [name for name in given["alertd:users"].split("/") if name]
            title = given.get("title") or given.get("text", "")
            self.sources.append(
                WantedSource(f"line {self.getpos()[0]}", url, title, given.get("alertd:name", ""), settings)
            )

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Python's own fails an assertion on a `<![` that it does not know."""
        return self.parse_bogus_comment(i)

    def handle_endtag(self, tag: str) -> None:
        self.complete |= tag.rpartition(":")[2] == "opml"


def read_opml(text: str) -> list[WantedSource]:
    outlines = _Outlines()
    outlines.feed(_BARE_AMPERSAND.sub("&amp;", text))
    if not outlines.complete:
        raise UsageError("the OPML is cut off: it has no </opml>")
    return outlines.sources


def write_opml(sources: Iterable[Source]) -> bytes:
    """Feeds on the web only, without their logins."""
    root = ElementTree.Element("opml", {"version": "2.0", "xmlns:alertd": NAMESPACE})
    ElementTree.SubElement(ElementTree.SubElement(root, "head"), "title").text = "alertd sources"
    body = ElementTree.SubElement(root, "body")
    for source in sources:
        if source.settings.kind == "feed":
            common = {"type": "rss", "text": source.name, "xmlUrl": without_login(source.settings.url or "")}
            ElementTree.SubElement(body, "outline", common | {"alertd:name": source.name} | _extras(source.settings))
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
        # A private feed must come back private. No name holds a slash.
        "users": "/".join(settings.users) or "/" if isinstance(settings.users, tuple) else None,
    }
    return {f"alertd:{name}": value for name, value in extras.items() if value}
