"""Reads an HTML mail as lines, each with its links and its prominence."""

import re
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from alertd.sources.mail.lines import Line, Link
from alertd.sources.mail.trackers import target_of
from alertd.text.html import parse_html, visible_text

HEADING_SCALE = 1.15  # A short line that is this much larger than the body's type is a heading.
MAX_HEADING_WORDS = 30
MAX_SHEET, MAX_RULES = 200_000, 200

# One of Unicode's noncharacters, which are meant for a program's own use, carries each style through `visible_text`.
_MARK = "\ufdd0"
_MARKED = re.compile(f"{_MARK}([0-9]+){_MARK}")
_WEIGHT = re.compile(r"(?<![\w-])font-weight\s*:\s*(\w+)", re.IGNORECASE)
_SIZE = re.compile(
    r"(?<![\w-])font(?:-size)?\s*:[a-z\s]{0,30}(?:\d00 )?(\d{0,3}\.?\d{1,6})(px|pt|r?em|%)", re.IGNORECASE
)
_BASE_SIZE = 16.0
_HEADING_SIZES = {"h1": 32.0, "h2": 24.0, "h3": 19.0, "h4": 16.0, "h5": 13.0, "h6": 11.0}
_FONT_TAG_SIZES = (10.0, 13.0, 16.0, 18.0, 24.0, 32.0, 48.0)
_CSS_REMARK = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_HANDLE = re.compile(r"(?:^|\s)@\w{2,30}\)?$")
_MAX_POST_LINES = 8


class _Style(NamedTuple):
    size: float = _BASE_SIZE
    bold: bool = False
    heading: bool = False
    quoted: bool = False
    url: str = ""
    bullet: int = 0  # It numbers the item of a list that the text is in.


def html_lines(html: str) -> list[Line]:
    tree = parse_html(html.replace(_MARK, ""))
    styles = _mark_texts(tree)
    reader = _LineReader(styles)
    lines = [line for marked in visible_text(tree.html or "").split("\n") if (line := reader.read(marked))]
    if 2 * sum(line.words for line in lines if line.is_quoted) > sum(line.words for line in lines):
        for line in lines:  # Quotation tags only indent this mail.
            line.is_quoted = False
    _find_headings(lines)
    _find_posts(lines)
    return lines


def _font_rules(tree: LexborHTMLParser) -> dict[int, str]:
    """Returns what the style sheets say of each element's font. A later rule wins; @media rules are left out."""
    sheet = _CSS_REMARK.sub("", "\n".join(node.text() for node in tree.css("style"))[:MAX_SHEET])
    rules, depth, selector = list[tuple[str, str]](), 0, ""
    for text, brace in re.findall(r"([^{}]*)([{}]|$)", sheet):
        if brace == "}" and depth == 1 and (_SIZE.search(text) or _WEIGHT.search(text)):
            rules.append((selector, text))
        selector = text.rpartition(";")[2].strip() if depth == 0 else selector
        depth = max(0, depth + (1 if brace == "{" else -1))
    found: dict[int, str] = {}
    for selector, declarations in rules[:MAX_RULES]:
        with suppress(SelectolaxError):
            for node in tree.css(selector):
                found[node.mem_id] = f"{found.get(node.mem_id, '')[-500:]};{declarations}"
    return found


def _mark_texts(tree: LexborHTMLParser) -> list[_Style]:
    """Puts the number of its style before each piece of text, and returns the styles."""
    styles: dict[_Style, int] = {}
    rules = _font_rules(tree)
    pending = [(tree.body, _Style())] if tree.body else []
    while pending:
        element, style = pending.pop()
        for node in list(element.iter(include_text=True)):
            if node.is_element_node:
                pending.append((node, _inherited(node, style, rules.get(node.mem_id, ""))))
            elif node.tag == "-text" and (node.text_content or "").strip():
                node.insert_before(f"{_MARK}{styles.setdefault(style, len(styles))}{_MARK}")
    return list(styles)


def _inherited(element: LexborNode, outer: _Style, rules: str) -> _Style:
    size, bold, heading, quoted, url, bullet = outer
    tag, attributes = element.tag or "", element.attributes
    if tag in _HEADING_SIZES:
        size, bold, heading = _HEADING_SIZES[tag], True, True
    elif tag == "a":
        url = target_of(attributes.get("href") or "")
    elif tag == "li":
        bullet = element.mem_id
    elif tag == "font" and (step := re.fullmatch(r"([+-]?)(\d)", (attributes.get("size") or "").strip())):
        size = _FONT_TAG_SIZES[min(max(int(step[0]) + (2 if step[1] else -1), 0), 6)]
    bold, quoted = bold or tag in ("b", "strong"), quoted or tag == "blockquote"
    if "font" in (css := f"{rules};{attributes.get('style')}").lower():
        for weight in _WEIGHT.findall(css)[-1:]:
            bold = bold if weight == "inherit" else weight.lower() in ("bold", "bolder", "600", "700", "800", "900")
        for number, unit in _SIZE.findall(css)[-1:]:
            scale = {"px": 1, "pt": 4 / 3, "em": outer.size, "rem": _BASE_SIZE, "%": outer.size / 100}[unit.lower()]
            size = min(float(number) * scale, 100) or size
    return _Style(size, bold, heading, quoted, url, bullet)


class _LineReader:
    """Turns marked text into lines. A preformatted text spans several, so its style carries over."""

    def __init__(self, styles: list[_Style]) -> None:
        self._styles, self._style = styles, _Style()
        self._bullets = {0}

    def read(self, marked: str) -> Line | None:
        runs: list[tuple[str, _Style]] = []
        for position, piece in enumerate(_MARKED.split(marked)):
            if position % 2:
                self._style = self._styles[int(piece)] if int(piece) < len(self._styles) else self._style
            elif piece := piece.lstrip() if not runs or runs[-1][0].endswith(" ") else piece:
                runs.append((piece, self._style))
        if not runs:
            return None
        line = Line("".join(text for text, _ in runs).rstrip(), _links(runs))
        worded = [style for text, style in runs if any(map(str.isalnum, text))] or [runs[0][1]]
        line.font_size, line.is_quoted = round(min(style.size for style in worded)), worded[0].quoted
        line.is_bullet = worded[0].bullet not in self._bullets
        self._bullets.add(worded[0].bullet)
        for text, style in runs if worded[0].bold else ():
            if not style.bold and any(map(str.isalnum, text)):
                break
            line.bold_until += len(text)
        if worded[0].heading or line.bold_until >= len(line.text):
            line.look = "heading" if worded[0].heading else "bold"
        return line


def _links(runs: list[tuple[str, _Style]]) -> list[Link]:
    links: list[Link] = []
    for start, (text, style) in zip(accumulate((len(text) for text, _ in runs), initial=0), runs, strict=False):
        if style.url and not text.isspace():
            first = links.pop().start if links and links[-1].url == style.url else start
            links.append(Link(first, start + len(text.rstrip()), style.url))
    return links


def _find_headings(lines: list[Line]) -> None:
    """Marks the lines that are headings by their size alone, and unmarks the small linked tags that are none."""
    by_size = sorted(lines, key=lambda line: line.font_size)
    totals = list(accumulate(len(line.text) for line in by_size))
    body = next((line.font_size for line, total in zip(by_size, totals, strict=True) if total >= 0.6 * totals[-1]), 0)
    for line in lines:
        if line.font_size >= HEADING_SCALE * body and line.words <= MAX_HEADING_WORDS and not line.is_quoted:
            is_sentence = line.look == "plain" and not line.is_all_link and re.search(r"\w\w[.。]$", line.text)
            line.look = line.look if is_sentence else "heading"
        elif line.look == "heading" and line.font_size * HEADING_SCALE <= body and line.is_all_link and line.words <= 4:
            line.look = "plain"


def _find_posts(lines: list[Line]) -> None:
    """Marks embedded posts: a linked name with its @handle, and the linked lines below it."""
    left = 0
    for line in lines:
        if line.look == "heading" or not line.is_all_link:
            left = 0
        elif line.words <= 8 and _HANDLE.search(line.text):
            left = _MAX_POST_LINES
        if left:
            line.is_quoted, left = True, left - 1
