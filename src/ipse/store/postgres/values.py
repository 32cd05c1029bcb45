"""Values and rows on their way to and from PostgreSQL, made the same as SQLite's."""

import sqlite3
import struct
from array import array
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import lru_cache, partial
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.pq import Format
from psycopg.types.numeric import NumericBinaryLoader

from ipse.store.backend import Row, Vector

_HEADER = struct.Struct(">HH")


def parameters(values: Iterable[Any]) -> list[Any]:
    """Values as PostgreSQL takes them: flags as integers, and text with no NUL."""
    return [
        value.replace("\0", "\ufffd")
        if isinstance(value, str)
        else int(value)
        if isinstance(value, bool)
        else value
        for value in values
    ]


def rows(cursor: psycopg.Cursor[Any] | psycopg.ServerCursor[Any]) -> Callable[[Sequence[Any]], Row]:
    result = cursor.pgresult
    return _row_maker(tuple(map(result.fname, range(result.nfields))) if result else ())


def register(connection: psycopg.Connection[Any], vector_oid: int) -> None:
    class VectorDumper(Dumper):
        format, oid = Format.BINARY, vector_oid

        def dump(self, obj: Vector) -> bytes:
            return _HEADER.pack(len(obj) // 4, 0) + _swapped(obj)

    connection.adapters.register_dumper(Vector, VectorDumper)
    connection.adapters.register_loader(vector_oid, _VectorLoader)
    connection.adapters.register_loader("numeric", _SumLoader)


class _VectorLoader(Loader):
    format = Format.BINARY

    def load(self, data: Buffer) -> bytes:
        return _swapped(data[_HEADER.size :])


class _SumLoader(NumericBinaryLoader):
    def load(self, data: Buffer) -> Any:
        number = super().load(data)
        return int(number) if number.as_tuple().exponent == 0 else float(number)


def _swapped(data: Buffer) -> bytes:
    floats = array("f")
    floats.frombytes(data)
    floats.byteswap()
    return floats.tobytes()


@lru_cache(maxsize=256)
def _row_maker(names: tuple[bytes | None, ...]) -> Callable[[Sequence[Any]], Row]:
    """A `Row` takes only its column names from the cursor that it is given."""
    quoted = ((name or b"").decode().replace('"', '""') for name in names)
    columns = ", ".join(f'NULL AS "{name}"' for name in quoted) or "NULL"
    with closing(sqlite3.connect(":memory:")) as connection:
        return partial(Row, connection.execute(f"SELECT {columns}"))
