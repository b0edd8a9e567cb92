"""Runs jobs for a daemon elsewhere: the worker's side. It opens no database."""

import json
import logging
import threading
import time
from contextlib import closing, suppress

from celery import signals
from redis.exceptions import RedisError

from alertd.base.addresses import redact
from alertd.jobs import broker
from alertd.jobs.cluster import OUTAGE_SECONDS
from alertd.jobs.functions import Json
from alertd.jobs.local import LocalRunner

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, url: str) -> None:
        self._celery, self._redis = broker.connect(url)
        self._place = redact(url)
        self._runner = LocalRunner()
        self._tickets: set[str] = set()

    def run(self, concurrency: int) -> None:
        """Until SIGTERM or Ctrl-C, after which it finishes the jobs in hand."""

        def job(ticket: str, name: str, arguments: Json) -> None:
            self._work(ticket, name, arguments)

        def keep_our_logging(**_: object) -> None:
            """With a receiver on this signal, Celery leaves logging as it is."""

        def announce(**_: object) -> None:
            log.info("taking jobs from %s", self._place)

        self._celery.task(name=broker.TASK, shared=False, lazy=False)(job)
        signals.setup_logging.connect(keep_our_logging)
        signals.worker_ready.connect(announce)
        threading.Thread(target=self._renew_tickets, daemon=True).start()
        alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        with closing(self._runner):
            self._celery.Worker(
                pool_cls="threads", concurrency=concurrency, quiet=True, redirect_stdouts=False, **alone
            ).start()

    def _work(self, ticket: str, name: str, arguments: Json) -> None:
        with suppress(RedisError):  # the daemon sends it again
            if (
                self._redis.set(broker.ticket_key(ticket), "taken", ex=broker.LEASE_SECONDS, xx=True, get=True)
                != b"queued"
            ):
                return
            self._tickets.add(ticket)
            try:
                log.debug("running the %s job", name)
                self._deliver(ticket, json.dumps(self._runner.answer(name, arguments)))
            finally:
                self._tickets.discard(ticket)

    def _deliver(self, ticket: str, answer: str) -> None:
        key, end = broker.answer_key(ticket), time.monotonic() + OUTAGE_SECONDS
        while time.monotonic() < end:
            with suppress(RedisError):
                together = self._redis.pipeline()
                together.rpush(key, answer)
                together.expire(key, 2 * OUTAGE_SECONDS)
                together.execute()
                return
            time.sleep(broker.RENEW_SECONDS)

    def _renew_tickets(self) -> None:
        while True:
            time.sleep(broker.RENEW_SECONDS)
            with suppress(RedisError):
                for ticket in list(self._tickets):
                    self._redis.set(broker.ticket_key(ticket), "taken", ex=broker.LEASE_SECONDS)
