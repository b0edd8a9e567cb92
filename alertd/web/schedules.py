"""Turns a digest schedule into the fields of a form, and back."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from werkzeug.datastructures import MultiDict

from alertd.base.wording import shorten
from alertd.domain.schedule import DAYS, EVERY_DAY, parse_schedule

# "8,15" and "8 15" are a quarter past eight to some, and two digests to others.
_HOUR_OR_MINUTES = re.compile(r"(?<![\w:.])(?<![0-9],)([01]?[0-9]|2[0-3])(?:[,;]| +)([0-5][0-9])(?![0-9:.]|,[0-9])")


@dataclass(frozen=True, slots=True)
class ScheduleFields:
    how: str = ""  # "instant", "hourly", "daily", "days" or "monthly"; empty for a topic that follows its user's
    days: tuple[str, ...] = DAYS[:1]
    at: str = "08:00"  # or several
    dates: str = "1"  # the days of the month

    @classmethod
    def showing(cls, text: str | None) -> Self:
        if text is None:
            return cls()
        schedule = parse_schedule(text)
        at = ", ".join(f"{at:%H:%M}" for at in schedule.times)
        if schedule.kind == "monthly":
            return cls("monthly", at=at, dates=", ".join(map(str, schedule.days)))
        if schedule.kind != "days":
            return cls(schedule.kind)
        how = "daily" if schedule.days == EVERY_DAY else "days"
        return cls(how, tuple(DAYS[day] for day in schedule.days), at)

    @classmethod
    def posted(cls, form: MultiDict[str, str]) -> Self:
        return cls(form.get("how", ""), tuple(form.getlist("days")), form.get("at", ""), form.get("dates", "1"))

    def text(self) -> str | None:
        """Write the schedule as the config does. Raises ValueError."""
        if self.how not in ("daily", "days", "monthly"):
            return str(parse_schedule(self.how)) if self.how else None
        if not self.at or (self.how == "days" and not self.days):
            raise ValueError(f"choose {'at least one day' if self.at else 'a time'} for the digest")
        if self.how == "monthly":
            return str(parse_schedule(f"monthly {_dates(self.dates)} {_times(self.at)}"))
        return str(parse_schedule(f"{'daily' if self.how == 'daily' else ','.join(self.days)} {_times(self.at)}"))


def _dates(typed: str) -> str:
    """Read the field of days of the month."""
    with suppress(ValueError):
        if typed.strip() and ":" not in typed:
            return ",".join(map(str, parse_schedule(f"monthly {typed}").days))
    raise ValueError(f"“{shorten(typed, 40)}” is not a day of the month; write one from 1 to 31, or several: 1, 15")


def _times(typed: str) -> str:
    """Read the field of times. What is wrong is said in the form's terms, and not in the config's."""
    typed = unicodedata.normalize("NFKC", typed).strip()
    if found := _HOUR_OR_MINUTES.search(typed):
        hour, second = found.groups()
        two_times = f", or {hour:0>2}:00, {second}:00 for two digests" if 0 < int(second) < 24 else ""
        raise ValueError(f"“{found[0]}” is not clear as a time; write {hour:0>2}:{second}{two_times}")
    with suppress(ValueError):
        schedule = parse_schedule(f"daily {typed}")
        if schedule.days == EVERY_DAY and re.search(r"[0-9]|noon|midnight", typed, re.I):
            return ",".join(f"{at:%H:%M}" for at in schedule.times)
    raise ValueError(f"“{shorten(typed, 40)}” is not a time of day; write one such as 08:00, or several: 08:00, 17:30")
