"""Runs jobs on workers: the daemon's side.

Redis hands a lost message out again only after an hour, so the daemon itself sends a job again when its time is up.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from celery import exceptions, states
from celery.result import AsyncResult
from kombu.exceptions import OperationalError
from redis.exceptions import AuthenticationError, RedisError

from alertd.base.addresses import redact
from alertd.base.errors import SourceError
from alertd.jobs import broker
from alertd.jobs.functions import Json, result_of

ATTEMPTS = 3
OUTAGE_SECONDS = 30  # how long a job waits for a broker that does not answer
TIME_LIMITS = {"fetch": 40}  # in seconds
LONGEST_SECONDS = 120  # for the other jobs, which compute
JOBS_AT_ONCE = 200
_CLOCK_SLACK = 120  # Workers drop a message that the daemon has given up, which they tell by their own clocks.

T = TypeVar("T")


class ClusterRunner:
    def __init__(self, url: str, stopping: threading.Event) -> None:
        self._celery = broker.connect(url)
        self._place, self._stopping = redact(url), stopping
        # Celery keeps connections for each thread that waits for results, so those threads are used again.
        self._threads = ThreadPoolExecutor(JOBS_AT_ONCE, "cluster")

    def run(self, name: str, arguments: Json) -> Json:
        return result_of(self._threads.submit(self._answer, name, arguments).result())

    def close(self) -> None:
        self._threads.shutdown(wait=False)
        self._celery.close()

    def _answer(self, name: str, arguments: Json) -> Json:
        limit = TIME_LIMITS.get(name, LONGEST_SECONDS)
        # Without `argsrepr`, Celery would copy any token in an address into headers that it logs.
        options = {"argsrepr": name, "time_limit": limit, "expires": broker.QUEUE_SECONDS + _CLOCK_SLACK}
        for _ in range(ATTEMPTS):
            job = self._persist(partial(self._celery.send_task, broker.TASK, (name, arguments), **options))
            outcome = self._wait(job, limit)
            self._persist(job.forget)
            if isinstance(outcome, dict):
                return outcome
            if isinstance(outcome, exceptions.TimeLimitExceeded):
                raise SourceError(f"the {name} job took too long and was given up")
            if isinstance(outcome, exceptions.TaskRevokedError):
                raise SourceError(f"a worker dropped the {name} job as stale; check that the machines' clocks agree")
        raise SourceError(f"no worker finished the {name} job; is `alertd worker` running on {self._place}?")

    def _wait(self, job: AsyncResult, limit: float) -> object:
        """Gives the job's answer or its exception, or None if its time is up."""
        end, has_started = time.monotonic() + broker.QUEUE_SECONDS, False
        while time.monotonic() < end:
            try:
                return self._persist(partial(job.get, timeout=1, propagate=False))
            except exceptions.TimeoutError:
                if not has_started and self._persist(lambda: job.state) == states.STARTED:
                    end, has_started = time.monotonic() + limit + 2, True
        return None

    def _persist(self, call: Callable[[], T]) -> T:
        """Makes the call, and repeats it while the broker restarts."""
        end = time.monotonic() + OUTAGE_SECONDS
        while not self._stopping.is_set():
            try:
                return call()
            # Celery raises RuntimeError once its own tries at reconnecting are spent.
            except (RedisError, OperationalError, OSError, RuntimeError) as error:
                if any(isinstance(one, AuthenticationError) for one in (error, error.__cause__)):
                    raise SourceError(f"the broker at {self._place} refused its password") from None
                if time.monotonic() > end:
                    raise SourceError(f"the broker at {self._place} cannot be used ({type(error).__name__})") from None
            self._stopping.wait(0.5)
        raise SourceError("alertd is stopping")
