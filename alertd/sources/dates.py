"""Reads dates, but only those that are beyond doubt: a misread one could hide a new item as backlog."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_LAST_PLACEHOLDER_YEAR = 1970  # The zero of one clock or another stands for "unknown".
_HOURS = {"UT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_HOURS |= {"AST": -4, "ADT": -3, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9}
# dateutil would read "GMT+9" as nine hours behind, as POSIX does, and trips on remarks, foreign weekdays
# and the names of zones.
_NOISE = re.compile(
    r"(?:GMT|UTC) ?(?=[+-]\d)|(?<=:\d\d )[A-Z]{2,4}T ?(?=[+-]\d)|\(.*|^[^\W\d]+\.?,|\+(?=-\d)"
    r"|(?:(?<=:\d\d [+-]\d{4})|(?<=[+-]\d\d:\d\d)) [A-Z]+$"
    r"|\[?[A-Z]\w+/[A-Z]\w+\]?$|(?<=\d) (?:[A-Z][A-Za-z.]* )+Time$"
)
_NUMBERS_ALONE = re.compile(r"\d\d?([-/.])\d\d?\1(\d+)")
_YEAR_WITHOUT_CENTURY = re.compile(r"(?<![-+:.\d])00\d\d\b")  # dateutil would read the year 0001 as 2001.
# Nearly every feed and server writes one of these, which Python itself reads several times faster than dateutil.
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)", re.A)
_RFC_822 = re.compile(
    r"\w{3}, \d\d (?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec) 2\d{3} \d\d:\d\d:\d\d (?:GMT|[+-]\d{4})", re.A
)
_DEFAULT, _OTHER_DEFAULT = datetime(4, 1, 1), datetime(4, 3, 3)  # noqa: DTZ001


def read_date(text: str) -> datetime | None:
    """Gives the time in UTC, which is also assumed where no known zone is given."""
    if not (text := text.strip()[:100]):
        return None
    try:
        date = _parsed(text)
        date = date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        return None
    return date if date.year > _LAST_PLACEHOLDER_YEAR else None


def _parsed(text: str) -> datetime:
    if _RFC_3339.fullmatch(text):
        return datetime.fromisoformat(text)
    if _RFC_822.fullmatch(text):
        return parsedate_to_datetime(text)
    from dateutil import parser

    text = _NOISE.sub("", text).strip()
    numbers = _NUMBERS_ALONE.match(text)
    if _YEAR_WITHOUT_CENTURY.search(text) or (numbers and len(numbers[2]) != 4):
        raise ValueError(text)
    dotted = bool(numbers and numbers[1] == ".")  # Dots are written with the day first.
    date = parser.parse(text, default=_DEFAULT, dayfirst=dotted, tzinfos=_offset)
    # A second reading differs if the day is missing, or if day and month can be swapped.
    in_doubt = numbers or date.day == _DEFAULT.day
    if in_doubt and date != parser.parse(text, default=_OTHER_DEFAULT, dayfirst=bool(numbers), tzinfos=_offset):
        raise ValueError(text)
    return date


def _offset(name: str | None, seconds: int | None) -> int:
    return 3600 * _HOURS.get(name or "", 0) if seconds is None else seconds
