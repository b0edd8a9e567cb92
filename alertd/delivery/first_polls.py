"""Holds back a digest whose slot came while nothing was being polled, until its sources have caught up."""

from collections.abc import Mapping
from functools import cache, partial

from alertd.store import subscriptions
from alertd.workspace.roster import Roster, Subscription, Topic
from alertd.workspace.source_health import source_health
from alertd.workspace.workspace import Workspace

LATE_SECONDS = 60  # A slot or a poll that is this late has been missed.
POLL_SECONDS = 600  # The longest wait for first polls.
# A machine that wakes before its network does fails its first polls. An empty digest waits this long for the second.
RETRY_SECONDS = 2 * 3600

Due = Mapping[int, Mapping[int, float]]  # by user, the due time of each subscription


class FirstPolls:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._noticed: dict[tuple[int, float], float] = {}  # by subscription and slot

    def ready(self, roster: Roster, due: Due, now: float, began: float | None = None) -> Due:
        """Leaves out the subscriptions that should wait. A run that polled first says when it `began`."""
        if not due:
            self._noticed = {}
            return due
        slots = [(id, slot) for times in due.values() for id, slot in times.items() if id in roster.subscriptions]
        self._noticed = {key: min(now, self._noticed.get(key, began or now)) for key in slots}

        sources = _Sources(self._workspace, roster, now)
        waiting = {
            id
            for (id, slot), noticed in self._noticed.items()
            if self._must_wait(roster.subscriptions[id], sources, slot, noticed)
        }
        left = ((user, {id: at for id, at in times.items() if id not in waiting}) for user, times in due.items())
        return {user: times for user, times in left if times}

    def _must_wait(self, subscription: Subscription, sources: "_Sources", slot: float, noticed: float) -> bool:
        topic, waited, is_missed = subscription.topic, sources.now - noticed, noticed - slot > LATE_SECONDS
        if subscription.digest == "instant":
            return False
        if waited < POLL_SECONDS and _follows_any(topic, sources.unpolled(noticed, is_missed)):
            return True
        has_failed = is_missed and waited < RETRY_SECONDS and _follows_any(topic, sources.just_failed(noticed))
        return has_failed and not subscriptions.with_news(self._workspace.db, [subscription.id])


class _Sources:
    """Reads the sources' health at most once, however many subscriptions ask about it."""

    def __init__(self, workspace: Workspace, roster: Roster, now: float) -> None:
        self.now = now
        self._health = cache(partial(source_health, workspace, list(roster.sources.values()), now))
        self.unpolled, self.just_failed = cache(self._unpolled), cache(self._just_failed)

    def _unpolled(self, noticed: float, is_missed: bool) -> set[int]:
        """Finds those that were due when a slot was noticed. For a slot on time, only overdue ones count."""
        limit = noticed if is_missed else noticed - LATE_SECONDS
        due = ((one.source.id, one.next_poll if one.last_poll else noticed) for one in self._health() if one.next_poll)
        return {id for id, at in due if at <= limit}

    def _just_failed(self, noticed: float) -> set[int]:
        return {one.source.id for one in self._health() if (one.failing_since or 0) > noticed - LATE_SECONDS}


def _follows_any(topic: Topic, source_ids: set[int]) -> bool:
    return any(
        map(topic.follows, source_ids if topic.sources is None else source_ids & (topic.sources | topic.searches))
    )
