"""Runs jobs for a daemon elsewhere: the worker's side. It opens no database."""

import logging

from celery import signals

from alertd.base.addresses import redact
from alertd.jobs import broker
from alertd.jobs.child import limit_memory
from alertd.jobs.functions import Json, perform

log = logging.getLogger(__name__)

_RETIRING_KB = 400_000  # A process keeps the memory that a large job took, so it is replaced.


def run_worker(url: str, concurrency: int) -> None:
    """Runs until SIGTERM or Ctrl-C, and then finishes the jobs in hand."""

    def announce(**_: object) -> None:
        log.info("taking jobs from %s", redact(url))

    celery = broker.connect(url)
    celery.conf.worker_max_memory_per_child = _RETIRING_KB
    celery.task(name=broker.TASK, shared=False, lazy=False)(_job)
    signals.setup_logging.connect(_keep_our_logging)
    signals.worker_process_init.connect(limit_memory)
    signals.worker_ready.connect(announce)
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    # Only a pool of processes can enforce time limits.
    celery.Worker(pool_cls="prefork", concurrency=concurrency, quiet=True, redirect_stdouts=False, **alone).start()


def _job(name: str, arguments: Json) -> Json:
    log.debug("running the %s job", name)
    return perform(name, arguments)


def _keep_our_logging(**_: object) -> None:
    """Does nothing, since Celery leaves logging as it is once this signal has a receiver."""
