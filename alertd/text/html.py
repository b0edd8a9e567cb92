"""Finds the text that a reader would see in a piece of HTML."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from alertd.text.attributes import trimmed_html

MAX_TAGS = 30_000
MAX_UNCLOSED = 300  # formatting tags, which the parser copies into every later paragraph

_UNSEEN = frozenset(
    {"head", "title", "script", "style", "template", "noscript", "noembed", "noframes", "iframe", "object", "svg"}
    | {"audio", "video", "canvas", "select", "datalist", "annotation", "rp", "rt"}
)
_BLOCKS = frozenset(
    {"address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "div", "dl", "dt"}
    | {"fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr"}
    | {"legend", "li", "main", "nav", "ol", "p", "pre", "section", "summary", "table", "tr", "ul"}
)
_SEPARATORS = dict.fromkeys(_BLOCKS, "\n") | dict.fromkeys(("td", "th", "img", "button", "input"), " ")
# Not `font-size: 0`: mail layouts set it on wrappers whose children are in plain sight.
_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*0(?:\.0+)?)\s*(?:!\s*important\s*)?(?:;|$)",
    re.IGNORECASE,
)
# The start of a tag that can hold others.
_NESTING_TAG = re.compile(
    r"</?(?!(?:script|style|title|link|base)[\s/>])(?:(?P<inline>[abiu]|em|font|span|strong)(?=[\s/>])|[a-z][^\s/>]*)",
    re.IGNORECASE,
)
_FORMATTING_TAG = re.compile(r"<(/?)(?:[bisu]|big|code|em|font|nobr|small|strike|strong|tt)[\s/>]", re.IGNORECASE)


def parse_html(html: str) -> LexborHTMLParser:
    """Parses HTML.

    Past the limits only the text and its breaks are kept: parsing takes time with the square of the nesting.
    """
    tags = html.count("<")
    slashes = _FORMATTING_TAG.findall(html) if MAX_UNCLOSED < tags <= MAX_TAGS else []
    if tags > MAX_TAGS or slashes.count("") - slashes.count("/") > MAX_UNCLOSED:
        html = _NESTING_TAG.sub(lambda tag: "<wbr" if tag["inline"] else "<br", html)
    return parse_page(html)


def parse_page(html: str) -> LexborHTMLParser:
    """Parses HTML with its whole structure, however deep. Call it only where a job's time is limited."""
    return LexborHTMLParser(trimmed_html(html))


def visible_text(html: str) -> str:
    """Returns one line per paragraph, without scripts, styles or hidden elements."""
    body = parse_html(html).body
    return "" if body is None else text_of(body)


def text_of(element: LexborNode) -> str:
    """Returns the visible text of one element of a parsed page."""
    pieces: list[str] = []
    # A stack rather than recursion: real mail nests thousands deep.
    pending: list[tuple[LexborNode | str, bool]] = [(element, False)]
    while pending:
        node, preformatted = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif (tag := node.tag) == "-text":
            text = node.text_content or ""
            pieces.append(text if preformatted else text.replace("\n", " "))
        elif node.is_element_node and tag not in _UNSEEN and not is_hidden(node):
            if separator := _SEPARATORS.get(tag or ""):
                pieces.append(separator)
                pending.append((separator, False))
            preformatted = preformatted or tag == "pre"
            pending.extend([(child, preformatted) for child in node.iter(include_text=True)][::-1])
    lines = (" ".join(line.split()) for line in "".join(pieces).split("\n"))
    return "\n".join(filter(None, lines))


def is_hidden(element: LexborNode) -> bool:
    attributes = element.attributes
    style = attributes.get("style")
    return "hidden" in attributes or bool(style and _HIDING_STYLE.search(style))
