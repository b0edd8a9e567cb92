"""One visit to a feed on the web or on disk: fetch it, and parse it if it has changed. No database here."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit

from alertd.base.errors import SourceError
from alertd.config.model import Remote
from alertd.config.paths import resolve
from alertd.domain.item import Item
from alertd.jobs.functions import Json, pack_bytes, unpack_entries
from alertd.jobs.runner import Runner
from alertd.polling.pacing import SLOW_DOWN_SECONDS, Pacer, service_of
from alertd.sources.feeds.feed import MAX_FEED_BYTES
from alertd.sources.fingerprints import Fingerprints
from alertd.sources.http.caching import Cursor, Fetched, digest
from alertd.sources.http.client import basic_authorization
from alertd.store.sources import PollState
from alertd.workspace import poll_timing
from alertd.workspace.roster import Source

Entries = dict[Fingerprints, Item]


@dataclass(frozen=True, slots=True)
class Haul:
    """What a visit brought."""

    source: Source
    state: PollState  # as it is to be stored
    entries: Entries = field(default_factory=dict)
    title: str = ""
    first_poll: bool = False
    resting: str | None = None  # the service that asked for state.rest_until
    articles: dict[str, str] | None = None  # by link, once `full_text` has been seen to


@dataclass(frozen=True, slots=True)
class FeedReader:
    jobs: Runner
    pacer: Pacer
    folder: Path  # where relative paths start

    def visit(self, source: Source, state: PollState, asked: Callable[[], None]) -> Haul:
        service = service_of(source.settings.url or "")
        until = (
            state.rest_until
            if poll_timing.is_resting(state.rest_until, time.time())
            else self.pacer.rest_until(service)
        )
        if until:
            error = f"{service} asked not to be polled until {_clock(until)}"
            return Haul(source, poll_timing.failed(state, time.time(), error, rest_until=until))
        fetch = self._from_disk if source.settings.kind == "file" else self._from_web
        fetched = fetch(source.settings, state.position)
        if fetched.refusal:
            return self._refused(source, state, fetched)
        asked()
        if fetched.body is None:
            return Haul(source, _advanced(state, fetched, fetched.cursor.get("ttl", 0)))
        feed = self.jobs.run("parse", {"body": fetched.body, "url": fetched.url, "content_type": fetched.content_type})
        entries = unpack_entries(feed)
        if feed["flaw"]:  # no cursor is kept, so that the next poll asks for all of it
            after = poll_timing.failed(state._replace(cursor="{}"), time.time(), feed["flaw"])
        else:
            after = _advanced(state, fetched, feed["ttl"])
        return Haul(source, after, entries, feed["title"], first_poll=state.first_success is None)

    def request(self, job: str, settings: Remote, url: str, max_bytes: int, **arguments: Json) -> Json:
        """Passwords and the ca_file stay on this machine, so a source that has one is never fetched by a worker."""
        request = {"url": url, "max_bytes": max_bytes, "home": settings.url if settings.kind == "feed" else ""}
        if not (settings.password or settings.token or settings.ca_file or urlsplit(settings.url or "").username):
            return self.jobs.run(job, {"request": request, **arguments})
        request["ca_file"] = settings.ca_file and str(settings.ca_file)
        request["authorization"] = _authorization(settings) if settings.kind == "feed" else ""
        return self.jobs.local.run(job, {"request": request, **arguments})

    def _from_web(self, settings: Remote, cursor: Cursor) -> Fetched:
        return Fetched(**self.request("fetch", settings, settings.url or "", MAX_FEED_BYTES, cursor=cursor))

    def _from_disk(self, settings: Remote, cursor: Cursor) -> Fetched:
        parts = urlsplit(url := settings.url or "")
        path = resolve(self.folder, unquote(parts.path) if parts.scheme else url)
        try:
            with path.open("rb") as file:
                body = file.read(MAX_FEED_BYTES + 1)
        except OSError as error:
            if "?" in url or not os.access(path.parent, os.F_OK):  # it may be a web address with a token
                raise SourceError("its url names no file; an address on the web starts with https://") from None
            raise SourceError(f"cannot read {path}: {error.strerror}") from None
        following = {"digest": digest(body)}
        return Fetched(following, None if following["digest"] == cursor.get("digest") else pack_bytes(body))

    def _refused(self, source: Source, state: PollState, fetched: Fetched) -> Haul:
        error, service, until = fetched.refusal or "", service_of(fetched.url), 0.0
        if gone := fetched.status == 410:
            error += f"; it is not polled again until its url changes or `alertd poll {source.name}` finds it back"
        elif fetched.retry_after:
            until = self.pacer.rest(service, fetched.retry_after)
            error += f" and asked not to be polled until {_clock(until)}"
        elif fetched.status == 429:
            self.pacer.pause(service, SLOW_DOWN_SECONDS)
        haul = Haul(source, poll_timing.failed(state, time.time(), error, gone, until))
        return replace(haul, resting=service) if until else haul


def _advanced(state: PollState, fetched: Fetched, ttl: float) -> PollState:
    cursor = json.dumps(fetched.cursor | {"ttl": ttl})
    return poll_timing.succeeded(state._replace(cursor=cursor), time.time(), max(ttl, fetched.max_age))


def _authorization(settings: Remote) -> str:
    """Empty where the address itself holds the whole login."""
    if settings.token:
        return f"Bearer {settings.token.reveal()}"
    username = settings.username or unquote(urlsplit(settings.url or "").username or "")
    return basic_authorization(username, settings.password.reveal()) if settings.password else ""


def _clock(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M:%S} UTC"
