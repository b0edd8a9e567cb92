"""Works out which sources are due. It remembers what the database said, so that an idle tick reads nothing."""

import math
import threading
import time
from collections.abc import Collection, Sequence

from alertd.workspace import poll_timing
from alertd.workspace.roster import Roster, Source
from alertd.workspace.source_health import poll_states
from alertd.workspace.workspace import Workspace

REREAD_SECONDS = 120  # a command may have brought a due time forward
RETRY_SECONDS = 60


class Agenda:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._changed = threading.Condition()
        self._in_flight: set[int] = set()
        self._due: dict[int, float] = {}
        self._roster: Roster | None = None
        self._read_at = self._last_look = -math.inf

    def claim_due(self) -> list[Source]:
        """Returns the due sources, the longest overdue first. They are in flight until `release`."""
        with self._changed:
            roster, now = self._workspace.roster, time.time()
            if roster is not self._roster or not self._last_look <= now < self._read_at + REREAD_SECONDS:
                self._roster, self._read_at, self._due = roster, now, dict.fromkeys(roster.sources, 0)
            self._last_look = now
            ripe = [roster.sources[id] for id, due in self._due.items() if due <= now and id not in self._in_flight]
            if not ripe:
                return []
            states = poll_states(self._workspace, ripe)
            self._due |= {source.id: poll_timing.next_poll(source, states[source.id], now) for source in ripe}
            due = sorted((one for one in ripe if self._due[one.id] <= now), key=lambda one: self._due[one.id])
            self._in_flight.update(source.id for source in due)
            return due

    def claim(self, sources: Sequence[Source]) -> None:
        """Waits for any that are in flight: their poll may have begun before what the caller is after."""
        ids = {source.id for source in sources}
        with self._changed:
            while ids & self._in_flight and not self._workspace.stopping.is_set():
                self._changed.wait(0.5)
            self._in_flight |= ids

    def hold_back(self, source_ids: Collection[int]) -> None:
        """Spares their servers for a while. Their polls could not be stored, so the database still has them due."""
        with self._changed:
            self._due |= {id: time.time() + RETRY_SECONDS for id in source_ids if id in self._due}

    def release(self, source_ids: Collection[int]) -> None:
        with self._changed:
            self._in_flight.difference_update(source_ids)
            self._changed.notify_all()
