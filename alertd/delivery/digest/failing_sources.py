"""Tells a quiet day from a broken one: which of a user's sources are failing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from alertd.store import outages
from alertd.workspace.roster import Roster, Subscription, User
from alertd.workspace.source_health import Health, source_health
from alertd.workspace.workspace import Workspace


@dataclass
class FailingSources:
    """Holds the sources' health at one moment, read when first needed."""

    workspace: Workspace
    roster: Roster
    now: float

    @cached_property
    def _failing(self) -> dict[int, Health]:
        sources = self.roster.sources
        suspects = [sources[id] for id in outages.sources_with_errors(self.workspace.db) if id in sources]
        failing = [h for h in source_health(self.workspace, suspects, self.now) if h.state in ("failing", "gone")]
        return {health.source.id: health for health in sorted(failing, key=lambda h: h.failing_since or self.now)}

    def failing(self, subscriptions: Sequence[Subscription]) -> list[Health]:
        """Finds those that these subscriptions follow, the longest-failing first."""
        return [health for id, health in self._failing.items() if _follow(subscriptions, id)]

    def outage_length(self, user: User) -> float | None:
        """Says for how many seconds all of the user's polled sources are known to be down. None if one is up."""
        own = self.roster.subscriptions_of(user)
        if not (failing := self.failing(own)):
            return None
        sources = self.roster.sources
        others = (id for id in sources if id not in self._failing and _follow(own, id))
        if any(sources[id].settings.url for id in others):
            return None
        # Time in which nothing was polled, because alertd itself was not running, shows nothing.
        known_until = max(self.now if health.state == "gone" else health.last_poll or 0 for health in failing)
        return known_until - (failing[-1].failing_since or self.now)


def _follow(subscriptions: Sequence[Subscription], source_id: int) -> bool:
    return any(one.user.may_see(source_id) and one.topic.follows(source_id) for one in subscriptions if not one.paused)
