"""Runs jobs on this machine. Those that compute go to a pool of processes, started as they are needed."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from alertd.base.errors import SourceError
from alertd.base.runtime import cores_for_work
from alertd.jobs.functions import Json, perform, result_of

# The other jobs wait for the network or release the GIL.
_POOLED = ("parse", "parse_reply", "parse_mail", "extract", "summarise", "survey")
# A job may take this much CPU time, far above any honest input, since some markup takes parsers quadratic time.
BASE_SECONDS, SECONDS_PER_MB, MAX_SECONDS = 8, 12, 120
QUICK_SECONDS, QUICK_BYTES = 2.0, 2 << 20  # A job within both is quick.
_RETIRING_BYTES = 4 << 20  # a process keeps the memory that a large job took, so it is replaced


class LocalRunner:
    """Gives quick jobs and slow jobs places of their own, so that the slow ones never hold up the rest."""

    def __init__(self, processes: int | None = None) -> None:
        self._size = processes or cores_for_work()
        self._quick, self._slow = threading.Semaphore(self._size), threading.Semaphore(self._size)
        self._lock = threading.Lock()
        self._all: set[_Process] = set()
        self._idle: list[_Process] = []
        self._closed = False

    def run(self, name: str, arguments: Json) -> Json:
        return result_of(self.answer(name, arguments))

    def answer(self, name: str, arguments: Json) -> Json:
        if name not in _POOLED:
            return perform(name, arguments)
        line = json.dumps([name, arguments]).encode()
        reply, late = self._ask(self._quick, line, QUICK_SECONDS) if len(line) < QUICK_BYTES else (b"", True)
        if late:
            reply, late = self._ask(self._slow, line, min(BASE_SECONDS + SECONDS_PER_MB * len(line) / 1e6, MAX_SECONDS))
        if not reply:
            return {"error": f"the {name} job {'took too long' if late else 'lost its process'} and was given up"}
        answer: Json = json.loads(reply)
        return answer

    def _ask(self, places: threading.Semaphore, line: bytes, seconds: float) -> tuple[bytes, bool]:
        """Returns the reply, which is empty if the process died, and whether it ran out of time."""
        with places:
            process = self._borrow()
            reply = process.ask(b"%f %b" % (seconds, line))
            self._give_back(process, keep=bool(reply) and len(line) < _RETIRING_BYTES)
        return reply, not reply and process.status == -signal.SIGPROF

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._all:
                process.kill()
            while self._idle:
                self._idle.pop().end()

    def _borrow(self) -> "_Process":
        with self._lock:
            if self._closed:
                raise SourceError("alertd is stopping")
            while self._idle:
                if (process := self._idle.pop()).status is None:
                    return process
                self._all.discard(process)
                process.end()
            self._all.add(process := _Process())
            return process

    def _give_back(self, process: "_Process", keep: bool) -> None:
        with self._lock:
            if keep and not self._closed and len(self._idle) < self._size:
                self._idle.append(process)
            else:
                self._all.discard(process)
                process.end()


class _Process:
    def __init__(self) -> None:
        # A fresh interpreter, not a fork: it holds none of the daemon's memory, locks or connections.
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", "alertd.jobs.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            bufsize=1 << 16,
        )

    @property
    def status(self) -> int | None:
        return self._popen.poll()

    def ask(self, line: bytes) -> bytes:
        """Returns the answer, or nothing if the process died."""
        assert self._popen.stdin and self._popen.stdout
        try:
            self._popen.stdin.writelines((line, b"\n"))
            self._popen.stdin.flush()
        except BrokenPipeError:
            return b""
        reply = self._popen.stdout.readline()
        return reply if reply.endswith(b"\n") else b""

    def kill(self) -> None:
        self._popen.kill()
        self._popen.wait()

    def end(self) -> None:
        with suppress(BrokenPipeError), self._popen:
            self.kill()
