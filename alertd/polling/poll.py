"""Follows one poll of one source through its reads, and works out what each does to the source's health."""

import json
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from alertd.base.errors import AlertdError, RefusedError
from alertd.jobs.functions import describe_bug
from alertd.polling.kind import Kind, Reading, Visit
from alertd.polling.pacing import SLOW_DOWN_SECONDS, Pacer, Service, service_of
from alertd.store.sources import PollState
from alertd.workspace import poll_timing
from alertd.workspace.roster import Source

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class PollResult:
    source: Source
    new: int = 0
    decisions: int = 0
    error: str | None = None


@dataclass(slots=True)
class Poll:
    """Passes between a thread that reads and the thread that stores, and is only ever held by one of them."""

    source: Source
    kind: Kind
    pacer: Pacer
    state: PollState  # It is stored together with the reading.
    reading: Reading = field(default_factory=Reading)
    resting: str | None = None  # This service asked for `state.rest_until`.
    articles: dict[str, str | None] | None = None  # They are listed by link, once `full_text` has fetched them.
    first: bool = field(init=False)
    service: Service = field(init=False)
    new: int = 0
    decisions: int = 0

    def __post_init__(self) -> None:
        self.first, self.service = self.state.first_success is None, self.kind.service(self.source)

    @property
    def result(self) -> PollResult:
        return PollResult(self.source, self.new, self.decisions, self.state.error)

    def read(self, end_turn: Callable[[bool], None]) -> "Poll":
        """Reads on from the cursor. Whatever goes wrong, even a bug, is only this source's failure."""
        service, continued, self.articles = self.service.name, self.reading.more, None
        if until := self._rest_until(service):
            end_turn(False)
            return self.fail(f"{service} asked not to be polled until {_clock(until)}", rest_until=until)
        try:
            visit = Visit(self.kind.workspace, self.source, self.state.position, self.first, continued, end_turn)
            return self._advance(self.kind.read(visit))
        except RefusedError as refusal:
            return self._refused(refusal)
        except Exception as error:
            return self.fail(explain(error))

    def fail(self, error: str, gone: bool = False, rest_until: float = 0) -> "Poll":
        self.reading, self.state = Reading(), poll_timing.failed(self.state, time.time(), error, gone, rest_until)
        return self

    def _rest_until(self, service: str) -> float:
        own = self.state.rest_until  # It may come from a service that the source redirects to.
        return own if poll_timing.is_resting(own, time.time()) else self.pacer.rest_until(service)

    def _advance(self, reading: Reading) -> "Poll":
        for problem in reading.problems:
            log.warning("%s: %s", self.source.name, problem)
        self.reading, self.state = reading, self.state._replace(cursor=json.dumps(reading.cursor))
        if reading.flaw:
            self.state = poll_timing.failed(self.state, time.time(), reading.flaw)._replace(fresh_for=reading.fresh_for)
        elif not reading.more:  # Until then the source stays due, and a first poll stays the first.
            self.state = poll_timing.succeeded(self.state, time.time(), reading.fresh_for)
        return self

    def _refused(self, refusal: RefusedError) -> "Poll":
        service = service_of(refusal.url).name
        if refusal.status == 410:
            again = f"until its url changes or `alertd poll {self.source.name}` finds it back"
            return self.fail(f"{refusal}; it is not polled again {again}", gone=True)
        if refusal.retry_after:
            self.resting, until = service, self.pacer.rest(service, refusal.retry_after)
            return self.fail(f"{refusal} and asked not to be polled until {_clock(until)}", rest_until=until)
        if refusal.status == 429:
            self.pacer.pause(service, SLOW_DOWN_SECONDS)
        return self.fail(str(refusal))


def explain(error: Exception) -> str:
    """Words an error for `status` and the digest, without any secret."""
    return str(error) if isinstance(error, AlertdError) else describe_bug(error)


def _clock(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M:%S} UTC"
