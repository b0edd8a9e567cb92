"""Runs many tasks at once on threads, and lines up what they bring for the one thread that stores it."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from alertd.polling.pacing import Pacer, Service

T = TypeVar("T")

MAX_TASKS = 200
MAX_BRISK = 4  # requests at once, not counting those that have proved slow: a stalled server delays no other
BRISK_SECONDS = 0.1
MAX_UNSTORED = 40  # bodies being parsed or waiting to be stored


@dataclass(frozen=True, slots=True)
class Task(Generic[T]):
    service: Service
    # It never raises. It is given a function that ends its turn early, and is told whether a request was made.
    work: Callable[[Callable[[bool], None]], T]


@dataclass(eq=False, slots=True)
class _Turn(Generic[T]):
    """Stands for one run of a task, and equals no other."""

    task: Task[T]


class Sweep(Generic[T]):
    def __init__(self, pacer: Pacer, stopping: threading.Event) -> None:
        self._pacer, self._stopping = pacer, stopping
        self._changed = threading.Condition()
        self._waiting: dict[Service, deque[Task[T]]] = {}
        self._asking: dict[_Turn[T], float] = {}  # when each request in progress began
        self._unstored = 0
        self._dispatching = False
        self._done: SimpleQueue[T] = SimpleQueue()

    @property
    def finished(self) -> bool:
        with self._changed:
            return not (self._waiting or self._asking or self._unstored)

    def add(self, task: Task[T]) -> None:
        with self._changed:
            self._waiting.setdefault(task.service, deque()).append(task)
            if not self._dispatching:
                self._dispatching = True
                threading.Thread(target=self._dispatch, name="dispatch", daemon=True).start()

    def take(self, seconds: float) -> T | None:
        try:
            result = self._done.get(timeout=max(0, seconds))
        except Empty:
            return None
        with self._changed:
            if self._unstored == MAX_UNSTORED:
                self._changed.notify()
            self._unstored -= 1
        return result

    def abandon(self) -> None:
        with self._changed:
            self._waiting.clear()

    def _dispatch(self) -> None:
        with self._changed:
            while self._waiting and not self._stopping.is_set():
                if turn := self._next_turn():
                    # A daemon thread, so that a stalled server cannot hold up the exit.
                    threading.Thread(target=self._run, args=[turn], name="read", daemon=True).start()
                else:
                    self._changed.wait(BRISK_SECONDS)
            self._dispatching = False

    def _has_room(self) -> bool:
        recently = time.monotonic() - BRISK_SECONDS
        brisk = sum(began > recently for began in self._asking.values())
        return brisk < MAX_BRISK and self._unstored < MAX_UNSTORED and len(self._asking) < MAX_TASKS

    def _next_turn(self) -> _Turn[T] | None:
        if self._stopping.is_set() or not self._has_room():
            return None
        service = next(filter(self._pacer.claim, self._waiting), None)
        if service is None:
            return None
        tasks = self._waiting.pop(service)
        if len(tasks) > 1:
            self._waiting[service] = tasks  # at the back, so that services take turns
        self._asking[turn := _Turn(tasks.popleft())] = time.monotonic()
        return turn

    def _run(self, turn: _Turn[T] | None) -> None:
        """Goes on with further tasks while there are some, since a new thread costs as much as a quick request."""
        while turn:
            result = turn.task.work(partial(self._end_early, turn))
            with self._changed:
                self._end(turn, True)
                self._done.put(result)
                turn = self._next_turn()

    def _end_early(self, turn: _Turn[T], asked: bool) -> None:
        with self._changed:
            self._end(turn, asked)
            self._changed.notify()

    def _end(self, turn: _Turn[T], asked: bool) -> None:
        if self._asking.pop(turn, None) is not None:
            self._pacer.release(turn.task.service, asked)
            self._unstored += 1
