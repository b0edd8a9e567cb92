"""Runs jobs on workers: the daemon's side."""

import json
import threading
import time
from typing import Any
from uuid import uuid4

from kombu.exceptions import OperationalError
from redis.exceptions import AuthenticationError, RedisError

from alertd.base.addresses import redact
from alertd.base.errors import SourceError
from alertd.jobs import broker
from alertd.jobs.functions import Json, result_of

ATTEMPTS = 3
OUTAGE_SECONDS = 30  # how long a job waits for a broker that does not answer
_GRACE_LOOKS = 3  # after a broker's restart, a worker that is still at the job has this many seconds to say so


class ClusterRunner:
    def __init__(self, url: str, stopping: threading.Event) -> None:
        self._celery, redis = broker.connect(url)
        self._redis: Any = redis
        self._place, self._stopping = redact(url), stopping
        self._sending = threading.Lock()

    def run(self, name: str, arguments: Json) -> Json:
        for _ in range(ATTEMPTS):
            ticket = uuid4().hex
            self._persist(self._send, ticket, name, arguments)
            if answer := self._answer(ticket):
                return result_of(json.loads(answer))
        raise SourceError(f"no worker finished the {name} job; is `alertd worker` running on {self._place}?")

    def close(self) -> None:
        self._celery.close()
        self._redis.close()

    def _send(self, ticket: str, name: str, arguments: Json) -> None:
        self._redis.set(broker.ticket_key(ticket), "queued", ex=broker.QUEUE_SECONDS)
        with self._sending:
            # Celery would copy the arguments, with any token in an address, into headers that it logs.
            self._celery.send_task(broker.TASK, (ticket, name, arguments), task_id=ticket, argsrepr=name)

    def _answer(self, ticket: str) -> bytes | None:
        """None if the job is lost."""
        missed = 0
        while missed < _GRACE_LOOKS:
            if found := self._persist(self._redis.blpop, [broker.answer_key(ticket)], 1):
                return bytes(found[1])
            missed = 0 if self._persist(self._redis.exists, broker.ticket_key(ticket)) else missed + 1
        return None

    def _persist(self, call: Any, *arguments: Any) -> Any:
        """Rides out a restart of the broker."""
        end = time.monotonic() + OUTAGE_SECONDS
        while not self._stopping.is_set():
            try:
                return call(*arguments)
            except AuthenticationError:
                raise SourceError(f"the broker at {self._place} refused its password") from None
            except (RedisError, OperationalError, OSError) as error:
                if time.monotonic() > end:
                    raise SourceError(f"the broker at {self._place} cannot be used ({type(error).__name__})") from None
            self._stopping.wait(0.5)
        raise SourceError("alertd is stopping")
