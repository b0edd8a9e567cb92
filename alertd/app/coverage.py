"""Sums up a list of alerts for the printable report: its stories, its alerts over time and its top outlets."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from alertd.app.reports import decisions, outlet
from alertd.app.stories import as_stories
from alertd.domain.item import StoredItem
from alertd.store import items
from alertd.store.list_filter import ListFilter
from alertd.workspace.roster import Subscription
from alertd.workspace.workspace import Workspace

PAGE_SIZE = 500
TOP_OUTLETS = 10
MOST_BARS = 92

Step = Literal["day", "week", "month", "year"]


class Bar(NamedTuple):
    start: date
    alerts: int


@dataclass(frozen=True, slots=True)
class Coverage:
    """Sums up a list of alerts. The figures cover the whole list, and the stories one page of it."""

    alerts: int
    voted_down: int
    first_day: date
    last_day: date
    step: Step
    bars: list[Bar]
    outlets: int
    top_outlets: list[tuple[str, int]]
    stories: list[list[StoredItem]]  # newest first


def coverage(workspace: Workspace, subscription: Subscription, chosen: ListFilter, start: int = 0) -> Coverage:
    zone, dated, voted_down = ZoneInfo(subscription.user.timezone), [], 0
    outlets: Counter[str] = Counter()
    for row in decisions(workspace, subscription, chosen):
        dated.append((row["date"], row["item_id"]))
        outlets[outlet(row["publisher"] or row["url"], row["source"])] += 1
        voted_down += row["relevant"] == 0
    dated.sort(reverse=True)
    by_day = Counter(datetime.fromtimestamp(when, zone).date() for when, _ in dated)
    first, last = _range(chosen, by_day, zone)
    step, bars = _bars(by_day, first, last)
    stored = items.by_ids(workspace.db, [item_id for _, item_id in dated[start : start + PAGE_SIZE]])
    stories = as_stories(list(stored.values()), subscription.topic.language, {})
    stories.sort(key=lambda story: (story[0].date, story[0].id), reverse=True)
    top = sorted(outlets.items(), key=lambda pair: (-pair[1], pair[0]))[:TOP_OUTLETS]
    return Coverage(len(dated), voted_down, first, last, step, bars, len(outlets), top, stories)


def _range(chosen: ListFilter, by_day: Counter[date], zone: ZoneInfo) -> tuple[date, date]:
    """Return the first and the last day. An end that is open or still to come is taken from the alerts or today."""
    now = datetime.now(zone)
    last = datetime.fromtimestamp(min(now.timestamp(), (chosen.before or float("inf")) - 1), zone).date()
    first = min(by_day, default=last) if chosen.since is None else datetime.fromtimestamp(chosen.since, zone).date()
    return first, max(first, last, *by_day)


def _bars(by_day: Counter[date], first: date, last: date) -> tuple[Step, list[Bar]]:
    days = (last - first).days + 1
    lengths: dict[Step, int] = {"day": 1, "week": 7, "month": 31}
    step: Step = next((step for step, length in lengths.items() if days <= MOST_BARS * length), "year")
    counts: Counter[date] = Counter()
    for number in range(days):
        day = first + timedelta(number)
        counts[max(first, _start_of(step, day))] += by_day.get(day, 0)
    return step, [Bar(*pair) for pair in counts.items()]


def _start_of(step: Step, day: date) -> date:
    if step in ("day", "week"):
        return day - timedelta(day.weekday() if step == "week" else 0)
    return day.replace(month=day.month if step == "month" else 1, day=1)
