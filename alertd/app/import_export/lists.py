"""Plain lists of queries and feed addresses, as typed in an editor or saved from a spreadsheet."""

import csv
import re
from collections.abc import Iterator

from alertd.app.import_export.wanted import Wanted, WantedSource, WantedTopic
from alertd.base.errors import UsageError

_BULLET = re.compile(r"(?:[-*+•–·]|\d{1,4}[.)])\s+")
_ADDRESS = re.compile(r"(?:^|(?<=[\s<(]))[\"']?((?:feed:)?(?:https?|feed)://[^\s<>\"]+)", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"www\.[\w.-]+(/\S*)?|[\w-]+(\.[\w-]+)*\.[a-z]{2,}/\S*|[a-z]+://\S*", re.IGNORECASE)
_HEADING = re.compile(
    r"(search |feed |rss |xml)?[ _]?(quer(y|ies)|keywords?|terms?|urls?|feeds?|address(es)?|links?):?"
)
_NAME_HEADINGS = ("name", "title", "topic")


def read_list(text: str) -> Iterator[Wanted]:
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line and not re.fullmatch(r"[-=*_]+", line)]
    if lines and _HEADING.fullmatch(lines[0][1].lower()):
        del lines[0]
    for number, line in lines:
        bullet = _BULLET.match(line)
        yield _wanted(f"line {number}", line[bullet.end() :] if bullet else line)


def read_table(text: str) -> Iterator[Wanted]:
    """One column; or several, under a heading that says which holds the queries or addresses."""
    lines = text.splitlines(keepends=True)
    delimiter = max(",;\t", key=lambda mark: sum(mark in line for line in lines[:20]))
    try:
        rows = [(n, [cell.strip() for cell in row]) for n, row in enumerate(csv.reader(lines, delimiter=delimiter), 1)]
    except csv.Error as error:
        raise UsageError(f"not readable as CSV: {error}") from None
    rows = [(number, cells) for number, cells in rows if any(cells) and not re.match(r"# |sep=", cells[0])]
    for start, (_, cells) in enumerate(rows[:10], 1):
        headings = [cell.lower() for cell in cells]
        if any(map(_HEADING.fullmatch, headings)):
            for number, cells in rows[start:]:
                row = list(zip(headings, cells, strict=False))
                title = next((cell for heading, cell in row if heading in _NAME_HEADINGS), "")
                entries = (
                    cell for heading, cell in row if _HEADING.fullmatch(heading) and cell.lower() not in ("", heading)
                )
                yield from (_wanted(f"row {number}", cell, title) for cell in entries)
            return
    for number, cells in rows:
        filled = list(filter(None, cells))
        if len(filled) > 1 and not any(map(_ADDRESS.match, filled)):
            raise UsageError(f'row {number} has several columns; head the right one "query" or "url"')
        yield _wanted(f"row {number}", " ".join(filled))


def _wanted(place: str, entry: str, title: str = "") -> Wanted:
    if found := _ADDRESS.search(entry):
        url = found[1].rstrip(",;'")
        if url.count(")") > url.count("("):
            url = url.removesuffix(")")
        return WantedSource(place, url, title or entry[: found.start()].strip(" \t:-–,<([]"))
    if _BARE_ADDRESS.fullmatch(entry):
        return WantedSource(place, entry, title)
    return WantedTopic(place, entry, title)
