"""Opens a config with its data directory, which every step works in."""

import logging
import secrets
import threading
import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from alertd.base.errors import ConfigError, StorageError
from alertd.base.files import write_atomically
from alertd.base.locks import FileLock
from alertd.base.runtime import collector_paused
from alertd.config.files import Stamp, stamp
from alertd.config.loading import Config, ListFileError, load_config
from alertd.store import names
from alertd.store.database import Database
from alertd.workspace import history
from alertd.workspace.config_changes import added_and_removed, kept_private_notice
from alertd.workspace.kept_users import remember_users, with_kept_users
from alertd.workspace.roster import Roster

if TYPE_CHECKING:
    from alertd.jobs.runner import Runner

log = logging.getLogger(__name__)

DATABASE_FILE = "alertd.db"
KEY_FILE = "secret.key"


class Workspace:
    def __init__(self, config_path: Path) -> None:
        config = load_config(config_path)
        self.directory = config.settings.storage.directory
        self.stopping = threading.Event()  # long loops end early once it is set
        self.config_error: ConfigError | None = None  # why the files on disk are not in force
        self.kept_private: frozenset[str] = frozenset()  # the names of sources that have lost their `users`
        self.kept_entries: list[str] = []  # the lists and services that have
        self._locks: dict[str, FileLock] = {}
        self._stamps: list[tuple[Path, Stamp]] = []
        self._generation = 0
        self._reloading = threading.Lock()
        try:
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.db = Database(self.directory / DATABASE_FILE)
        except OSError as error:
            raise StorageError(f"cannot use the data directory {self.directory}: {error.strerror}") from None
        try:
            self._adopt(config)
        except BaseException:
            self.db.close()
            raise

    @cached_property
    def key(self) -> bytes:
        """Signs links and cookies."""
        path = self.directory / KEY_FILE
        try:
            with self.lock("key"):
                if not path.exists():
                    write_atomically(path, secrets.token_hex(32).encode())
            key = path.read_bytes().strip()
        except OSError as error:
            raise StorageError(f"cannot use the signing key {path}: {error.strerror}") from None
        if len(key) < 32:
            raise StorageError(f"the signing key {path} is damaged; restore it, or delete it to void all links")
        return key

    @cached_property
    def jobs(self) -> "Runner":
        from alertd.jobs.runner import Runner

        return Runner(lambda: self.roster.settings.cluster, self.stopping)

    def close(self) -> None:
        self.stopping.set()
        if "jobs" in vars(self):
            self.jobs.close()
        self.db.close()

    def lock(self, name: str) -> FileLock:
        return self._locks.setdefault(name, FileLock(self.directory / f"{name}.lock"))

    def reload(self) -> bool:
        """Takes up changed config files. If they are wrong, the last good version stays in force."""
        return self._refresh()

    def _refresh(self) -> bool:
        with self._reloading:
            before, config = self.roster, self.roster.config
            if (stamps := config.stamps()) + self._awaited_stamps() != self._stamps:
                try:
                    with collector_paused():
                        self._adopt(_with_kept_smtp(config, load_config(config.path, config)))
                    log.info("reloaded %s: %s", config.path, added_and_removed(config, self.roster.config))
                except ConfigError as error:
                    self.config_error = error
                    self._stamps = stamps + self._awaited_stamps()
                    log.error("keeping the last good config: %s", error)
            if names.generation(self.db) != self._generation:
                self._resolve(self.roster.config)
            return self.roster is not before

    def _awaited_stamps(self) -> list[tuple[Path, Stamp]]:
        """Watches the file of a list that was refused, which the config in force may not name yet."""
        error = self.config_error
        return [(error.path, stamp(error.path))] if isinstance(error, ListFileError) else []

    def current_roster(self) -> Roster:
        """Returns the roster, renewed first if some process has erased or merged ids that it holds."""
        if names.generation(self.db) != self._generation:
            self._refresh()
        return self.roster

    def _adopt(self, config: Config) -> None:
        if config.settings.storage.directory != self.directory:
            raise config.error(("storage", "directory"), "restart alertd to use another directory")
        config, kept = with_kept_users(self.db, config)
        for entry in (entry for entry in kept if entry not in self.kept_entries):
            log.warning("%s", kept_private_notice(entry))
        config.check_queries(trusted=names.known_queries(self.db))
        remember_users(self.db, config)
        self._resolve(config)
        self.kept_entries = kept
        self._stamps = config.stamps_when_read()
        self.config_error = None

    def _resolve(self, config: Config) -> None:
        generation = names.generation(self.db)
        ids = names.synchronise(self.db, config, time.time())
        for name in sorted(ids.kept_private - self.kept_private):
            log.warning("%s", kept_private_notice(f"source {name}"))
        roster = Roster(config, ids)
        history.record(self.db, roster, time.time())
        self.roster, self.kept_private = roster, ids.kept_private
        self._generation = generation


def _with_kept_smtp(old: Config, new: Config) -> Config:
    """Keeps a mail server that a cut-off file has lost, or digests would count as sent once they are in the Maildir."""
    if new.settings.smtp or not old.settings.smtp:
        return new
    log.warning("[smtp] has left the config; mail still goes to %s until alertd is restarted", old.settings.smtp.host)
    return replace(new, settings=new.settings.model_copy(update={"smtp": old.settings.smtp}))
