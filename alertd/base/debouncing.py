"""Runs a piece of work in the background, once the requests for it have paused."""

import logging
import threading
import time
from collections.abc import Callable

from alertd.base.errors import AlertdError

log = logging.getLogger(__name__)


class Debounced:
    def __init__(self, work: Callable[[], object], pause: float) -> None:
        self._work, self._pause = work, pause
        self._changed = threading.Condition()
        self._due: float | None = None
        self._thread: threading.Thread | None = None

    def request(self) -> None:
        with self._changed:
            self._due = time.monotonic() + self._pause
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="debounced", daemon=True)
                self._thread.start()

    def cancel(self) -> None:
        """Drops the work if it has not begun, and else waits for its end."""
        with self._changed:
            self._due, thread = None, self._thread
            self._changed.notify()
        if thread:
            thread.join()

    def _run(self) -> None:
        while self._wait_until_due():
            try:
                self._work()
            except Exception as error:
                log.error("%s", error, exc_info=not isinstance(error, AlertdError))

    def _wait_until_due(self) -> bool:
        with self._changed:
            while self._due is not None and (left := self._due - time.monotonic()) > 0:
                self._changed.wait(left)
            is_due, self._due = self._due is not None, None
            if not is_due:
                self._thread = None
            return is_due
