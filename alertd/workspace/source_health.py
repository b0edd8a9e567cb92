"""Reports how each source is doing."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from alertd.store import sources as polls
from alertd.store.sources import PollState
from alertd.workspace import poll_timing
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

QUIET_SECONDS = 21 * 86400

State = Literal["waiting", "ok", "quiet", "failing", "gone", "pushed"]


@dataclass(frozen=True, slots=True)
class Health:
    """Says how one source is doing. Times are seconds since 1970."""

    source: Source
    state: State
    last_poll: float | None
    last_success: float | None
    last_new: float | None
    next_poll: float | None
    failing_since: float | None
    error: str | None  # holds no secret


def source_health(
    workspace: Workspace, sources: Sequence[Source] | None = None, now: float | None = None
) -> list[Health]:
    sources = list(workspace.roster.sources.values()) if sources is None else sources
    states = poll_states(workspace, sources)
    return [_health(source, states[source.id], time.time() if now is None else now) for source in sources]


def poll_states(workspace: Workspace, sources: Sequence[Source]) -> dict[int, PollState]:
    stored = polls.states(workspace.db, (source.id for source in sources))
    return {source.id: poll_timing.current(source, stored.get(source.id)) for source in sources}


def _health(source: Source, state: PollState, now: float) -> Health:
    due = poll_timing.next_poll(source, state, now)
    return Health(
        source=source,
        state=_state(source, state, now),
        last_poll=state.last_poll,
        last_success=state.last_success,
        last_new=state.last_new,
        next_poll=due if math.isfinite(due) else None,
        failing_since=state.failing_since,
        error=state.error,
    )


def _state(source: Source, state: PollState, now: float) -> State:
    if source.settings.url is None:
        return "pushed"
    if state.error:
        return "gone" if state.gone else "failing"
    if state.first_success is None:
        return "waiting"
    return "quiet" if now - (state.last_new or state.first_success) > QUIET_SECONDS else "ok"
