"""Keeps the stored due times in step with the config and the clock."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from alertd.domain.schedule import parse_schedule
from alertd.store import due_times
from alertd.store.database import Database
from alertd.store.due_times import DueTime
from alertd.workspace.roster import Roster, Subscription

PAUSED = "paused"


def current(
    db: Database, subscriptions: Collection[Subscription], stored: Mapping[int, DueTime], now: float
) -> list[DueTime]:
    """Gives the due times under the present schedules, whether or not those have been stored yet."""
    listed_at = due_times.listed_at(db, (one.id for one in subscriptions if one.id not in stored))
    return [
        # Counting from when it was written keeps the first slot even if nothing ran until after it.
        _rescheduled(one, stored[one.id], now)
        if one.id in stored
        else following(one, min(now, listed_at.get(one.id) or now))
        for one in subscriptions
    ]


def _rescheduled(subscription: Subscription, stored: DueTime, now: float) -> DueTime:
    schedule, zone = PAUSED if subscription.paused else subscription.digest, subscription.user.timezone
    if (schedule, zone) == (stored.schedule, stored.timezone):
        return stored
    fresh = stored._replace(schedule=schedule, timezone=zone, due_at=None)
    if subscription.paused:
        return fresh
    return fresh._replace(due_at=parse_schedule(schedule).after_edit(stored.due_at, stored.served_at, now, zone))


def following(subscription: Subscription, now: float) -> DueTime:
    schedule, zone = subscription.digest, subscription.user.timezone
    if subscription.paused:
        return DueTime(subscription.id, PAUSED, zone, None)
    return DueTime(subscription.id, schedule, zone, _next_slot(schedule, zone, now))


@lru_cache(1000)
def _next_slot(schedule: str, zone: str, now: float) -> float | None:
    """Remembers its answers, since thousands of topics share a few schedules."""
    return parse_schedule(schedule).next_after(now, zone)


def advance(db: Database, subscriptions: Iterable[Subscription], now: float) -> None:
    """Moves on to the next slot. However many were missed, one digest has served them all."""
    due_times.put(db, [following(one, now)._replace(served_at=now) for one in subscriptions], now)


def follow_roster(db: Database, roster: Roster, now: float) -> None:
    stored = due_times.every(db)
    wanted = current(db, roster.subscriptions.values(), stored, now)
    due_times.put(db, [one for one in wanted if one != stored.get(one.subscription_id)], now)
    if gone := stored.keys() - roster.subscriptions.keys():
        due_times.remove(db, gone)


def follow_clock(db: Database, roster: Roster, now: float) -> None:
    """Brings back the due times that a clock which ran ahead has left too far off."""
    ahead = (roster.subscriptions[id] for id in due_times.set_in_the_future(db, now) if id in roster.subscriptions)
    due_times.put(db, [following(one, now) for one in ahead], now)
