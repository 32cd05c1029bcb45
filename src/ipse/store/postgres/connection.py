"""Open a connection that is ready for use, and explain a failure in one line."""

import os
import re
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from ipse.errors import InputError, StoreError
from ipse.store.backend import BUSY_SECONDS, Row
from ipse.store.homes import BAD_URL, PostgresHome
from ipse.store.postgres import values

Connection = psycopg.Connection[Row]

SCHEMA = "ipse"
# The advisory lock that every writer holds: "ipse" in ASCII.
WRITE_LOCK = 0x69707365

# Either end notices within half a minute that the other's machine has gone.
_DEFAULTS: dict[str, Any] = {
    "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", 5),
    "fallback_application_name": "ipse",
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_SETTINGS = f"""
    SELECT set_config('search_path', '{SCHEMA}, ' || current_setting('search_path'), false);
    SET lock_timeout = '{BUSY_SECONDS}s';
    SET idle_in_transaction_session_timeout = '{BUSY_SECONDS}s';
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET jit = off; SET client_min_messages = error
"""
_STATE = (
    f"SELECT to_regtype('vector')::oid, to_regnamespace('{SCHEMA}')::oid,"
    " current_setting('server_encoding')"
)
_CAUSES: dict[type[Exception], str] = {
    errors.DiskFull: "its disk is full; free some space and try again",
    errors.LockNotAvailable: "another process keeps it locked; try again when that has finished",
    errors.ReadOnlySqlTransaction: "it is read-only; point the URL at the primary server",
    errors.ProgramLimitExceeded: "a name or an id is too long for it; use a shorter one",
}


def connect(server: PostgresHome) -> Connection:
    """The first connection to a database also gives it the extension and ipse's schema."""
    options: dict[str, Any] = _DEFAULTS | _options(server) | {"client_encoding": "UTF8"}
    try:
        connection = Connection.connect(
            autocommit=True, cursor_factory=psycopg.RawCursor, row_factory=values.rows, **options
        )
    except psycopg.Error as error:
        reason = re.sub(r"^connection (?:failed|is bad): |.*FATAL: +", "", _reason(server, error))
        raise StoreError(
            f"Cannot reach the home {server} ({reason}); check the server and the URL."
        ) from None
    try:
        connection.prepared_max = 256
        connection.server_cursor_factory = psycopg.RawServerCursor
        connection.execute(_SETTINGS)
        vector, schema, encoding = connection.execute(_STATE).fetchall()[0]
        if encoding != "UTF8":
            raise StoreError(f"The home {server} is in {encoding}; create it with ENCODING UTF8.")
        values.register(connection, vector if vector and schema else _set_up(server, connection))
    except BaseException:
        connection.close()
        raise
    return connection


def explained(server: PostgresHome, error: psycopg.Error) -> StoreError:
    """The StoreError for a failure. Raise it `from None`: the server's error may quote a row."""
    reason = _reason(server, error)
    is_lost = isinstance(error, psycopg.OperationalError) and (error.sqlstate or "08")[:2] in (
        "08",
        "57",
    )
    if type(error) in _CAUSES:
        cause = _CAUSES[type(error)]
    elif is_lost:
        cause = f"the connection was cut ({reason}); try again when the server is back"
    elif isinstance(error, errors.InsufficientPrivilege):
        cause = f"{reason}; let this role create and use the schema {SCHEMA}"
    else:
        cause = reason
    return StoreError(f"Cannot use the home {server}: {cause}.")


def _set_up(server: PostgresHome, connection: Connection) -> int:
    with connection.transaction():
        connection.execute(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
        # Asked by query, since a lookup by name may not see what was made during the wait.
        exists = f"SELECT 1 FROM pg_namespace WHERE nspname = '{SCHEMA}'"
        if not connection.execute(exists).rowcount:
            connection.execute(f"CREATE SCHEMA {SCHEMA}")
        try:
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
        except (errors.FeatureNotSupported, errors.UndefinedFile, errors.InsufficientPrivilege):
            raise StoreError(
                f"The home {server} lacks pgvector. Install it on the server, and have a superuser"
                " run CREATE EXTENSION vector in this database."
            ) from None
    if vector := connection.execute(_STATE).fetchall()[0][0]:
        return int(vector)
    raise StoreError(f"In the home {server}, add pgvector's schema to this role's search_path.")


def _options(server: PostgresHome) -> dict[str, Any]:
    try:
        return conninfo_to_dict(server.url)
    except (psycopg.Error, UnicodeError):
        # libpq's message quotes the part that it cannot read, which may be the password.
        raise InputError(f"PostgreSQL cannot read that URL or an option in it. {BAD_URL}") from None


def _reason(server: PostgresHome, error: psycopg.Error) -> str:
    line = (error.diag.message_primary or str(error)).strip().partition("\n")[0].rstrip(".")
    password = _options(server).get("password")
    # One that is also the role's name, say, would be given away by hiding it.
    return line.replace(password, "***") if password and password not in str(server) else line
