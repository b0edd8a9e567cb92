"""Polls sources: visits run side by side, and the calling thread stores what they bring as it comes."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from alertd.deciding.intake import Intake
from alertd.polling.admission import BATCH_SIZE, sort_entries
from alertd.polling.agenda import Agenda
from alertd.polling.feeds import FeedReader, Haul
from alertd.polling.full_text import fetch_articles, wanted_links
from alertd.polling.pacing import Pacer, service_of
from alertd.polling.probe import probe
from alertd.polling.results import PollResult, explain
from alertd.polling.storing import store_hauls
from alertd.polling.sweep import Sweep, Visit
from alertd.store import sources as polls
from alertd.store.sources import PollState
from alertd.workspace import poll_timing
from alertd.workspace.roster import Source
from alertd.workspace.source_health import poll_states
from alertd.workspace.workspace import Workspace

if TYPE_CHECKING:
    from alertd.polling.junk import JunkFilter

log = logging.getLogger(__name__)

LINGER_SECONDS = 0.2  # how long a haul waits for others to share its transaction

Outcome = Haul | PollResult  # a mailbox stores its own pages, and brings only the result


class Poller:
    def __init__(self, workspace: Workspace, intake: Intake) -> None:
        self._workspace, self._intake = workspace, intake
        self._pacer = Pacer(workspace.stopping)
        self._reader = FeedReader(workspace.jobs, self._pacer, workspace.roster.config.folder)
        self._agenda = Agenda(workspace)
        self._scheduled: Sweep[Outcome] = Sweep(self._pacer, workspace.stopping)
        self._latest_tick = object()

    def poll(self, sources: Sequence[Source], progress: Callable[[int], None] = lambda _: None) -> list[PollResult]:
        """Now, due or not. The results are in the order of the sources; pushed ones have none."""
        polled = {source.id: source for source in sources if source.settings.url is not None}
        sweep: Sweep[Outcome] = Sweep(self._pacer, self._workspace.stopping)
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
        """Returns when all is stored, or when a later call takes over what is still in flight."""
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
        return probe(self._workspace, self._reader, source)

    def _start(self, sweep: Sweep[Outcome], sources: Sequence[Source]) -> None:
        states = poll_states(self._workspace, sources)
        self._pacer.learn_rests(polls.rests(self._workspace.db, time.time()))
        # Mailboxes first: news of mail waits for as long as its mailbox is in flight.
        for source in sorted(sources, key=lambda source: source.settings.kind != "mailbox"):
            visit = partial(self._visit_mailbox, self._junk) if source.settings.kind == "mailbox" else self._visit_feed
            sweep.add(Visit(service_of(source.settings.url or ""), partial(visit, source, states[source.id])))

    def _collect(self, sweep: Sweep[Outcome], go_on: Callable[[], bool]) -> Iterator[list[PollResult]]:
        while not sweep.finished and not self._workspace.stopping.is_set() and go_on():
            outcomes = _gather(sweep)
            if outcomes and not self._workspace.stopping.is_set():
                yield self._store(sweep, outcomes)

    def _store(self, sweep: Sweep[Outcome], outcomes: list[Outcome]) -> list[PollResult]:
        landed = {outcome.source.id for outcome in outcomes}
        results = [outcome for outcome in outcomes if isinstance(outcome, PollResult)]
        try:
            hauls = []
            for haul in (outcome for outcome in outcomes if isinstance(outcome, Haul)):
                if links := self._missing_articles(haul):
                    sweep.add(Visit("", partial(self._visit_articles, haul, links)))
                    landed.remove(haul.source.id)
                elif haul.source.id in self._workspace.roster.sources:
                    hauls.append(haul)
            results += store_hauls(self._workspace, self._intake, hauls) if hauls else []
        except Exception:
            self._agenda.hold_back(landed)
            raise
        finally:
            self._agenda.release(landed)
        for result in results:
            _log(result)
        return results

    def _missing_articles(self, haul: Haul) -> list[str]:
        if not haul.source.settings.full_text or haul.articles is not None:
            return []
        return wanted_links(haul, sort_entries(self._workspace.db, haul.source, haul.entries))

    @cached_property
    def _junk(self) -> "JunkFilter":
        from alertd.polling.junk import JunkFilter

        return JunkFilter(self._workspace)

    # These run on the visits' own threads.

    def _visit_feed(self, source: Source, state: PollState, asked: Callable[[], None]) -> Haul:
        try:
            return self._reader.visit(source, state, asked)
        except Exception as error:
            return Haul(source, poll_timing.failed(state, time.time(), explain(error)))

    def _visit_articles(self, haul: Haul, links: list[str], _: Callable[[], None]) -> Haul:
        return replace(haul, articles=fetch_articles(self._reader, haul.source, links))

    def _visit_mailbox(self, junk: "JunkFilter", source: Source, state: PollState, _: Callable[[], None]) -> PollResult:
        try:
            from alertd.polling.mailboxes import MailboxVisit

            return MailboxVisit(self._workspace, self._intake, junk, source, state).run()
        except Exception as error:  # not even its failure could be stored
            self._agenda.hold_back([source.id])
            return PollResult(source, error=explain(error))


def _gather(sweep: Sweep[Outcome]) -> list[Outcome]:
    """About a transaction's worth."""
    outcomes: list[Outcome] = []
    size, end = 0, time.monotonic() + LINGER_SECONDS
    while size < BATCH_SIZE and not sweep.finished and (outcome := sweep.take(end - time.monotonic())):
        outcomes.append(outcome)
        size += max(1, len(outcome.entries)) if isinstance(outcome, Haul) else 1
    return outcomes


def _log(result: PollResult) -> None:
    if result.error:
        log.warning("%s: %s", result.source.name, result.error)
    level = logging.INFO if result.new else logging.DEBUG
    log.log(level, "%s: %d new, %d decided", result.source.name, result.new, result.decisions)
