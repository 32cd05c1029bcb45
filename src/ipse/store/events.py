"""The stored notices, such as a lost rule, a cut or a failure."""

import time
from dataclasses import dataclass

from ipse.store.database import Database


@dataclass(frozen=True)
class Event:
    kind: str
    message: str
    at: float


def add(db: Database, soul_id: str, kind: str, message: str, user: str | None = None) -> None:
    db.insert("events", soul_id=soul_id, user_id=user, kind=kind, message=message, at=time.time())


def counts(db: Database, soul_id: str) -> dict[str, int]:
    sql = "SELECT kind, count(*) FROM events WHERE soul_id = ? GROUP BY kind ORDER BY kind"
    return db.pairs(sql, soul_id)


def recent(db: Database, soul_id: str, limit: int) -> list[Event]:
    """The newest events, oldest first."""
    rows = db.all(
        "SELECT kind, message, at FROM events WHERE soul_id = ? ORDER BY id DESC LIMIT ?",
        *(soul_id, limit),
    )
    return [Event(**row) for row in reversed(rows)]
