"""Reads a plain-text mail as the lines that its HTML twin would have: a title beside a URL is a linked title."""

import re
from collections.abc import Iterator

from alertd.sources.mail.lines import Line, Link, Look
from alertd.sources.mail.mime import URL
from alertd.sources.mail.trackers import target_of

WRAP_COLUMN = 72
MAX_TITLE = 200

_RULE = re.compile(r"(?:[-=_*~#%─━—] ?){3,}")
_BULLET = re.compile(r"(?:[-*•·▪►→+]{1,2}|#{1,4}|\d{1,3}[.)])\s+")
_FOOTNOTE = re.compile(r"^ *\[(\d{1,4})\]:? +<?(https?://[^\s>]+)>? *$", re.MULTILINE)
_MARKDOWN_LINK = re.compile(r"\[([^][\n]{1,300})\]\((https?://[^\s)]{1,2000})\)")
_WRAPPED_URL = re.compile(rf"[<(\[] ?({URL.pattern}?) ?[>)\]](?![\w/)])|({URL.pattern})", re.IGNORECASE)
_TITLE_FIELD = re.compile(r"Title: +")


def plain_lines(text: str) -> list[Line]:
    notes = dict(_FOOTNOTE.findall(text))
    text = _MARKDOWN_LINK.sub(r"\1 <\2>", _FOOTNOTE.sub("", text))
    if notes:
        text = re.sub(r"\[(\d{1,4})\]", lambda mark: f"<{notes.pop(mark[1])}>" if mark[1] in notes else mark[0], text)
    return [line for paragraph in _paragraphs(text) for entry in _entries(paragraph) for line in _lines(entry)]


def _paragraphs(text: str) -> Iterator[list[str]]:
    """Yields the paragraphs. A line of dashes is an empty one, unless it underlines a heading."""
    paragraph: list[str] = []
    for line in [*text.splitlines(), ""]:
        is_rule = bool(_RULE.fullmatch(line.strip()))
        if is_rule and len(paragraph) == 1 and len(paragraph[0]) < MAX_TITLE:
            yield [f"# {paragraph.pop().strip(' *')}"]
            continue
        if paragraph and (is_rule or not line.strip() or _BULLET.match(line.lstrip())):
            yield paragraph
            paragraph = []
        if is_rule:
            yield []
        elif line.strip():
            paragraph.append(line)


def _entries(paragraph: list[str]) -> Iterator[list[str]]:
    """Cuts a list without blank lines after each URL."""
    ends = [number for number, line in enumerate(paragraph, 1) if URL.search(line.split()[-1])]
    cuts = ends[:-1] if paragraph and not _TITLE_FIELD.match(paragraph[0]) else []
    for start, end in zip([0, *cuts], [*cuts, len(paragraph)], strict=True):
        yield paragraph[start:end]


def _lines(entry: list[str]) -> Iterator[Line]:
    if not entry:
        yield Line("")
        return
    marker = _BULLET.match(entry[0].lstrip()) or _TITLE_FIELD.match(entry[0])
    rows = [entry[0].lstrip()[marker.end() :] if marker else entry[0], *entry[1:]]
    is_heading = bool(marker and marker[0].startswith("#"))
    url, before, after = _around_link(rows)
    title, summary = _title_and_summary(before)
    is_title = 0 < len(title) <= MAX_TITLE and not re.search(r"[^.]\.$|[,:;]$", title)
    if not url:
        is_heading |= is_title and (title.isupper() or title.startswith("=="))
        look: Look = "heading" if is_heading else "bold" if is_title and not (summary or marker) else "plain"
        yield from [Line(title, [], look), Line(summary)] if is_heading and summary else [Line(_join(before), [], look)]
    elif title and (is_title or (summary and len(title) <= MAX_TITLE and len(before[0]) < WRAP_COLUMN - 10)):
        yield Line(title, [Link(0, len(title), url)], "heading" if is_heading else "plain", bool(marker))
        yield from (Line(text) for text in (summary, _join(after)) if text)
    else:
        opening = _join(before)
        text = _join([opening, url, *after])
        start = len(opening) + bool(opening)
        yield Line(text, [Link(start, start + len(url), url)], is_bullet=bool(marker))


def _around_link(rows: list[str]) -> tuple[str, list[str], list[str]]:
    """Returns the link that has a row to itself, or else the first, with the rows before and after it."""
    found = [(number, match) for number, row in enumerate(rows) if (match := _WRAPPED_URL.search(row))]
    alone = [(number, match) for number, match in found if not re.search(r"\w", rows[number][: match.start()])]
    for number, match in alone or found:
        if url := target_of(match[1] or match[2].rstrip(".,;")):
            opening, closing = rows[number][: match.start()].rstrip(" -–—|(\\"), rows[number][match.end() :]
            return url, [*rows[:number], *filter(None, [opening])], [closing.lstrip(" -–—:|"), *rows[number + 1 :]]
    return "", rows, []


def _title_and_summary(rows: list[str]) -> tuple[str, str]:
    """Divides rows into a title and a summary.

    The title runs on while the next word would not have fitted on its row.
    """
    count = 1
    while (
        count < len(rows) and len(rows[count - 1]) + 1 + len(_join(rows[count : count + 1]).split(" ")[0]) > WRAP_COLUMN
    ):
        if re.match(r"\w+: ", rows[count]) or len(rows[count - 1]) > WRAP_COLUMN + 8:
            break
        count += 1
    return _join(rows[:count]), _join(rows[count:])


def _join(rows: list[str]) -> str:
    return " ".join(" ".join(rows).split())
