"""Runs work that a request asks for and does not wait for."""

import logging
import threading
from collections.abc import Callable, Hashable

from alertd.base.errors import AlertdError

log = logging.getLogger(__name__)

PAUSE_SECONDS = 0.2


class Background:
    """Runs jobs on one thread.

    It starts after a pause, so that the answer has left by then and its timing shows nothing.
    """

    def __init__(self) -> None:
        self._waiting: dict[Hashable, Callable[[], object]] = {}
        self._wake = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="web-background", daemon=True)
        self._thread.start()

    def add(self, key: Hashable, job: Callable[[], object]) -> None:
        """Queues a job. It replaces a waiting one with the same key, so a flood of requests does not pile up."""
        self._waiting[key] = job
        self._wake.set()

    def close(self) -> None:
        self._closing.set()
        self._wake.set()
        self._thread.join()

    def _work(self) -> None:
        while self._waiting or not self._closing.is_set():
            self._wake.wait()
            self._closing.wait(PAUSE_SECONDS)
            self._wake.clear()
            for key in list(self._waiting):
                try:
                    self._waiting.pop(key)()
                except Exception as error:
                    log.error("%s", error, exc_info=not isinstance(error, AlertdError))
