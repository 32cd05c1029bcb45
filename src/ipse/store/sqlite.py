"""A home's SQLite file: opening it privately, transactions, and errors that name their cause."""

import errno
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ipse.errors import StoreError
from ipse.store.backend import BUSY_SECONDS, CLOSED, PAGE, Row, insertion
from ipse.store.locks import Locks

FILE_NAME = "ipse.db"
_LARGE_CACHE_KIB = 128 * 1024

_FULL = "the disk is full; free some space and try again"
_DAMAGED = f"{FILE_NAME} is damaged or is not ipse's; restore a backup, or choose another home"
_DENIED = "it is not writable; fix its permissions, or choose another home"
_CAUSES = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: "the disk is full or failing; free some space and try again",
    sqlite3.SQLITE_BUSY: "another process keeps it locked; try again when that has finished",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_READONLY: _DENIED,
    sqlite3.SQLITE_CANTOPEN: _DENIED,
}


class SQLite:
    """The SQLite backend: one connection, used by one thread at a time."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._lock = threading.RLock()
        self.closed = False
        self.locks = Locks()
        with self._explained():
            self._connection = sqlite3.connect(
                _private_file(folder) if folder else ":memory:",
                timeout=BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            self._connection.row_factory = sqlite3.Row
        try:
            self._configure()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self, synced: bool, user: str | None) -> Iterator[None]:
        with self._explained():
            if self._connection.in_transaction:
                yield
                return
            try:
                if not synced:
                    self._connection.execute("PRAGMA synchronous = NORMAL")
                self._connection.execute("BEGIN IMMEDIATE")
                yield
                self._connection.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self._connection.execute("ROLLBACK")
                if not synced:
                    self._connection.execute("PRAGMA synchronous = FULL")

    def freeze(self) -> None:
        self.run("BEGIN")
        self.all("SELECT 1 FROM souls")

    @contextmanager
    def large_cache(self) -> Iterator[None]:
        with self._explained():
            usual = self.all("PRAGMA cache_size")[0][0]
            self.run(f"PRAGMA cache_size = -{_LARGE_CACHE_KIB}")
            try:
                yield
            finally:
                self.run(f"PRAGMA cache_size = {usual}")

    def all(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        with self._explained():
            return self._connection.execute(sql, values).fetchall()

    def each(self, sql: str, values: Sequence[Any]) -> Iterator[Row]:
        with self._explained():
            cursor = self._connection.execute(sql, values)
        while True:
            with self._explained():
                page = cursor.fetchmany(PAGE)
            if not page:
                return
            yield from page

    def run(self, sql: str, values: Sequence[Any] = ()) -> int:
        with self._explained():
            return self._connection.execute(sql, values).rowcount

    def insert(self, table: str, columns: Mapping[str, Any]) -> int:
        sql = insertion(table, list(columns))
        with self._explained():
            return self._connection.execute(sql, tuple(columns.values())).lastrowid or 0

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
        with self._explained():
            self._connection.execute("PRAGMA defer_foreign_keys = ON")
            return max(0, self._connection.executemany(insertion(table, columns), rows).rowcount)

    def define(self, statement: str) -> None:
        self.run(statement)

    def has_table(self, name: str) -> bool:
        return bool(self.all("SELECT 1 FROM sqlite_master WHERE name = ?", [name]))

    def last_id(self, table: str) -> int:
        rows = self.all("SELECT seq FROM sqlite_sequence WHERE name = ?", [table])
        return int(rows[0][0]) if rows else 0

    def skip_to(self, table: str, last_id: int) -> None:
        if last_id > self.last_id(table):
            self.run("DELETE FROM sqlite_sequence WHERE name = ?", [table])
            self.run("INSERT INTO sqlite_sequence VALUES (?, ?)", [table, last_id])

    def wipe(self) -> bool:
        """Rewrite the file and empty its log, which a reader can prevent."""
        self.run("VACUUM")
        return not self.all("PRAGMA wal_checkpoint(TRUNCATE)")[0]["busy"]

    def close(self) -> None:
        with self._lock:
            self.closed = True
            self._connection.close()

    def _configure(self) -> None:
        # Switching to WAL does not wait for a lock, so two first openings can collide.
        deadline = time.monotonic() + BUSY_SECONDS
        with self._explained():
            while True:
                try:
                    self._connection.execute("PRAGMA journal_mode = WAL")
                    break
                except sqlite3.OperationalError as error:
                    if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)
        self.run("PRAGMA synchronous = FULL")
        # A database in memory holds only transcripts, and no soul for them to point to.
        self.run(f"PRAGMA foreign_keys = {'ON' if self._folder else 'OFF'}")
        self.run("PRAGMA secure_delete = ON")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self._lock:
            if self.closed:
                raise StoreError(CLOSED)
            try:
                yield
            except sqlite3.Error as error:
                cause = _CAUSES.get(_code(error), str(error))
                raise StoreError(f"Cannot use the home {self._folder}: {cause}.") from error


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _private_file(folder: Path) -> Path:
    """Make the file ourselves: SQLite gives its journal the same permissions."""
    path = folder / FILE_NAME
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Opening and closing a file that exists would drop this process's SQLite locks on it.
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        causes = {errno.ENOSPC: _FULL, errno.EEXIST: "it is a file; choose a folder as the home"}
        cause = causes.get(error.errno or 0, f"{error.strerror}; choose another home")
        raise StoreError(f"Cannot use the home {folder}: {cause}.") from error
    return path
