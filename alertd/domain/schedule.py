"""Works out when digests are due. Times are seconds since 1970, and are always passed in."""

import re
import unicodedata
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Literal
from zoneinfo import ZoneInfo

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
EVERY_DAY = tuple(range(7))
USUAL_TIME = time(8)
LAST_DAY = 31  # of any month
MAX_LENGTH = 300

_HINT = 'write "instant", "hourly", "daily 08:00", "mon,thu 07:30" or "monthly 1 08:00"'
_INSTANT = re.compile(r"instant(ly)?|immediate(ly)?|as[ -]it[ -]happens|real[ -]?time")
_HOURS = re.compile(r"hourly|(?:every|each|once an?|once per) (?:([0-9]{1,2}) ?)?(?:hours?|hrs?|h)")
_TIME = re.compile(
    r"""(?<![\w:]) (?<![0-9][.])
    (?: (noon|midnight) | ([0-9]{1,2}) (?:[:.h]?([0-5][0-9])(?::00)?)? (?:[ ]?(?:([ap])[.]?m\b[.]?|h))? )
    (?![\w:]|[.][0-9])""",
    re.VERBOSE,
)
_RANGE = re.compile(r"\.? ?(?:[-‐-―]|\bto\b|\bthrough\b|\bthru\b) ?")
_MONTHLY = re.compile(r"\bmonth(?:ly)?\b")
# A number is a day of the month unless it is written as a time.
_MONTH_DAY = re.compile(
    r"""(?<![\w:@-]) (?<![0-9][.]) (?<!\bat[ ])
    (?: (first|start|last|end) | ([0-9]{1,2}) (?:st|nd|rd|th)? )
    (?![\w:-] | [.][0-9] | [ ]?(?:[ap][.]?m\b|h\b|o'clock))""",
    re.VERBOSE,
)
_FILLERS = {"every", "each", "on", "at", "and", "once", "a", "per", "o'clock"}
_DAILY, _WEEKLY = {"daily", "day", "everyday"}, {"weekly", "week"}
_DAY_SETS = {"weekday": range(5), "workday": range(5), "weekend": range(5, 7)}


@dataclass(frozen=True, slots=True)
class Schedule:
    kind: Literal["instant", "hourly", "days", "monthly"]
    days: tuple[int, ...] = ()  # of the week from 0, or of the month from 1
    times: tuple[time, ...] = ()

    def __str__(self) -> str:
        if not self.times:
            return self.kind
        if self.kind == "monthly":
            days = f"monthly {','.join(map(str, self.days))}"
        else:
            days = "daily" if self.days == EVERY_DAY else ",".join(DAYS[day][:3] for day in self.days)
        return f"{days} {','.join(f'{at:%H:%M}' for at in self.times)}"

    def next_after(self, now: float, timezone: str) -> float | None:
        """Finds the first slot later than `now`. An instant schedule has none."""
        if self.kind == "instant":
            return None
        zone = ZoneInfo(timezone)
        local = datetime.fromtimestamp(int(now), zone)
        if self.kind == "hourly":
            return int(now) - 60 * local.minute - local.second + 3600
        dates = (local.date() + timedelta(days) for days in range(-1, 63 if self.kind == "monthly" else 9))
        return min(slot for day in dates for slot in self._slots(day, zone) if slot > now)

    def after_edit(self, old_due: float | None, served_at: float | None, now: float, timezone: str) -> float | None:
        """Finds the first due time of a topic that has just been moved to this schedule."""
        if old_due is not None and old_due <= now:
            return old_due or now
        zone = ZoneInfo(timezone)
        today = datetime.fromtimestamp(now, zone).date()
        slots = list(self._slots(today, zone))
        due_on, served_on = (at and datetime.fromtimestamp(at, zone).date() for at in (old_due, served_at))
        # Moving today's digest to an hour that has passed must neither cancel it nor repeat it.
        if slots and max(slots) <= now and due_on == today != served_on:
            return now
        return self.next_after(now, timezone)

    def _slots(self, day: date, zone: ZoneInfo) -> Iterator[float]:
        """Yields a day's slots. A time that the clocks repeat comes once; one that they skip comes after the jump."""
        if self._falls_on(day):
            yield from (datetime.combine(day, at, zone).timestamp() for at in self.times)

    def _falls_on(self, day: date) -> bool:
        if self.kind != "monthly":
            return day.weekday() in self.days
        last = monthrange(day.year, day.month)[1]
        return any(min(wanted, last) == day.day for wanted in self.days)


@lru_cache(1000)
def parse_schedule(text: str) -> Schedule:
    """Reads a schedule as people type it. Raises ValueError, which says what to write."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a schedule has at most {MAX_LENGTH} characters: {_HINT}")
    visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    try:
        return _read(" ".join(visible.lower().replace("’", "'").split()).rstrip("."))
    except ValueError as problem:
        raise ValueError(f"{text!r} is not a schedule ({problem}): {_HINT}") from None


def _read(text: str) -> Schedule:
    if _INSTANT.fullmatch(text):
        return Schedule("instant")
    if found := _HOURS.fullmatch(text):
        return _every_few_hours(int(found[1] or 1))
    if _MONTHLY.search(text):
        return _monthly(text)
    if re.search(r"\bevery [0-9]|^[0-9]{1,2} (?![ap]\.?m|o'clock)", text):
        raise ValueError("only hours can be counted")
    times = {_time(found) for found in _TIME.finditer(text)}
    # Which days come before, between and after the times.
    parts = [_words(part) for part in _TIME.sub("\n", text).split("\n")]
    days = [_days(part) for part in parts]
    if sum(map(bool, days)) > 1 and len(times) > 1:
        raise ValueError("all its days must have the same times")
    words, named = set().union(*parts), set().union(*days)
    if not (times or words):
        raise ValueError("it names no day or time")
    usual = (0,) if words & _WEEKLY else EVERY_DAY
    return Schedule("days", tuple(sorted(named or usual)), tuple(sorted(times or [USUAL_TIME])))


def _monthly(text: str) -> Schedule:
    if re.search(r"\b[0-9]{1,2} [0-9]{1,2}(?: |$)(?![ap]\.?m)", text):
        raise ValueError("put a comma between two days, and write a time as 08:00")
    days = {int(n) if n else 1 if word in ("first", "start") else LAST_DAY for word, n in _MONTH_DAY.findall(text)}
    if wrong := [day for day in days if not 1 <= day <= LAST_DAY]:
        raise ValueError(f"no month has a day {wrong[0]}")
    rest = _MONTH_DAY.sub(" ", _MONTHLY.sub(" ", text))
    times = {_time(found) for found in _TIME.finditer(rest)}
    if others := [word for word in _words(_TIME.sub(" ", rest)) if word not in ("the", "of", "day")]:
        raise ValueError(f"{others[0]!r} is no day of the month or time")
    return Schedule("monthly", tuple(sorted(days or [1])), tuple(sorted(times or [USUAL_TIME])))


def _every_few_hours(step: int) -> Schedule:
    if not step or 24 % step:
        raise ValueError("the hours must divide a day")
    if step == 1:
        return Schedule("hourly")
    return Schedule("days", EVERY_DAY, tuple(map(time, range(USUAL_TIME.hour % step, 24, step))))


def _time(found: re.Match[str]) -> time:
    name, hours, minutes, half = found.groups()
    if name:
        return time(12 if name == "noon" else 0)
    hour, minute = int(hours), int(minutes or 0)
    if (hour, minute) > (24, 0) or (half and not 1 <= hour <= 12):
        raise ValueError(f"there is no such time as {found[0]}")
    return time(hour % 12 + 12 * (half == "p") if half else hour % 24, minute)


def _words(text: str) -> list[str]:
    return [word for word in re.split(r"[ ,;&/+@.:]+", _RANGE.sub("-", text)) if word and word not in _FILLERS]


def _days(words: list[str]) -> set[int]:
    days: set[int] = set()
    for word in words:
        if word.removesuffix("s") in _DAY_SETS:
            days.update(_DAY_SETS[word.removesuffix("s")])
        elif word not in _DAILY | _WEEKLY:
            first, dash, last = word.partition("-")
            start, end = _day(first, word), _day(last if dash else first, word)
            days.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    return days


def _day(name: str, word: str) -> int:
    for start in (name, name.removesuffix("s")):
        if len(start) >= 2 and (found := [number for number, day in enumerate(DAYS) if day.startswith(start)]):
            return found[0]
    raise ValueError(f"{word!r} is no day or time")
