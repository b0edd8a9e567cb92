"""Keeps each service from being asked too often. Only the poller hands out turns, so they hold across workers."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from alertd.base.addresses import is_loopback
from alertd.base.errors import SourceError
from alertd.workspace.poll_timing import MAX_REST, is_resting

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

SLOW_DOWN_SECONDS = 60  # A service gets this pause after a 429 that does not say how long.


class TooSoonError(SourceError):
    """The service was not asked, so nothing is known against it."""


class Pace(NamedTuple):
    connections: int
    gap: float  # seconds from the end of one request to the start of the next


class Service(NamedTuple):
    """Names whom requests go to. Services of one name share their turns, pauses and rests."""

    name: str
    pace: Pace | None


UNPACED = Service("", None)
DEFAULT_PACE = Pace(2, 0.25)
PACES = {"arxiv.org": Pace(1, 3), "reddit.com": Pace(1, 60)}


def service_of(url: str) -> Service:
    """Returns the publisher's domain, which all its subdomains share, with the port if it is not the usual one."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        return UNPACED
    if host.count(".") > 1 and not host[-1].isdigit():
        host = _public_suffixes().privatesuffix(host) or host
    name = host if port in (None, 80, 443) else f"{host} port {port}"
    return Service(name, PACES.get(name) or (None if not host or is_loopback(host) else DEFAULT_PACE))


@cache
def _public_suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    # The list's private part would make each blog of one hosting company a service of its own.
    return PublicSuffixList(only_icann=True)


class Pacer:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._lock = threading.Lock()
        self._open: Counter[str] = Counter()
        self._not_before: dict[str, float] = {}  # on the monotonic clock
        self._rests: dict[str, float] = {}  # on the wall clock, as they are stored

    def claim(self, service: Service) -> bool:
        """Takes the service's turn if it has come. `release` ends it."""
        name, pace = service
        with self._lock:
            early = time.monotonic() < self._not_before.get(name, 0) and not self.rest_until(name)
            if pace and (early or self._open[name] >= pace.connections):
                return False
            self._open[name] += 1
            return True

    def release(self, service: Service, asked: bool = True) -> None:
        name, pace = service
        if pace and asked:
            self.pause(name, pace.gap)
        with self._lock:
            self._open[name] -= 1
            if not self._open[name]:
                del self._open[name]

    @contextmanager
    def turn(self, service: Service, deadline: float) -> Iterator[None]:
        """Waits for the service's turn and holds it. The deadline is on the monotonic clock."""
        while not self.claim(service):
            if max(time.monotonic(), self._not_before.get(service.name, 0)) > deadline or self._stopping.wait(0.05):
                raise TooSoonError(f"{service.name} may not be asked again so soon")
        try:
            yield
        finally:
            self.release(service)

    def pause(self, service: str, seconds: float) -> None:
        """Makes the service's requests wait for this long."""
        with self._lock:
            now = time.monotonic()
            self._not_before = {one: at for one, at in self._not_before.items() if at > now}
            self._not_before[service] = max(now + seconds, self._not_before.get(service, 0))

    def rest(self, service: str, seconds: float) -> float:
        """Makes the service's requests fail for this long, and returns when that ends."""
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
