"""Politeness: how often each service is asked. Only the poller hands out turns, so they hold across workers."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

from alertd.base.addresses import is_loopback
from alertd.base.errors import SourceError
from alertd.workspace.poll_timing import MAX_REST, is_resting

SLOW_DOWN_SECONDS = 60  # after a 429 that does not say how long
_SECOND_LEVELS = frozenset({"ac", "co", "com", "edu", "go", "gob", "gouv", "gov", "ne", "net", "or", "org"})


class TooSoonError(SourceError):
    """The service was not asked, so nothing is known against it."""


class Pace(NamedTuple):
    connections: int
    gap: float  # seconds from the end of one request to the start of the next


DEFAULT_PACE = Pace(2, 0.25)
PACES = {"arxiv.org": Pace(1, 3), "reddit.com": Pace(1, 60)}


def service_of(url: str) -> str:
    """The publisher's domain, which all its subdomains share, and the port if it is not the usual one."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        return ""
    labels = host.split(".")
    if len(labels) > 2 and not labels[-1].isdigit():
        host = ".".join(labels[-3:] if len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS else labels[-2:])
    return host if port in (None, 80, 443) else f"{host} port {port}"


def pace_of(service: str) -> Pace | None:
    host = service.partition(" ")[0]
    return PACES.get(service) or (None if not host or is_loopback(host) else DEFAULT_PACE)


class Pacer:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._lock = threading.Lock()
        self._open: Counter[str] = Counter()
        self._not_before: dict[str, float] = {}  # on the monotonic clock
        self._rests: dict[str, float] = {}  # on the wall clock, as they are stored

    def claim(self, service: str) -> bool:
        """Take the service's turn if it has come. `release` ends it."""
        with self._lock:
            if self._open[service] or service in self._not_before:
                pace = pace_of(service)
                early = time.monotonic() < self._not_before.get(service, 0) and not self.rest_until(service)
                if pace and (early or self._open[service] >= pace.connections):
                    return False
            self._open[service] += 1
            return True

    def release(self, service: str) -> None:
        with self._lock:
            self._open[service] -= 1
            if not self._open[service]:
                del self._open[service]
        if pace := pace_of(service):
            self.pause(service, pace.gap)

    @contextmanager
    def turn(self, service: str, deadline: float) -> Iterator[None]:
        while not self.claim(service):
            if max(time.monotonic(), self._not_before.get(service, 0)) > deadline or self._stopping.wait(0.05):
                raise TooSoonError(f"{service} may not be asked again so soon")
        try:
            yield
        finally:
            self.release(service)

    def pause(self, service: str, seconds: float) -> None:
        """Requests wait for the end of a pause."""
        with self._lock:
            now = time.monotonic()
            self._not_before = {one: at for one, at in self._not_before.items() if at > now}
            self._not_before[service] = max(now + seconds, self._not_before.get(service, 0))

    def rest(self, service: str, seconds: float) -> float:
        """Requests fail until the end of a rest, which is returned."""
        until = time.time() + min(seconds, MAX_REST)
        self.learn_rests({service: until})
        return until

    def learn_rests(self, rests: Mapping[str, float]) -> None:
        with self._lock:
            known = sorted([*self._rests.items(), *rests.items()])
            self._rests = {service: until for service, until in known if is_resting(until, time.time())}

    def rest_until(self, service: str) -> float:
        until = self._rests.get(service, 0)
        return until if is_resting(until, time.time()) else 0
