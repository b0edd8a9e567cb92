"""Works out when a source is next due, and what a poll does to its record. The time is always an argument."""

import math

from alertd.sources.fingerprints import hashed
from alertd.store.source_privacy import address_of
from alertd.store.sources import PollState
from alertd.workspace.roster import Source

HOUR = 3600
MAX_BACK_OFF = 4 * HOUR
MAX_REST = 48 * HOUR  # the most that Retry-After can ask for
CLOCK_SLACK = 5


def current(source: Source, stored: PollState | None) -> PollState:
    """Starts a source with another address, selector or query afresh. It still knows the items that it has seen."""
    address = address_of(source.settings) or 0
    if select := source.settings.select:
        address = hashed(f"{address} {select}")
    if search := source.search:
        address = hashed(f"{address} {search.language} {search.query.split()}")
    return stored if stored and stored.address == address else PollState(address)


def next_poll(source: Source, state: PollState, now: float) -> float:
    if state.gone or source.settings.url is None:
        return math.inf
    rest_until = state.rest_until if is_resting(state.rest_until, now) else 0
    if state.last_poll is None or state.last_poll > now + CLOCK_SLACK:  # never polled, or the clock was set back
        return max(now, rest_until)
    every = source.settings.every.total_seconds()
    if state.failing_since is None:
        wait = every
    else:
        # A feed that is always cut off fails at each poll, yet brings items, which a longer wait could miss.
        failing_for = state.last_poll - max(state.failing_since, state.last_new or 0)
        wait = min(max(failing_for / 2, min(every, HOUR)), max(every, MAX_BACK_OFF))
    return max(state.last_poll + max(wait, state.fresh_for), rest_until)


def is_resting(until: float, now: float) -> bool:
    """Tests whether a rest still lasts. One that seems too long began before the clock was set back."""
    return now < until <= now + MAX_REST + CLOCK_SLACK


def succeeded(state: PollState, now: float, fresh_for: float = 0) -> PollState:
    return state._replace(
        last_poll=now,
        first_success=state.first_success or now,
        last_success=now,
        failing_since=None,
        error=None,
        gone=False,
        fresh_for=fresh_for,
        rest_until=0,
    )


def failed(state: PollState, now: float, error: str, gone: bool = False, rest_until: float = 0) -> PollState:
    since = min(state.failing_since or now, now)
    return state._replace(
        last_poll=now, failing_since=since, error=error, gone=gone, fresh_for=0, rest_until=rest_until
    )
