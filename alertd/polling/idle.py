"""Waits on each mailbox with IMAP IDLE, and asks for a poll as soon as it has new mail.

A watcher fetches nothing itself, and the scheduled polls go on beside it, so its failure can only delay mail.
"""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from alertd.base.errors import SourceError
from alertd.workspace.roster import Roster, Source
from alertd.workspace.workspace import Workspace

if TYPE_CHECKING:
    from imapclient import IMAPClient

log = logging.getLogger(__name__)

RENEW_SECONDS = 60.0  # each IDLE is ended after this long, and the server's answer shows that the socket lives
RETRY_SECONDS = 2.0
LONGEST_RETRY_SECONDS = 300.0
REFUSED_RETRY_SECONDS = 1800.0
BUSY_RETRY_SECONDS = 60.0
PAUSE_SECONDS = 0.5  # before a poll, so that a burst of mail shares one
CLOSING_SECONDS = 2.0


class IdleWatchers:
    def __init__(self, workspace: Workspace, on_mail: Callable[[Source], None]) -> None:
        self._workspace, self._on_mail = workspace, on_mail
        self._roster: Roster | None = None
        self._watchers: dict[int, _Watcher] = {}
        self._lock = threading.Lock()
        self._closed = False

    def follow_roster(self) -> None:
        """Start and stop watchers as the config changes."""
        with self._lock:
            roster = self._workspace.roster
            if roster is self._roster or self._closed:
                return
            self._roster = roster
            wanted = {s.id: s for s in roster.sources.values() if s.settings.idle and s.settings.kind == "mailbox"}
            for id in [id for id, watcher in self._watchers.items() if watcher.source != wanted.get(id)]:
                self._watchers.pop(id).stop()
            for id in wanted.keys() - self._watchers.keys():
                self._watchers[id] = _Watcher(wanted[id], self._on_mail)
                self._watchers[id].start()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for watcher in self._watchers.values():
                watcher.stop()
            end = time.monotonic() + CLOSING_SECONDS
            while self._watchers:
                self._watchers.popitem()[1].join(max(0, end - time.monotonic()))


class _Watcher(threading.Thread):
    def __init__(self, source: Source, on_mail: Callable[[Source], None]) -> None:
        from alertd.sources.mail.connection import Interrupter  # a daemon without mailboxes never loads IMAP

        super().__init__(name=f"idle {source.name}", daemon=True)
        self.source, self._on_mail = source, on_mail
        self._stopped = threading.Event()
        self._interrupter = Interrupter()
        self._rest = 0.0

    def stop(self) -> None:
        self._stopped.set()
        self._interrupter.cut()

    def run(self) -> None:
        from alertd.sources.mail.refusals import LoginRefusedError, ServerBusyError

        while not self._stopped.wait(self._rest):
            self._rest = min(max(2 * self._rest, RETRY_SECONDS), LONGEST_RETRY_SECONDS)
            try:
                return self._watch()
            except SourceError as error:
                if isinstance(error, LoginRefusedError):
                    self._rest = REFUSED_RETRY_SECONDS
                elif isinstance(error, ServerBusyError):
                    self._rest = max(error.wait, BUSY_RETRY_SECONDS, self._rest)
                if not self._stopped.is_set():  # quietly: polls report a mailbox that is really failing
                    log.info("%s: IDLE will start again in %d s: %s", self.source.name, self._rest, error)
            except Exception:
                log.exception("%s: IDLE failed", self.source.name)
        return None

    def _watch(self) -> None:
        from alertd.sources.mail.connection import Address, connect
        from alertd.sources.mail.folder import Folder

        with connect(self.source.settings, self._interrupter) as client:
            if not client.has_capability("IDLE"):
                log.info("%s: the server has no IDLE, so mail waits for the next poll", self.source.name)
                return
            seen = None  # so that what came while there was no connection is fetched too
            while not self._stopped.is_set():
                state = Folder(client, Address.of(self.source.settings)).state
                if state == seen:
                    _await_change(client)
                    self._rest = RETRY_SECONDS
                    self._stopped.wait(PAUSE_SECONDS)
                else:
                    seen = state
                    self._on_mail(self.source)


def _await_change(client: "IMAPClient") -> None:
    client.idle()
    client.idle_check(RENEW_SECONDS)
    client.idle_done()
