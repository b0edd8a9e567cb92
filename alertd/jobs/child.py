"""Works in the local pool. It reads a line with the CPU seconds and a job, and writes a line with the answer."""

import gc
import json
import os
import resource
import select
import signal
import sys
import threading
from contextlib import suppress

from alertd.jobs.functions import perform

MAX_MEMORY = 2 << 30


def main() -> None:
    # The parent decides when to stop: a signal to the whole group must not look like a feed's fault.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    limit_memory()
    os.nice(5)
    gc.set_threshold(50_000)  # parsing makes many objects and few cycles
    threading.Thread(target=_end_with_parent, daemon=True).start()
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin.buffer:
        seconds, _, job = line.partition(b" ")
        signal.setitimer(signal.ITIMER_PROF, float(seconds))  # This kills even in the middle of a C call.
        print(json.dumps(perform(*json.loads(job))), file=answers, flush=True)


def limit_memory(**_: object) -> None:
    """Limits this process's memory. Celery calls it too, with arguments that it does not need."""
    with suppress(ValueError):  # A lower limit is already in force.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))


def _end_with_parent() -> None:
    """Exits when the parent's end of the pipe closes, which it does however the parent dies."""
    hang_up = select.poll()
    hang_up.register(sys.stdin, select.POLLHUP)
    hang_up.poll()
    os._exit(0)


if __name__ == "__main__":
    main()
