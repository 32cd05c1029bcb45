"""The connections that one process has to a database, shared by all its agents.

A connection is opened by the thread that needs it. So an outage is reported at once and with its
cause, and the first call after it succeeds; a pool that reconnects in the background does neither.
"""

import os
import threading
from typing import ClassVar

from psycopg.pq import TransactionStatus

from ipse.errors import StoreError
from ipse.store.backend import BUSY_SECONDS
from ipse.store.homes import PostgresHome
from ipse.store.postgres.connection import Connection, connect
from ipse.store.postgres.locks import AdvisoryLocks

_SIZE = 10


class Pool:
    _open: ClassVar[dict[tuple[int, PostgresHome], "Pool"]] = {}
    _state = threading.Lock()

    def __init__(self, server: PostgresHome) -> None:
        self.locks = AdvisoryLocks(server)
        self._server = server
        self._room = threading.Semaphore(_SIZE)
        self._idle: list[Connection] = []
        self._users = 0

    @classmethod
    def join(cls, server: PostgresHome) -> "Pool":
        key = (os.getpid(), server)
        with cls._state:
            pool = cls._open[key] = cls._open.get(key) or cls(server)
            pool._users += 1
            return pool

    def leave(self) -> None:
        with self._state:
            self._users -= 1
            if self._users:
                return
            self._open.pop((os.getpid(), self._server), None)
        self.drop_idle()
        self.locks.close()

    def take(self) -> Connection:
        if not self._room.acquire(timeout=BUSY_SECONDS):
            raise StoreError(f"The home {self._server} is too busy to answer; try again.")
        try:
            with self._state:
                if self._idle:
                    return self._idle.pop()
            return connect(self._server)
        except BaseException:
            self._room.release()
            raise

    def give_back(self, connection: Connection) -> None:
        """Return a connection to the pool, or close it if it is broken or in a transaction."""
        with self._state:
            if self._users and connection.pgconn.transaction_status == TransactionStatus.IDLE:
                self._idle.append(connection)
            else:
                connection.close()
        self._room.release()

    def drop_idle(self) -> None:
        with self._state:
            while self._idle:
                self._idle.pop().close()
