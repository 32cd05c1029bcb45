"""One home, in SQLite or PostgreSQL: statements, transactions and locks.

SQL is written once, as SQLite reads it; `postgres/dialect.py` says what is translated.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from importlib import import_module
from typing import Any

from ipse.errors import StoreError
from ipse.store import migrations
from ipse.store.backend import Backend, Row, marks
from ipse.store.homes import Location, PostgresHome
from ipse.store.sqlite import SQLite

__all__ = ["Database", "Row", "marks"]


class Database:
    """Safe to share between threads. With no location, nothing touches the disk.

    A home that `is_shared` may be in use on other machines, which cannot see this one's files.
    """

    def __init__(self, location: Location | None) -> None:
        self.location = location
        self.is_shared = isinstance(location, PostgresHome)
        self.folder = None if isinstance(location, PostgresHome) else location
        self._backend = (
            _postgres(location) if isinstance(location, PostgresHome) else SQLite(location)
        )
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @property
    def closed(self) -> bool:
        return self._backend.closed

    def transaction(
        self, *, synced: bool = True, user: str | None = None
    ) -> AbstractContextManager[None]:
        """Everything inside is kept or none of it is. An inner one joins the outer.

        No other runs meanwhile, except that those which each write only for their own `user` may.
        One that is not `synced` outlasts the process, but a power cut only once another has synced.
        """
        return self._backend.transaction(synced, user)

    def lock(self, *name: str, wait: bool = True) -> AbstractContextManager[bool]:
        """Keep other threads, and in a shared home other processes, from the same work.

        It gives False if the lock is taken and `wait` is not set. A lock goes with its process, so
        it saves effort and keeps order, but only a transaction makes a result count once. Never
        wait for one within a transaction.
        """
        return self._backend.locks.hold(name, wait)

    @contextmanager
    def snapshot(self) -> Iterator["Database"]:
        """A second connection that sees the home as it is now, while others go on writing."""
        self.one("SELECT 1")
        with closing(Database(self.location)) as reader:
            reader._backend.freeze()
            yield reader

    def large_cache(self) -> AbstractContextManager[None]:
        """Enlarge the page cache, so that a long transaction writes each index page once."""
        return self._backend.large_cache()

    def each(self, sql: str, *values: Any) -> Iterator[Row]:
        """Rows as they are read from a snapshot, for more of them than memory should hold."""
        return self._backend.each(sql, values)

    def all(self, sql: str, *values: Any) -> list[Row]:
        return self._backend.all(sql, values)

    def one(self, sql: str, *values: Any) -> Row | None:
        rows = self._backend.all(sql, values)
        return rows[0] if rows else None

    def pairs(self, sql: str, *values: Any) -> dict[Any, Any]:
        """Rows of two columns as a dict."""
        return {row[0]: row[1] for row in self._backend.all(sql, values)}

    def run(self, sql: str, *values: Any) -> int:
        """Run a statement, and return how many rows it changed."""
        return self._backend.run(sql, values)

    def insert(self, table: str, **columns: Any) -> int:
        """Add a row, and return its id if the table numbers its rows."""
        return self._backend.insert(table, columns)

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
        """Add many rows, which may refer to each other in any order. Returns their number."""
        with self.transaction():
            return self._backend.load(table, columns, rows)

    def last_id(self, table: str) -> int:
        """The highest id ever given out. Rows may still point to one that was deleted."""
        return self._backend.last_id(table)

    def skip_to(self, table: str, last_id: int) -> None:
        """Give out only higher ids from now on. Call it after adding rows with ids of their own."""
        with self.transaction():
            self._backend.skip_to(table, last_id)

    def wipe(self) -> bool:
        """Overwrite what deleted rows left, where that can be done. False if it must be retried."""
        return self._backend.wipe()

    def close(self) -> None:
        self._backend.close()

    def _migrate(self) -> None:
        known = {step.stem for step in migrations.STEPS}
        if self._applied() == known:
            return
        with self.transaction():
            applied = self._applied()
            if applied - known:
                raise StoreError(f"The home {self.location} is from a newer ipse; upgrade ipse.")
            self._backend.define(migrations.LEDGER)
            for step in migrations.STEPS:
                if step.stem not in applied:
                    for statement in migrations.statements(step):
                        self._backend.define(statement)
                    self.insert("migrations", name=step.stem, at=time.time())

    def _applied(self) -> set[str]:
        if not self._backend.has_table("migrations"):
            return set()
        return {row["name"] for row in self.all("SELECT name FROM migrations")}


def _postgres(server: PostgresHome) -> Backend:
    try:
        import_module("psycopg")
    except ImportError:
        raise StoreError(
            "A PostgreSQL home needs the postgres extra. In ipse's folder, run:"
            " pip install '.[postgres]'"
        ) from None
    from ipse.store.postgres.backend import Postgres

    return Postgres(server)
