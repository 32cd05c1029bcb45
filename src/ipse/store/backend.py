"""What `Database` needs of SQLite and of PostgreSQL. Statements come in SQLite's dialect."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from ipse.store.locks import Locks

# Rows of both stores have this type.
Row = sqlite3.Row

BUSY_SECONDS = 60
PAGE = 100
CLOSED = "This soul is closed; open it again."


class Vector(bytes):
    """Little-endian 32-bit floats, marked so that PostgreSQL gets them as pgvector's type."""


class Backend(Protocol):
    closed: bool
    locks: Locks

    def transaction(self, synced: bool, user: str | None) -> AbstractContextManager[None]: ...

    def freeze(self) -> None:
        """From now on only read, and see the home as it is at this moment."""

    def large_cache(self) -> AbstractContextManager[None]: ...

    def all(self, sql: str, values: Sequence[Any]) -> list[Row]: ...

    def each(self, sql: str, values: Sequence[Any]) -> Iterator[Row]: ...

    def run(self, sql: str, values: Sequence[Any]) -> int: ...

    def insert(self, table: str, columns: Mapping[str, Any]) -> int: ...

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
        """Add many rows within a transaction, and return their number."""

    def define(self, statement: str) -> None:
        """Run a statement of the schema."""

    def has_table(self, name: str) -> bool: ...

    def last_id(self, table: str) -> int: ...

    def skip_to(self, table: str, last_id: int) -> None: ...

    def wipe(self) -> bool: ...

    def close(self) -> None: ...


def marks(values: Sequence[object]) -> str:
    """One placeholder for each value."""
    return ", ".join("?" * len(values))


def insertion(table: str, columns: Sequence[str]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks(columns)})"
