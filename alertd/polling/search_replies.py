"""Asks a search service for one page. Topics that ask alike share one request."""

import threading
import time
from dataclasses import dataclass
from urllib.parse import quote

from alertd.base.errors import RefusedError, SourceError
from alertd.domain.item import Item
from alertd.jobs.functions import unpack_entries
from alertd.polling.fetching import fetch
from alertd.polling.kind import Visit
from alertd.polling.pacing import TooSoonError
from alertd.sources.fingerprints import Fingerprints
from alertd.sources.services.addresses import SearchRequest, address_of
from alertd.store import searches

_FAILURE_SECONDS = 300  # A failure is shared for this long only, so that a retry is a real one.
_BAD_QUERY = (400, 414, 422)


class BadReplyError(SourceError):
    """The service is there, but had no results for this request. It may well answer another."""


@dataclass(frozen=True, slots=True)
class Page:
    entries: dict[Fingerprints, Item]
    fetched_at: float
    total: int | None
    next: str | None
    flaw: str | None
    warning: str | None


@dataclass(frozen=True, slots=True)
class _Shared:
    outcome: Page | SourceError
    expires: float
    waiting: set[str]  # These sources have not had it yet. None has it twice, so each poll brings a newer reply.


class Replies:
    def __init__(self) -> None:
        self._shared: dict[tuple[str, SearchRequest], _Shared] = {}
        self._lock = threading.Lock()
        self._swept_at = 0.0

    def page(self, visit: Visit, request: SearchRequest, askers: set[str], lifetime: float, not_before: float) -> Page:
        """Returns the page, and keeps it for the other `askers`. It takes no shared page from before `not_before`."""
        assert visit.source.search
        key = visit.source.search.service, request
        if outcome := self._take(key, visit.source.name, not_before):
            visit.end_turn(False)
        else:
            try:
                outcome = _ask(visit, request)
            except SourceError as error:
                outcome, lifetime = error, min(lifetime, _FAILURE_SECONDS)
            self._keep(key, _Shared(outcome, time.time() + lifetime, askers - {visit.source.name}))
        if isinstance(outcome, SourceError):
            raise outcome.with_traceback(None)
        return outcome

    def _take(self, key: tuple[str, SearchRequest], source: str, not_before: float) -> Page | SourceError | None:
        with self._lock:
            shared = self._shared.get(key)
            if not shared or source not in shared.waiting or shared.expires < time.time():
                return None
            shared.waiting.remove(source)
            if not shared.waiting:
                del self._shared[key]
        return None if isinstance(shared.outcome, Page) and shared.outcome.fetched_at < not_before else shared.outcome

    def _keep(self, key: tuple[str, SearchRequest], shared: _Shared) -> None:
        with self._lock:
            if abs((now := time.time()) - self._swept_at) > _FAILURE_SECONDS:
                self._shared, self._swept_at = {k: one for k, one in self._shared.items() if one.expires > now}, now
            if shared.waiting:
                self._shared[key] = shared


def _ask(visit: Visit, request: SearchRequest) -> Page:
    assert visit.source.search
    name, service, now = visit.source.search.service, visit.source.search.settings, time.time()
    key = service.key.reveal() if service.key else ""
    if service.daily_limit and not searches.spend_request(visit.workspace.db, name, service.daily_limit, now):
        visit.end_turn(False)
        raise TooSoonError(f"today's {service.daily_limit:,} requests to {service.label} are used up (daily_limit)")
    try:
        document = fetch(
            visit.workspace, service, address_of(request, service, key), url_is_secret=service.has_credentials
        )
    except RefusedError as refusal:
        said = "; ".join(filter(None, [str(refusal), service.hints.get(str(refusal.status))]))
        if refusal.status in _BAD_QUERY:
            raise BadReplyError(f"{said}; it may not accept this query") from None
        raise RefusedError(said, refusal.status, refusal.url, refusal.retry_after) from None
    jobs = visit.workspace.jobs.local if service.has_credentials else visit.workspace.jobs
    arguments = {"body": document.packed, "url": document.url, "content_type": document.content_type}
    rules = {"type": service.type or "feed", "select": service.select, "signals": service.signals}
    try:
        reply = jobs.run("parse_reply", arguments | rules)
    except SourceError as error:
        raise BadReplyError(_without(str(error), [key, *(one.reveal() for one in service.headers.values())])) from None
    return Page(unpack_entries(reply), now, reply["total"], reply["next"], reply["flaw"], reply["warning"])


def _without(message: str, secrets: list[str]) -> str:
    """Hides the secrets, which a service may quote when it refuses them."""
    for secret in filter(None, secrets):
        for form in (secret, secret.split()[-1], quote(secret, safe="")):
            message = message.replace(form, "***")
    return message
