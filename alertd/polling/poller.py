"""Polls sources: reads run side by side, and the calling thread stores what they bring as it comes."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from alertd.base.wording import distance
from alertd.deciding.intake import Intake
from alertd.polling.admission import BATCH_SIZE
from alertd.polling.agenda import Agenda
from alertd.polling.full_text import fetch_articles, wanted_links
from alertd.polling.kind import Cursor, Kind, Reading, Visit
from alertd.polling.kinds import Kinds
from alertd.polling.pacing import UNPACED, Pacer, TooSoonError
from alertd.polling.poll import Poll, PollResult
from alertd.polling.storing import store_polls
from alertd.polling.sweep import Sweep, Task
from alertd.store import sources as source_store
from alertd.workspace.roster import Source
from alertd.workspace.source_health import poll_states
from alertd.workspace.workspace import Workspace

log = logging.getLogger(__name__)

LINGER_SECONDS = 0.2  # A reading waits this long for others to share its transaction.
MAX_GATHERED = 4 * BATCH_SIZE
PROBE_SECONDS = 120  # A probe waits this long for its service's turn.


class Poller:
    def __init__(self, workspace: Workspace, intake: Intake) -> None:
        self._workspace, self._intake = workspace, intake
        self._kinds = Kinds(workspace)
        self.pacer = Pacer(workspace.stopping)
        self._agenda = Agenda(workspace)
        self._scheduled: Sweep[Poll] = Sweep(self.pacer, workspace.stopping)
        self._latest_tick = object()

    def poll(self, sources: Sequence[Source], progress: Callable[[int], None] = lambda _: None) -> list[PollResult]:
        """Polls now, due or not. The results are in the order of the sources; pushed ones have none."""
        polled = {source.id: source for source in sources if source.settings.url is not None}
        sweep: Sweep[Poll] = Sweep(self.pacer, self._workspace.stopping)
        results: dict[int, PollResult] = {}
        self._agenda.claim(list(polled.values()))
        try:
            self._start(sweep, list(polled.values()))
            for stored in self._collect(sweep, lambda: True):
                results |= {result.source.id: result for result in stored}
                progress(len(stored))
        finally:
            sweep.abandon()
            self._agenda.release(polled.keys() - results.keys())
        return [results[id] for id in polled if id in results]

    def poll_due(self) -> list[PollResult]:
        """Polls what is due. It returns when all is stored, or when a later call takes over what is in flight."""
        tick = self._latest_tick = object()
        if due := self._agenda.claim_due():
            try:
                self._start(self._scheduled, due)
            except BaseException:
                self._agenda.release([source.id for source in due])
                raise
        return [
            result for stored in self._collect(self._scheduled, lambda: self._latest_tick is tick) for result in stored
        ]

    def probe(self, source: Source) -> str:
        """Tries the source and stores nothing. Says what it found, or raises SourceError."""
        with self._trial(source, {}, PROBE_SECONDS) as (kind, visit):
            return kind.probe(visit)

    def read_once(self, source: Source, cursor: Cursor | None = None, seconds: float = PROBE_SECONDS) -> Reading:
        """Makes one read and stores nothing. The source need not be in the config. Raises SourceError."""
        with self._trial(source, cursor or {}, seconds) as (kind, visit):
            return kind.read(visit)

    @contextmanager
    def _trial(self, source: Source, cursor: Cursor, seconds: float) -> Iterator[tuple[Kind, Visit]]:
        """Holds the service's turn, or raises TooSoonError if it does not come within the seconds."""
        kind = self._kinds.of(source)
        service = kind.service(source)
        self.pacer.learn_rests(source_store.rests(self._workspace.db, time.time()))
        with self.pacer.turn(service, time.monotonic() + seconds):
            if until := self.pacer.rest_until(service.name):
                when = distance(until, ahead=True)
                raise TooSoonError(f"{service.name} asked to be left alone, and can be tried {when}")
            yield kind, Visit(self._workspace, source, cursor, continued=bool(cursor))

    def _start(self, sweep: Sweep[Poll], sources: Sequence[Source]) -> None:
        states = poll_states(self._workspace, sources)
        self.pacer.learn_rests(source_store.rests(self._workspace.db, time.time()))
        polls = [Poll(source, self._kinds.of(source), self.pacer, states[source.id]) for source in sources]
        for poll in sorted(polls, key=lambda poll: not poll.kind.urgent):
            sweep.add(_next_read(poll))

    def _collect(self, sweep: Sweep[Poll], go_on: Callable[[], bool]) -> Iterator[list[PollResult]]:
        while not sweep.finished and not self._workspace.stopping.is_set() and go_on():
            polls = _gather(sweep)
            if polls and not self._workspace.stopping.is_set():
                yield self._store(sweep, polls)

    def _store(self, sweep: Sweep[Poll], polls: list[Poll]) -> list[PollResult]:
        """Stores their readings, hands those with more to do back to the sweep, and returns the others' results."""
        ended, ready = {poll.source.id for poll in polls}, []
        try:
            for poll in (poll for poll in polls if poll.source.id in self._workspace.roster.sources):
                if links := wanted_links(self._workspace.db, poll):
                    sweep.add(Task(UNPACED, partial(_with_articles, poll, links)))
                    ended.remove(poll.source.id)
                else:
                    ready.append(poll)
            if ready:
                store_polls(self._workspace, self._intake, ready)
            results = [poll.result for poll in ready if not poll.reading.more]
            for poll in [poll for poll in ready if poll.reading.more]:
                sweep.add(_next_read(poll))
                ended.remove(poll.source.id)
        except Exception:
            self._agenda.hold_back(ended)
            raise
        finally:
            self._agenda.release(ended)
        for result in results:
            _log(result)
        return results


def _next_read(poll: Poll) -> Task[Poll]:
    return Task(poll.service, poll.read)


def _with_articles(poll: Poll, links: list[str], _: Callable[[bool], None]) -> Poll:
    poll.articles = fetch_articles(poll, links)
    return poll


def _gather(sweep: Sweep[Poll]) -> list[Poll]:
    """Waits for a transaction's worth of readings, and takes more if they are ready.

    Given several transactions at once, the intake decides on one while it commits another.
    """
    polls: list[Poll] = []
    size, end = 0, time.monotonic() + LINGER_SECONDS
    while size < MAX_GATHERED and not sweep.finished:
        if not (poll := sweep.take(end - time.monotonic() if size < BATCH_SIZE else 0)):
            break
        polls.append(poll)
        size += max(1, len(poll.reading.entries))
    return polls


def _log(result: PollResult) -> None:
    if result.error:
        log.warning("%s: %s", result.source.name, result.error)
    level = logging.INFO if result.new else logging.DEBUG
    log.log(level, "%s: %d new, %d decided", result.source.name, result.new, result.decisions)
