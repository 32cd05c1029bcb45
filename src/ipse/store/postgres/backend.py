"""A home in PostgreSQL.

SQLite has one writer at a time, and the code above relies on that. Here a transaction takes the
home's advisory lock instead: alone, or shared and with its user's lock, so that users do not wait
for each other. It reads what was committed before each statement, and so before its lock.
"""

import itertools
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

from ipse.errors import StoreError
from ipse.store import migrations
from ipse.store.backend import CLOSED, PAGE, Row, insertion
from ipse.store.homes import PostgresHome
from ipse.store.locks import Locks
from ipse.store.postgres import dialect
from ipse.store.postgres.connection import SCHEMA, WRITE_LOCK, Connection, explained
from ipse.store.postgres.locks import key_of
from ipse.store.postgres.pool import Pool
from ipse.store.postgres.values import parameters

_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
_ALONE = f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"
_SHARED = f"SELECT pg_advisory_xact_lock_shared({WRITE_LOCK})"
_FROZEN = (
    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
    " SET LOCAL idle_in_transaction_session_timeout = 0; SELECT 1"
)


class _ThreadConnection(threading.local):
    connection: Connection | None = None


class Postgres:
    def __init__(self, server: PostgresHome) -> None:
        self._server = server
        self._pool = Pool.join(server)
        self._bound = _ThreadConnection()
        self._frozen: Connection | None = None
        self._cursors = itertools.count()
        self._closing = threading.Lock()
        self.locks: Locks = self._pool.locks
        self.closed = False

    @contextmanager
    def transaction(self, synced: bool, user: str | None) -> Iterator[None]:
        """Always synced: a replica outlives a crash of the server, and builds on what it wrote."""
        if self._connection:
            yield
            return
        own = f"SELECT pg_advisory_xact_lock({key_of('user', user or '')})"
        with self._writing(_ALONE if user is None else f"{own}; {_SHARED}"):
            yield

    def freeze(self) -> None:
        self._frozen = self._start(_FROZEN).connection

    def large_cache(self) -> AbstractContextManager[None]:
        return nullcontext()

    def all(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        cursor = self._execute(sql, values)
        return cursor.fetchall() if cursor.rownumber is not None else []

    def each(self, sql: str, values: Sequence[Any]) -> Iterator[Row]:
        if not (connection := self._connection):
            yield from self.all(sql, values)
            return
        name = f"each_{next(self._cursors)}"
        with self._explained(), connection.cursor(name, binary=True) as cursor:
            cursor.itersize = 5 * PAGE
            yield from cursor.execute(dialect.query(sql), parameters(values))

    def run(self, sql: str, values: Sequence[Any] = ()) -> int:
        return self._execute(sql, values).rowcount

    def insert(self, table: str, columns: Mapping[str, Any]) -> int:
        sql, numbered = insertion(table, list(columns)), migrations.tables().get(table)
        rows = self.all(f"{sql} RETURNING {numbered or 0}", list(columns.values()))
        return int(rows[0][0])

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
        assert self._connection
        with self._explained(), self._connection.cursor() as cursor:
            names = ", ".join(columns)
            types = cursor.execute(f"SELECT {names} FROM {table} LIMIT 0").description or []
            with cursor.copy(f"COPY {table} ({names}) FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types([column.type_code for column in types])
                for row in rows:
                    copy.write_row(parameters(row))
            return cursor.rowcount

    def define(self, statement: str) -> None:
        self.run(dialect.definition(statement))

    def has_table(self, name: str) -> bool:
        sql = "SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = ?"
        return bool(self.all(sql, [SCHEMA, name]))

    def last_id(self, table: str) -> int:
        sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(?, ?)::regclass)"
        return int(self.all(sql, [table, migrations.tables()[table]])[0][0] or 0)

    def skip_to(self, table: str, last_id: int) -> None:
        self.all(
            "SELECT setval(ids, ?3) FROM CAST(pg_get_serial_sequence(?1, ?2) AS regclass) AS ids"
            " WHERE ?3 > coalesce(pg_sequence_last_value(ids), 0)",
            [table, migrations.tables()[table], last_id],
        )

    def wipe(self) -> bool:
        """The server's files, its log and its backups are beyond a client's reach."""
        return True

    def close(self) -> None:
        with self._closing:
            if self.closed:
                return
            self.closed = True
        if self._frozen:
            self._pool.give_back(self._frozen)
        self._pool.leave()

    @property
    def _connection(self) -> Connection | None:
        if self.closed:
            raise StoreError(CLOSED)
        return self._frozen or self._bound.connection

    def _execute(self, sql: str, values: Sequence[Any]) -> psycopg.Cursor[Row]:
        if connection := self._connection:
            try:
                return connection.execute(dialect.query(sql), parameters(values), binary=True)
            except psycopg.Error as error:
                raise explained(self._server, error) from None
        if not sql.lstrip().startswith(("SELECT", "WITH")):
            with self._writing(_SHARED):
                return self._execute(sql, values)
        cursor = self._start(dialect.query(sql), parameters(values))
        self._pool.give_back(cursor.connection)
        return cursor

    def _start(self, sql: str, values: list[Any] | None = None) -> psycopg.Cursor[Row]:
        """Take a connection and run a statement that changes nothing, so can be tried twice:
        a connection that lay idle while the server restarted is found dead only now."""
        retries = 1
        with self._explained():
            while True:
                connection = self._pool.take()
                try:
                    if values is None:
                        return connection.execute(sql, prepare=False)
                    return connection.execute(sql, values, binary=True)
                except BaseException as error:
                    is_dead = isinstance(error, psycopg.Error) and connection.broken
                    self._pool.give_back(connection)
                    if not (is_dead and retries):
                        raise
                retries -= 1
                self._pool.drop_idle()

    @contextmanager
    def _writing(self, locking: str) -> Iterator[None]:
        connection = self._bound.connection = self._start(f"{_BEGIN}; {locking}").connection
        try:
            yield
            # After a failure that somebody caught, COMMIT would roll back and report success.
            if connection.pgconn.transaction_status != TransactionStatus.INTRANS:
                raise StoreError(f"A write to the home {self._server} failed; try again.")
            with self._explained():
                connection.commit()
        finally:
            self._bound.connection = None
            try:
                if connection.pgconn.transaction_status != TransactionStatus.IDLE:
                    with suppress(psycopg.Error):
                        connection.rollback()
            finally:
                self._pool.give_back(connection)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            raise explained(self._server, error) from None
