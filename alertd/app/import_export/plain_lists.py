"""Reads plain lists of queries and feed addresses, as typed in an editor or saved from a spreadsheet."""

import re
from collections.abc import Iterator

from alertd.app.import_export.entries import ImportEntry, SourceEntry, TopicEntry
from alertd.base.errors import UsageError
from alertd.base.tables import alternatives, read_table

_BULLET = re.compile(r"(?:[-*+•–·]|\d{1,4}[.)])\s+")
_ADDRESS = re.compile(r"(?:^|(?<=[\s<(]))[\"']?((?:feed:)?(?:https?|feed)://[^\s<>\"]+)", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"www\.[\w.-]+(/\S*)?|[\w-]+(\.[\w-]+)*\.[a-z]{2,}/\S*|[a-z]+://\S*", re.IGNORECASE)
_HEADING = re.compile(
    r"(search |feed |rss |xml)?[ _]?(quer(y|ies)|keywords?|terms?|urls?|feeds?|address(es)?|links?):?"
)
_NAME_HEADINGS = ("name", "title", "topic")
_OPERATOR = re.compile(r"\b(?:AND|OR|NOT|NEAR|AROUND|allin\w+)\b|[(|]|(?<![^\s,;])-\S")


def read_list(text: str) -> Iterator[ImportEntry]:
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line and not re.fullmatch(r"[-=*_]+", line)]
    if lines and _HEADING.fullmatch(lines[0][1].lower()):
        del lines[0]
    for number, line in lines:
        bullet = _BULLET.match(line)
        yield _entry(f"line {number}", line[bullet.end() :] if bullet else line)


def read_spreadsheet(text: str) -> Iterator[ImportEntry]:
    """Reads the only column, or the columns whose headings say that they hold queries or addresses."""
    heading, rows = read_table(text, lambda cells: any(_HEADING.fullmatch(cell.lower()) for cell in cells))
    for number, cells in rows:
        if heading:
            row = list(zip(map(str.lower, heading), cells, strict=False))
            title = next((cell for name, cell in row if name in _NAME_HEADINGS), "")
            entries = (cell for name, cell in row if _HEADING.fullmatch(name) and cell.lower() not in ("", name))
            yield from (_entry(f"row {number}", cell, title) for cell in entries)
            continue
        filled = list(filter(None, cells))
        if len(filled) > 1 and not any(map(_ADDRESS.match, filled)):
            raise UsageError(f'row {number} has several columns; head the right one "query" or "url"')
        yield _entry(f"row {number}", " ".join(filled))


def _entry(place: str, entry: str, title: str = "") -> ImportEntry:
    if found := _ADDRESS.search(entry):
        url = found[1].rstrip(",;'")
        if url.count(")") > url.count("("):
            url = url.removesuffix(")")
        return SourceEntry(place, url, title or entry[: found.start()].strip(" \t:-–,<([]"), is_guessed=True)
    if _BARE_ADDRESS.fullmatch(entry):
        return SourceEntry(place, entry, title, is_guessed=True)
    return _topic(place, entry, title)


def _topic(place: str, entry: str, title: str) -> TopicEntry:
    """Reads "Jira, Confluence" as either of the two, where a query would need both."""
    parts = alternatives(entry)
    if len(parts) < 2:
        return TopicEntry(place, entry, title)
    if _OPERATOR.search(re.sub('"[^"]*"', "x", entry)):
        return TopicEntry(place, entry, title, notes=("a comma in a query means AND; write OR for alternatives",))
    query = " OR ".join(part if re.fullmatch(r'\S+|"[^"]*"', part) else f"({part})" for part in parts)
    return TopicEntry(place, query, title, notes=(f"read as alternatives: {query}",))
