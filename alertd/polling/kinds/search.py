"""Reads a topic's search: each of its queries in turn, page by page, until known results are reached."""

import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime

from alertd.base.wording import counted, distance
from alertd.config.model import ServiceSettings
from alertd.config.searches import translation_for
from alertd.deciding.intake import BACKLOG_AGE
from alertd.domain.item import Item
from alertd.polling.kind import Cursor, Kind, Reading, Visit
from alertd.polling.pacing import Pace, Service, service_of
from alertd.polling.search_plan import DAY, SearchPlan, sent_language, slowed_down
from alertd.polling.search_replies import BadReplyError, Page, Replies
from alertd.query.rule import query_key
from alertd.sources.fingerprints import Fingerprints
from alertd.sources.services.addresses import SearchRequest
from alertd.workspace.roster import Source
from alertd.workspace.workspace import Workspace

MOST_DAYS = 90  # No search looks further back, however long alertd was down.
_LANDMARKS = 20
_CUT_OFF_SHOWN = 7 * DAY


@dataclass
class _Progress:
    """Is the cursor. A query is named by its key, so that no words of it are stored here."""

    # These give, for each query that was once read to its end, when that began and the results at its top.
    finished_at: dict[str, float] = field(default_factory=dict)
    landmarks: dict[str, list[int]] = field(default_factory=dict)
    cut_off_at: float = 0
    slowed_to: float = 0
    # These describe the poll that is under way.
    pending: list[str] = field(default_factory=list)
    flaw: str | None = None
    warning: str | None = None
    # These describe the query that is being paged through.
    pages: int = 0
    results: int = 0
    position: int | str = 0
    began_at: float = 0
    top: list[int] = field(default_factory=list)


class Searches(Kind):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._replies = Replies()
        self._plan: SearchPlan | None = None

    def service(self, source: Source) -> Service:
        """Gives one connection at a time, so that a reply is there before an equal request is made."""
        assert source.search
        name, usual = service_of(source.settings.url or "")
        own = source.search.settings.pace
        return Service(name, Pace(1, own.total_seconds() if own else usual.gap if usual else 0))

    def read(self, visit: Visit) -> Reading:
        search, plan, progress = visit.source.search, self._current_plan(), _Progress(**visit.cursor)
        assert search
        tree = search.owner.rule(search.query, search.language).tree
        translation = translation_for(search.service, search.settings, tree)
        queries = {query_key(query): query for query in translation.queries}
        if not visit.continued or not queries.keys() >= set(progress.pending):
            progress = _restarted(progress, list(queries))
        key, interval = progress.pending[0], plan.interval(search.service)
        is_first, entries = key not in progress.finished_at, {}
        try:
            request = _request(visit.source, queries[key], progress)
            page = self._replies.page(
                visit,
                request,
                plan.askers(search.service, request.query, request.language),
                interval,
                progress.began_at,
            )
            entries = _found(page, query_key(search.query), search.settings.label if translation.whole else "")
            _advance(progress, page, search.settings)
        except BadReplyError as error:
            _leave_query(progress, str(error))
        progress.slowed_to = interval if interval > search.settings.every.total_seconds() else 0
        more, is_cut_off = bool(progress.pending), progress.cut_off_at > visit.cursor.get("cut_off_at", 0)
        return Reading(
            entries,
            asdict(progress),
            more,
            fresh_for=interval,
            flaw=progress.flaw,
            problems=[_cut_off(search.settings)] if is_cut_off else [],
            afresh=is_first,
        )

    def describe(self, source: Source, reading: Reading) -> str:
        return counted(len(reading.entries), "result")

    def warnings(self, source: Source, cursor: Cursor) -> Iterator[str]:
        assert source.search
        progress, settings = _Progress(**cursor), source.search.settings
        if time.time() - progress.cut_off_at < _CUT_OFF_SHOWN:
            yield f"{distance(progress.cut_off_at)}, {_cut_off(settings)}"
        if progress.slowed_to:
            yield slowed_down(settings, progress.slowed_to)
        if progress.warning:
            yield f"{settings.label} reports: {progress.warning}"

    def _current_plan(self) -> SearchPlan:
        plan, config = self._plan, self.workspace.roster.config
        if plan is None or plan.config is not config:
            plan = self._plan = SearchPlan(config)
        return plan


def _cut_off(settings: ServiceSettings) -> str:
    pages = settings.paging.most if settings.paging.param else 1
    cap = f"the cap of {counted(pages, 'page')} cut off {settings.label}'s results"
    return f"{cap}, so some may be missing; a narrower query would fit"


def _restarted(progress: _Progress, keys: list[str]) -> _Progress:
    """Starts a poll with the query that has waited longest, so that polls which break off still serve each in turn."""
    return _Progress(
        {key: progress.finished_at[key] for key in keys if key in progress.finished_at},
        {key: progress.landmarks[key] for key in keys if key in progress.landmarks},
        progress.cut_off_at,
        pending=sorted(keys, key=lambda key: progress.finished_at.get(key, 0)),
    )


def _request(source: Source, query: str, progress: _Progress) -> SearchRequest:
    assert source.search
    settings, now = source.search.settings, progress.began_at or time.time()
    last, overlap = progress.finished_at.get(progress.pending[0]), settings.overlap.total_seconds()
    seconds = max(BACKLOG_AGE.total_seconds(), overlap) if last is None else max(now - last, 1) + overlap
    position = progress.position if progress.pages else settings.paging.first
    days = min(math.ceil(seconds / DAY), MOST_DAYS)
    return SearchRequest(
        query, sent_language(settings, source.search.language), datetime.fromtimestamp(now, UTC).date(), days, position
    )


def _found(page: Page, found_for: str, found_by: str) -> dict[Fingerprints, Item]:
    """Returns a page's results, marked with what found them.

    A result's snippet changes with the query, so its link stands in for the id that it lacks.
    """
    return {
        key._replace(guid=key.guid or key.link): replace(item, found_for=found_for, found_by=found_by)
        for key, item in page.entries.items()
    }


def _advance(progress: _Progress, page: Page, settings: ServiceSettings) -> None:
    """Moves on to the next page, or to the next query if this one has nothing more that is new."""
    key, paging = progress.pending[0], settings.paging
    names = [key.guid or key.link or key.title for key in page.entries]
    is_repeat = bool(progress.pages) and set(names) <= set(progress.top)  # The service ignores the paging.
    if not progress.pages:
        progress.began_at, progress.top, progress.position = page.fetched_at, names, paging.first
    progress.pages, progress.results = progress.pages + 1, progress.results + len(names)
    progress.warning = page.warning or progress.warning
    if page.flaw or (page.warning and not progress.results):
        _leave_query(progress, page.flaw or f"the service gives no results, and says: {page.warning}")
        return
    if page.total is not None:
        has_more = progress.results < page.total
    else:
        has_more = len(names) >= paging.size if paging.size else bool(paging.param)
    has_more = has_more and bool(names) and not is_repeat and (not paging.next or bool(page.next))
    if has_more and (paging.until == "end" or not _has_caught_up(progress, page, names)):
        if paging.param and progress.pages < paging.most:
            step = len(names) if paging.by == "result" else 1
            progress.position = page.next or int(progress.position) + step
            return
        progress.cut_off_at = time.time()
    progress.finished_at[key] = progress.began_at
    progress.landmarks[key] = progress.top[:_LANDMARKS] or progress.landmarks.get(key, [])
    _leave_query(progress)


def _has_caught_up(progress: _Progress, page: Page, names: list[int]) -> bool:
    """Tells whether the page reaches the last whole poll's results, or, without one, results too old to be news.

    Stored results would not do, since they may be from another query or from a poll that broke off.
    """
    if landmarks := progress.landmarks.get(progress.pending[0]):
        return not set(landmarks).isdisjoint(names)
    last = list(page.entries.values())[-1].published
    return last is not None and last.timestamp() < page.fetched_at - BACKLOG_AGE.total_seconds()


def _leave_query(progress: _Progress, flaw: str | None = None) -> None:
    del progress.pending[0]
    progress.flaw = flaw or progress.flaw
    progress.pages, progress.results, progress.began_at, progress.top = 0, 0, 0, []
