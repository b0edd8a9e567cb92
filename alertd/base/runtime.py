"""Tunes the interpreter and the C allocator, whose defaults do not suit a busy process with many threads."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_M_ARENA_MAX = -8
_MOST_CORES = 4


def cores_for_work() -> int:
    """Says over how many cores one piece of work may spread."""
    return min(_MOST_CORES, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pauses the garbage collector, which would keep searching the whole heap while many small objects are made."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def start_quickly() -> None:
    """Spares a short command the collector's searches, pydantic's search for plugins, and BLAS threads that spin."""
    gc.set_threshold(500_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")


def switch_threads_often() -> None:
    """Shortens the interpreter's switch interval.

    A vote gives up the GIL at every query, and by default waits 5 ms for it each time behind a busy poll.
    """
    sys.setswitchinterval(0.0005)


def share_one_heap() -> None:
    """Makes all threads share one heap.

    Otherwise glibc gives them heaps of their own, and each stays as large as the largest batch that it has seen.
    """
    _ask_glibc("mallopt", _M_ARENA_MAX, 1)


def give_back_free_memory() -> None:
    _ask_glibc("malloc_trim", 0)


def _ask_glibc(function: str, *arguments: int) -> None:
    import ctypes

    if sys.platform == "linux" and (call := getattr(ctypes.CDLL(None), function, None)):
        call(*arguments)
