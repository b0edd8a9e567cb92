"""Writes CSV that Excel opens rightly, and in which text from feeds stays text."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

_ROWS_AT_ONCE = 500
_CELL_CHARS = 16_000  # Excel holds 32,767 UTF-16 units, and spills the rest into a row of its own.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_FORMULA = '[\\s\ufeff\u200b"]*[=+@＝＋＠－-]'
# A spreadsheet would compute the first, and turn the others into a number, a date or a truth value.
_NOT_READ_AS_TEXT = re.compile(
    rf"{_FORMULA}|(?=.{{1,40}}$)(?:[\s\d.,:/()%$€£e-]*\d[\s\d.,:/()%$€£+-]*|true|false"
    r"|[\d ./-]*(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ,./-]*\d[\d ,./-]*)$",
    re.IGNORECASE,
)
# Where Excel expects the other separator, it ignores the quotes and starts a cell after that one.
_OTHER = {",": ";", ";": ","}
_CELL_IN_TEXT = {separator: re.compile(f"{other}(?={_FORMULA})") for separator, other in _OTHER.items()}


def as_text(value: str, separator: str) -> str:
    """Put untrusted text on one line, with an apostrophe wherever a spreadsheet would take it for something else."""
    # Nearly all texts need only the line breaks replaced, which is many times faster than a pattern.
    if not (value := value.replace("\n", " ")).isprintable():
        value = _UNPRINTABLE.sub(" ", value)
    value = _CELL_IN_TEXT[separator].sub(f"{_OTHER[separator]}'", value)[:_CELL_CHARS]
    return f"'{value}" if _NOT_READ_AS_TEXT.match(value) else value


def as_link(url: str, separator: str) -> str:
    """Make an address as safe as `as_text` does, but with escapes, so that it still leads to its page."""
    if _OTHER[separator] in url:
        url = re.sub(f"(?<={_OTHER[separator]})[=+@-]", lambda found: f"%{ord(found[0]):X}", url)
    return as_text(url, separator)


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]], separator: str) -> Iterator[bytes]:
    yield codecs.BOM_UTF8  # Without it, Excel reads the file in the system's old code page.
    remaining = chain([header], rows)
    while part := list(islice(remaining, _ROWS_AT_ONCE)):
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=separator).writerows(part)
        yield buffer.getvalue().encode()
