"""Keeps the stored due times in step with the config and the clock."""

from collections.abc import Iterable

from alertd.domain.schedule import parse_schedule
from alertd.store import due_times
from alertd.store.database import Database
from alertd.store.due_times import DueTime
from alertd.workspace.roster import Roster, Topic

PAUSED = "paused"


def current(db: Database, topic: Topic, stored: DueTime | None, now: float) -> DueTime:
    """The topic's due time under its present schedule, whether or not that has been stored yet."""
    if stored is None:
        # Counting from when it was written keeps the first slot even if nothing ran until after it.
        return following(topic, min(now, due_times.listed_at(db, topic.id) or now))
    fresh = DueTime(topic.id, PAUSED if topic.paused else topic.digest, topic.user.timezone, None)
    if (fresh.schedule, fresh.timezone) == (stored.schedule, stored.timezone):
        return stored
    if topic.paused:
        return fresh
    return fresh._replace(due_at=parse_schedule(topic.digest).after_edit(stored.due_at, now, fresh.timezone))


def following(topic: Topic, now: float) -> DueTime:
    zone = topic.user.timezone
    if topic.paused:
        return DueTime(topic.id, PAUSED, zone, None)
    return DueTime(topic.id, topic.digest, zone, parse_schedule(topic.digest).next_after(now, zone))


def advance(db: Database, topics: Iterable[Topic], now: float) -> None:
    """However many slots were missed, one digest has served them all."""
    due_times.put(db, [following(topic, now) for topic in topics], now)


def follow_roster(db: Database, roster: Roster, now: float) -> None:
    stored = due_times.every(db)
    wanted = (current(db, topic, stored.get(topic.id), now) for topic in roster.topics.values())
    due_times.put(db, [one for one in wanted if one != stored.get(one.topic_id)], now)
    if gone := stored.keys() - roster.topics.keys():
        due_times.remove(db, gone)


def follow_clock(db: Database, roster: Roster, now: float) -> None:
    """A clock that ran ahead has left due times that are too far off."""
    advance(db, (roster.topics[id] for id in due_times.set_in_the_future(db, now) if id in roster.topics), now)
