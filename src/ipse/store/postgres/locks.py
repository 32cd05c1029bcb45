"""Locks among processes, which the server frees when their holder dies.

A process holds all of its locks on one connection, so that waiting for one uses up none.
"""

import hashlib
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg

from ipse.errors import StoreError
from ipse.store.backend import CLOSED
from ipse.store.homes import PostgresHome
from ipse.store.locks import Locks, Name
from ipse.store.postgres.connection import Connection, connect, explained

# Longer than the longest work that is waited for, which is an engine's answer.
_WAIT_SECONDS = 360
_FIRST_PAUSE, _LONGEST_PAUSE = 0.002, 0.1


def key_of(*name: str) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(name).encode()).digest()[:8], signed=True)


class AdvisoryLocks(Locks):
    def __init__(self, server: PostgresHome) -> None:
        super().__init__()
        self._server = server
        self._connection: Connection | None = None
        self._turn = threading.Lock()
        self._closed = False

    @contextmanager
    def hold(self, name: Name, wait: bool) -> Iterator[bool]:
        key = key_of("lock", *name)
        with super().hold(name, wait) as is_free:
            connection = self._acquire(key, wait) if is_free else None
            try:
                yield connection is not None
            finally:
                if connection:
                    self._release(connection, key)

    def close(self) -> None:
        with self._turn:
            self._closed = True
            if self._connection:
                self._connection.close()

    def _acquire(self, key: int, wait: bool) -> Connection | None:
        deadline, pause = time.monotonic() + _WAIT_SECONDS, _FIRST_PAUSE
        while not (connection := self._try(key)) and wait:
            if time.monotonic() > deadline:
                raise StoreError(f"Another process has stalled in {self._server}; restart it.")
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
        return connection

    def _try(self, key: int) -> Connection | None:
        with self._turn:
            if self._closed:
                raise StoreError(CLOSED)
            if self._connection:
                # The server may have restarted since it was last used.
                with suppress(psycopg.Error):
                    return _locked(self._connection, key)
                self._connection.close()
            try:
                self._connection = connect(self._server)
                return _locked(self._connection, key)
            except psycopg.Error as error:
                raise explained(self._server, error) from None

    def _release(self, connection: Connection, key: int) -> None:
        with self._turn:
            try:
                connection.execute("SELECT pg_advisory_unlock($1::bigint)", [key])
            except psycopg.Error:
                connection.close()  # Which frees it too.


def _locked(connection: Connection, key: int) -> Connection | None:
    rows = connection.execute("SELECT pg_try_advisory_lock($1::bigint)", [key]).fetchall()
    return connection if rows[0][0] else None
