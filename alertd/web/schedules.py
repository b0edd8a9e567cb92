"""A digest schedule as the fields of a form."""

from dataclasses import dataclass
from typing import Self

from werkzeug.datastructures import MultiDict

from alertd.domain.schedule import DAYS, EVERY_DAY, parse_schedule


@dataclass(frozen=True, slots=True)
class ScheduleFields:
    how: str = ""  # "instant", "hourly", "daily" or "days"; empty for a topic that follows its user's
    days: tuple[str, ...] = DAYS[:1]
    at: str = "08:00"  # or several

    @classmethod
    def showing(cls, text: str | None) -> Self:
        if text is None:
            return cls()
        schedule = parse_schedule(text)
        if schedule.kind != "days":
            return cls(schedule.kind)
        how = "daily" if schedule.days == EVERY_DAY else "days"
        return cls(how, tuple(DAYS[day] for day in schedule.days), ", ".join(f"{at:%H:%M}" for at in schedule.times))

    @classmethod
    def posted(cls, form: MultiDict[str, str]) -> Self:
        return cls(form.get("how", ""), tuple(form.getlist("days")), form.get("at", ""))

    def text(self) -> str | None:
        """As the config writes it. Raises ValueError."""
        if self.how not in ("daily", "days"):
            return str(parse_schedule(self.how)) if self.how else None
        if not self.at or (self.how == "days" and not self.days):
            raise ValueError(f"choose {'at least one day' if self.at else 'a time'} for the digest")
        return str(parse_schedule(f"{'daily' if self.how == 'daily' else ','.join(self.days)} {self.at}"))
