"""Runs jobs on this machine. Those that compute go to a pool of processes, started as they are needed."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from alertd.base.errors import SourceError
from alertd.jobs.functions import Json, perform, result_of

MAX_PROCESSES = 4
# The other jobs wait for the network or release the GIL.
_POOLED = ("parse", "parse_reply", "parse_mail", "extract", "summarise")
_RETIRING_BYTES = 4 << 20  # a process keeps the memory that a large job took, so it is replaced


class LocalRunner:
    def __init__(self, processes: int | None = None) -> None:
        self._places = threading.Semaphore(processes or min(MAX_PROCESSES, _cores()))
        self._lock = threading.Lock()
        self._all: set[_Process] = set()
        self._idle: list[_Process] = []
        self._closed = False

    def run(self, name: str, arguments: Json) -> Json:
        return result_of(self.answer(name, arguments))

    def answer(self, name: str, arguments: Json) -> Json:
        if name not in _POOLED:
            return perform(name, arguments)
        with self._places:
            line = json.dumps([name, arguments]).encode()
            process = self._borrow()
            reply = process.ask(line)
            self._give_back(process, keep=bool(reply) and len(line) < _RETIRING_BYTES)
        if not reply:
            slow = process.status == -signal.SIGPROF
            return {"error": f"the {name} job {'took too long' if slow else 'lost its process'} and was given up"}
        answer: Json = json.loads(reply)
        return answer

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
            if keep and not self._closed:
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
        """Empty if the process died."""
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


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
