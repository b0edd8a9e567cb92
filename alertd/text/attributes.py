"""Cuts down tags with absurdly many attributes, on which parsers spend time with the square of their number."""

import re

MAX_ATTRIBUTES = 200

_VALUE = r"""\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+)"""
_ATTRIBUTE = rf"[\s/]*+[^\s/>][^\s/>=]*+(?:{_VALUE})?+"
_ATTRIBUTES = rf"(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+(?P<excess>(?:{_ATTRIBUTE})++)?"
_RAW_TEXT = "script|style|title|textarea|xmp|iframe|noembed|noframes"
# Each alternative that can run far also ends at the end of the text, so that no input is scanned twice.
_HTML_TAG = re.compile(
    rf"<!--(?:-?>|.*?(?:--!?>|\Z))|<(?P<name>(?P<raw>{_RAW_TEXT})(?=[\s/>])|/?[a-z][^\s/>]*+){_ATTRIBUTES}"
    r"(?(raw).*?(?=</(?P=raw)|\Z))",
    re.I | re.S | re.A,
)
_XML_ATTRIBUTES = _ATTRIBUTES.replace("/>", "/<>")  # A stray "<" in a text must not take the next real tag with it.
_XML_TAG = re.compile(
    rf"<(?:!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)|[^\s/<>!?]++(?=\s){_XML_ATTRIBUTES})", re.S | re.A
)
_ONE = re.compile(rf"[\s/]*+(?P<whole>(?P<name>[^\s/>][^\s/>=]*+)(?:{_VALUE})?+)", re.A)
_MEANINGFUL = frozenset({"href", "rel", "type", "style", "hidden", "class", "id", "datetime", "term", "url", "version"})


def trimmed_html(html: str) -> str:
    """Returns the HTML with at most about MAX_ATTRIBUTES on each element."""
    if len(html) < 10 * MAX_ATTRIBUTES:
        return html
    merged = {"html": 0, "body": 0}  # The parser gathers the attributes of all such tags on one element.

    def trim(tag: re.Match[str]) -> str:
        if (name := (tag["name"] or "").lower()) in merged:
            merged[name] += 1
            if merged[name] > 10:
                return f"<{name}"
        return _trimmed(tag)

    return _HTML_TAG.sub(trim, html)


def trimmed_xml(xml: str) -> str:
    """Returns the XML with at most about MAX_ATTRIBUTES on each tag."""
    return _XML_TAG.sub(_trimmed, xml)


def _trimmed(tag: re.Match[str]) -> str:
    if not tag["excess"]:
        return tag[0]
    kept: dict[str, str] = {}
    for whole, name in _ONE.findall(tag["excess"]):
        if name.lower() in _MEANINGFUL:
            kept.setdefault(name.lower(), f" {whole}")
    start, end = tag.span("excess")
    return tag.string[tag.start() : start] + "".join(kept.values()) + tag.string[end : tag.end()]
