"""Works through a queue on threads. One is enough while it moves, and more join when it stalls."""

import threading
import time
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, field

GRACE_SECONDS = 5  # for the message in hand, once alertd is stopping
_LOOK_SECONDS = 0.05


@dataclass
class WorkerPool:
    queue: Sized
    work: Callable[[], bool]  # takes from the queue until it is empty; False if no further worker should try
    size: int
    patience: float  # seconds before another worker joins
    workers: list[threading.Thread] = field(default_factory=list)
    errors: list[Exception] = field(default_factory=list)
    _grown_at: float = float("-inf")
    _growing: bool = True

    def grow(self) -> None:
        now = time.monotonic()
        self.workers = [worker for worker in self.workers if worker.is_alive()]
        needed = not self.workers or (now - self._grown_at >= self.patience and len(self.workers) < self.size)
        if self._growing and self.queue and needed:
            self._grown_at = now
            # A daemon thread, so that a stalled server cannot keep alertd from stopping.
            self.workers.append(threading.Thread(target=self._run, daemon=True))
            self.workers[-1].start()

    def _run(self) -> None:
        try:
            if not self.work():
                self._growing = False
        except Exception as error:  # its lane is out of the queue, and the others go on
            self.errors.append(error)


def work_through(pools: Sequence[WorkerPool], stopping: threading.Event) -> None:
    """Works until the queue is empty, and then raises the first error that a worker met."""
    while not stopping.is_set():
        for pool in pools:
            pool.grow()
        if not (workers := [worker for pool in pools for worker in pool.workers]):
            break
        workers[0].join(_LOOK_SECONDS)
    deadline = time.monotonic() + GRACE_SECONDS
    for worker in (worker for pool in pools for worker in pool.workers):
        worker.join(max(0, deadline - time.monotonic()))
    for error in (error for pool in pools for error in pool.errors):
        raise error
