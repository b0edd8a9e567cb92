"""Reads CSV as spreadsheets save it: with any usual delimiter, a title above the heading, and blank rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from alertd.base.errors import UsageError

_DELIMITERS = ",;\t"
_NO_DELIMITER = "\x1f"
_HEADING_WITHIN = 30  # lines
_MAX_HEADING = 100_000  # characters
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)
# Commas, semicolons and line breaks part alternatives, but for those in quotes, in 10,000 and in "Acme, Inc.".
_ALTERNATIVE = re.compile(
    r"""(?:["“„«][^"“”»]*["“”»] | (?<=\d),(?=\d{3}\b) | [^,;，、；\r\n]
      | ,(?=\s*(?i:inc|ltd|limited|llc|llp|l\.?p|plc|corp|co|gmbh|ag|s\.?a|n\.?v|jr|sr)\.?\s*(?:[,;]|$)))+""",
    re.VERBOSE,
)


class Row(NamedTuple):
    line: int
    cells: list[str]


class CsvTable(NamedTuple):
    heading: list[str]  # empty if the table has none
    rows: Iterator[Row]


def read_table(text: str, is_heading: Callable[[list[str]], bool]) -> CsvTable:
    """Finds the first row that `is_heading` accepts, and gives the rows below it; without one, all rows.

    Cells are stripped, and a row has as many as the heading. Blank rows, `# comments`, code fences and repeated
    headings are left out. Reading the rows raises UsageError for one whose cells cannot be told apart.
    """
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    text = text.rstrip("\x1a")
    top = [line[:_MAX_HEADING] for line in islice(io.StringIO(text, newline=""), _HEADING_WITHIN)]
    declared = _DECLARED_DELIMITER.match(top[0]) if top else None
    by_use = sorted(_DELIMITERS, key=lambda mark: -sum(mark in line for line in top))
    delimiters = [declared[1]] if declared and declared[1] not in '" \r' else [*by_use, "|"]
    for number, line in enumerate(top, 1):
        readings = [(_cells(line, delimiter), delimiter) for delimiter in delimiters]
        if headings := [reading for reading in readings if is_heading(reading[0])]:
            heading, delimiter = max(headings, key=lambda reading: len(reading[0]))
            # In a single column, a spreadsheet leaves other countries' delimiters unquoted.
            return CsvTable(heading, _rows(text, number, delimiter if len(heading) > 1 else _NO_DELIMITER, heading))
    return CsvTable([], _rows(text, 1 if declared else 0, delimiters[0], []))


def alternatives(cell: str) -> list[str]:
    """Cuts a cell such as "Jira, Confluence" into the things that it lists."""
    return list(filter(None, map(str.strip, _ALTERNATIVE.findall(cell))))


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _rows(text: str, skipped: int, delimiter: str, heading: list[str]) -> Iterator[Row]:
    # An open quotation mark swallows all that follows, so it shows in whether this last line comes out as a row.
    lines = islice(io.StringIO(f"{text}\n{_NO_DELIMITER * 3}", newline=""), skipped, None)
    reader, end = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), skipped
    for written in reader:
        line, end = end + 1, skipped + reader.line_num
        cells = [cell.strip() for cell in written]
        if end > line and written[-1].endswith(_NO_DELIMITER):
            raise UsageError(f"line {line} opens a quotation mark that is not closed")
        if not any(cells) or cells == heading or (cells[0].startswith(("# ", "```")) and not any(cells[1:])):
            continue
        if len(cells) == 1 < len(heading) and cells[0].startswith("#"):
            continue
        if heading and any(cells[len(heading) :]):
            raise UsageError(f"line {line} has more cells than the heading; quote text that holds {delimiter!r}")
        yield Row(line, (cells + [""] * len(heading))[: len(heading or cells)])
