"""Opens the SQLite file, with a connection for each thread and short write transactions."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alertd.base.errors import StorageError, UsageError
from alertd.base.locks import FileLock, touch

if TYPE_CHECKING:
    import sqlite_utils

Parameters = Sequence[Any] | Mapping[str, Any]

FORMAT = 2  # the last of `migrations`
FAILURE_FILE = "write-failure"  # an empty file, whose time is that of the last failed write
BUSY_SECONDS = 60
_LOG_BYTES = 48 << 20  # A page that several commits have changed is copied from the log only once.
_ROWS_AT_ONCE = 250
_SPELLS, _SPELL_MILLISECONDS = 20, 100
_PRAGMAS = (
    "foreign_keys = ON",
    "recursive_triggers = ON",
    "synchronous = FULL",  # a commit is on the disk before a vote is confirmed or a digest leaves
    "secure_delete = ON",  # what is forgotten does not linger in free pages
    "wal_autocheckpoint = 0",
    f"journal_size_limit = {_LOG_BYTES}",
)
_READER_PRAGMAS = ("cache_size = -500",)  # A daemon has dozens of readers, and the system caches the file anyway.
_WRITER_PRAGMAS = (
    "cache_size = -40000",  # This is in KB. A batch's decisions touch a page for each topic.
    "temp_store = MEMORY",  # A statement that inserts many rows first saves each page that it changes.
)
# What the surroundings can cause. Any other SQLite error is a bug.
_OUTSIDE_FAULTS = {
    sqlite3.SQLITE_BUSY: "is locked by another program",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened",
    sqlite3.SQLITE_CORRUPT: "is damaged; restore a backup",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full",
    sqlite3.SQLITE_IOERR: "cannot be read or written; the disk may be full or failing",
    sqlite3.SQLITE_NOTADB: "is not a database",
    sqlite3.SQLITE_READONLY: "is read-only",
}


def as_list(values: Iterable[Any]) -> str:
    """Returns a parameter for `IN (SELECT value FROM json_each(?))`, which takes a list of any length."""
    return json.dumps(list(values))


class Database:
    def __init__(self, path: Path, *, migrate: bool = True) -> None:
        self.path = path
        self._local = threading.local()
        # Each thread reads through its own connection. The one that writes, with its large cache, is under None.
        self._connections: dict[threading.Thread | None, sqlite3.Connection] = {}
        self._connecting = threading.Lock()
        # Writers queue here, and wake at once; SQLite's own waiting sleeps and lets a busy writer starve a vote.
        self._writer = FileLock(path.with_name("write.lock"))
        self._next_writer = FileLock(path.with_name("queue.lock"))
        self._failure = path.with_name(FAILURE_FILE)
        if not path.exists():
            path.touch(0o600)
        if not self._failure.exists():
            with suppress(OSError):
                self._failure.touch(0o600)
            self.clear_failure()
        try:
            self.format: int = self.value("PRAGMA user_version")  # as it was found
            if migrate:
                self._migrate()
        except BaseException:
            self.close()
            raise

    @property
    def tables(self) -> "sqlite_utils.Database":
        """Gives sqlite-utils, for work on the schema only. It loads NumPy, which a quick command has no time for."""
        import sqlite_utils

        return sqlite_utils.Database(self._connection, recursive_triggers=False, execute_plugins=False)

    @property
    def _connection(self) -> sqlite3.Connection:
        owner = None if getattr(self._local, "writing", False) else threading.current_thread()
        return self._connections.get(owner) or self._connect(owner)

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        try:
            return self._connection.execute(sql, parameters)
        except sqlite3.Error as error:
            raise self._explained(error) from None

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self._connection.executemany(sql, rows)

    def insert(self, head: str, rows: Iterable[Sequence[Any]]) -> None:
        """Inserts many rows, given the statement up to VALUES.

        Unlike `execute_many`, it does not wait for the GIL again after every row.
        """
        remaining = iter(rows)
        while part := list(islice(remaining, _ROWS_AT_ONCE)):
            marks = f"({','.join('?' * len(part[0]))})"
            self.execute(f"{head} VALUES {','.join([marks] * len(part))}", list(chain.from_iterable(part)))

    def rows(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        return self.execute(sql, parameters).fetchall()

    def row(self, sql: str, parameters: Parameters = ()) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, parameters)), None)

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        row = self.row(sql, parameters)
        return None if row is None else row[0]

    @contextmanager
    def write(self) -> Iterator[None]:
        """Runs a transaction, or joins the one that is open. Keep it short, and make no network call in it."""
        if getattr(self._local, "writing", False):
            yield
            return
        with self._writer.after(self._next_writer):
            connection = self._connections.get(None) or self._connect(None)
            try:
                self._local.writing = True
                connection.execute("BEGIN IMMEDIATE")
                yield
                connection.execute("COMMIT")
            except sqlite3.Error as error:
                raise self._explained(error) from None
            finally:
                self._local.writing = False
                connection.rollback()
        # Here it holds up no other writer. If it fails, the commit is still safe in the log.
        with suppress(StorageError, FileNotFoundError):
            if Path(f"{self.path}-wal").stat().st_size > _LOG_BYTES:
                self.value("PRAGMA wal_checkpoint(PASSIVE)")

    def clear_failure(self) -> None:
        """Says that writes work again. Only a sizeable one shows that, since a small one may fit on a full disk."""
        touch(self._failure, 0)

    def copy_to(self, path: Path) -> None:
        """Writes a consistent snapshot, without holding up writers."""
        try:
            with closing(sqlite3.connect(path)) as copy:
                self._connection.backup(copy)
        except sqlite3.Error as error:
            raise StorageError(f"cannot copy the database to {path.parent}: {error}") from None

    def empty_log(self) -> None:
        """Moves the write-ahead log, which still holds what was just deleted, into the file.

        Writers are shut out while it waits for readers, so it waits only in short spells. If a reader outlasts
        them all, a later checkpoint does the work.
        """
        self.execute(f"PRAGMA busy_timeout = {_SPELL_MILLISECONDS}")
        try:
            for _ in range(_SPELLS):
                with self._writer.after(self._next_writer):
                    if not self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                        return
        finally:
            self.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def shrink_cache(self) -> None:
        """Empties the writer's large cache, which only a burst of writes needs."""
        with self._writer.after(self._next_writer):
            if connection := self._connections.get(None):
                connection.execute("PRAGMA shrink_memory")

    def close(self) -> None:
        with self._connecting:
            while self._connections:
                self._connections.popitem()[1].close()

    def _connect(self, owner: threading.Thread | None) -> sqlite3.Connection:
        try:
            connection = sqlite3.connect(
                self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False, cached_statements=48
            )
            connection.row_factory = sqlite3.Row
            for pragma in (*_PRAGMAS, *(_READER_PRAGMAS if owner else _WRITER_PRAGMAS)):
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error as error:
            raise self._explained(error) from None
        with self._connecting:
            for thread in [thread for thread in self._connections if thread and not thread.is_alive()]:
                self._connections.pop(thread).close()
            self._connections[owner] = connection
        return connection

    def _migrate(self) -> None:
        found = self.format
        if found > FORMAT:
            raise UsageError(
                f"{self.path} was written by a newer alertd (format {found}; this one reads up to {FORMAT}). "
                "It is untouched: upgrade alertd, or restore a backup."
            )
        if self.value("PRAGMA journal_mode") != "wal":
            with self._writer:
                self.value("PRAGMA journal_mode = WAL")
        if found < FORMAT:
            from alertd.store.migrations import migrations

            # A migration sorts whole tables, which must not happen in memory. The next write connects anew.
            self._connect(None).execute("PRAGMA temp_store = FILE")
            with self.write():
                migrations.apply(self.tables)
            self._connections.pop(None).close()

    def _explained(self, error: sqlite3.Error) -> Exception:
        fault = _OUTSIDE_FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        if fault and getattr(self._local, "writing", False):
            touch(self._failure, time.time())
        return StorageError(f"{self.path} {fault}") if fault else error
