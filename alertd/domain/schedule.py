"""When digests are due. No I/O: times are seconds since 1970, passed in."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Literal
from zoneinfo import ZoneInfo

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
EVERY_DAY = tuple(range(7))
USUAL_TIME = time(8)
MAX_LENGTH = 300

_HINT = 'write "instant", "hourly", "daily 08:00" or "mon,thu 07:30"'
_INSTANT = re.compile(r"instant(ly)?|immediate(ly)?|as[ -]it[ -]happens|real[ -]?time")
_HOURS = re.compile(r"hourly|(?:every|each|once an?|once per) (?:([0-9]{1,2}) ?)?(?:hours?|hrs?|h)")
_TIME = re.compile(
    r"""(?<![\w:]) (?<![0-9][.])
    (?: (noon|midnight) | ([0-9]{1,2}) (?:[:.h]?([0-5][0-9])(?::00)?)? (?:[ ]?(?:([ap])[.]?m\b[.]?|h))? )
    (?![\w:]|[.][0-9])""",
    re.VERBOSE,
)
_RANGE = re.compile(r"\.? ?(?:[-‐-―]|\bto\b|\bthrough\b|\bthru\b) ?")
_FILLERS = {"every", "each", "on", "at", "and", "once", "a", "per", "o'clock"}
_DAILY, _WEEKLY = {"daily", "day", "everyday"}, {"weekly", "week"}
_DAY_SETS = {"weekday": range(5), "workday": range(5), "weekend": range(5, 7)}


@dataclass(frozen=True, slots=True)
class Schedule:
    kind: Literal["instant", "hourly", "days"]
    days: tuple[int, ...] = ()
    times: tuple[time, ...] = ()

    def __str__(self) -> str:
        if self.kind != "days":
            return self.kind
        days = "daily" if self.days == EVERY_DAY else ",".join(DAYS[day][:3] for day in self.days)
        return f"{days} {','.join(f'{at:%H:%M}' for at in self.times)}"

    def next_after(self, now: float, timezone: str) -> float | None:
        """The first slot later than `now`. An instant schedule has none."""
        if self.kind == "instant":
            return None
        zone = ZoneInfo(timezone)
        local = datetime.fromtimestamp(int(now), zone)
        if self.kind == "hourly":
            return int(now) - 60 * local.minute - local.second + 3600
        dates = (local.date() + timedelta(days) for days in range(-1, 9))
        return min(slot for day in dates for slot in self._slots(day, zone) if slot > now)

    def after_edit(self, old_due: float | None, now: float, timezone: str) -> float | None:
        """The first due time of a topic that has just been moved to this schedule."""
        if old_due is not None and old_due <= now:
            return old_due or now
        zone = ZoneInfo(timezone)
        today = datetime.fromtimestamp(now, zone).date()
        slots = list(self._slots(today, zone))
        # Moving today's digest to an hour that has passed must not cancel it.
        if old_due and slots and max(slots) <= now and datetime.fromtimestamp(old_due, zone).date() == today:
            return now
        return self.next_after(now, timezone)

    def _slots(self, day: date, zone: ZoneInfo) -> Iterator[float]:
        """A time that the clocks repeat is its first occurrence; one that they skip falls as long after the jump."""
        if day.weekday() in self.days:
            yield from (datetime.combine(day, at, zone).timestamp() for at in self.times)


@lru_cache(1000)
def parse_schedule(text: str) -> Schedule:
    """Raises ValueError, which says what to write."""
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
