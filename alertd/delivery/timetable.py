"""Keeps the stored due times in step with the config and the clock."""

from collections.abc import Iterable

from alertd.domain.schedule import parse_schedule
from alertd.store import due_times
from alertd.store.database import Database
from alertd.store.due_times import DueTime
from alertd.workspace.roster import Roster, Subscription

PAUSED = "paused"


def current(db: Database, subscription: Subscription, stored: DueTime | None, now: float) -> DueTime:
    """Gives the subscription's due time under its present schedule, whether or not that has been stored yet."""
    if stored is None:
        # Counting from when it was written keeps the first slot even if nothing ran until after it.
        return following(subscription, min(now, due_times.listed_at(db, subscription.id) or now))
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
    return DueTime(subscription.id, schedule, zone, parse_schedule(schedule).next_after(now, zone))


def advance(db: Database, subscriptions: Iterable[Subscription], now: float) -> None:
    """Moves on to the next slot. However many were missed, one digest has served them all."""
    due_times.put(db, [following(one, now)._replace(served_at=now) for one in subscriptions], now)


def follow_roster(db: Database, roster: Roster, now: float) -> None:
    stored = due_times.every(db)
    wanted = (current(db, one, stored.get(one.id), now) for one in roster.subscriptions.values())
    due_times.put(db, [one for one in wanted if one != stored.get(one.subscription_id)], now)
    if gone := stored.keys() - roster.subscriptions.keys():
        due_times.remove(db, gone)


def follow_clock(db: Database, roster: Roster, now: float) -> None:
    """Brings back the due times that a clock which ran ahead has left too far off."""
    ahead = (roster.subscriptions[id] for id in due_times.set_in_the_future(db, now) if id in roster.subscriptions)
    due_times.put(db, [following(one, now) for one in ahead], now)
