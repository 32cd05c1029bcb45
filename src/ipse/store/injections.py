"""The exact text sent with each human message, kept so that later requests can repeat it."""

import hashlib
import json
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ipse.speaker import EVERYONE
from ipse.store import conversations
from ipse.store.conversations import Thread
from ipse.store.database import Database, Row, marks

Awaiting = Literal["reply", "continuation"]
_PAGE = 2000
_PINNED = "SELECT 1 FROM pinned_texts WHERE soul_id = ? AND length = ? AND digest = ?"


@dataclass(frozen=True)
class Injection:
    """The notes sent with one message. `chain` hashes its history, `said_digest` its text."""

    chain: str
    previous_chain: str | None
    said_digest: str
    text: str
    persona_version: int
    earlier_in_view: int
    detail: dict[str, Any] = field(default_factory=dict)
    id: int = field(default=0, compare=False)
    awaiting: Awaiting | None = field(default=None, compare=False)


_COLUMNS = list(Injection.__dataclass_fields__)
_DETAIL = _COLUMNS.index("detail")
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM injections"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def add(db: Database, thread: Thread, injection: Injection) -> int:
    with db.transaction(user=thread.user):
        conversations.touch(db, thread)
        columns = vars(injection) | {"detail": json.dumps(injection.detail)}
        del columns["id"]
        return db.insert(
            "injections",
            **columns,
            conversation=thread.key,
            text_digest=digest(injection.text),
            at=time.time(),
        )


def latest(db: Database, thread: Thread, limit: int) -> list[Injection]:
    ids = "SELECT id FROM injections WHERE conversation = ? ORDER BY id DESC LIMIT ?"
    rows = db.all(f"{_SELECT} WHERE id IN ({ids}) ORDER BY id DESC", thread.key, limit)
    return list(map(_injection, rows))


def get(db: Database, injection_id: int | None) -> Injection | None:
    row = db.one(f"{_SELECT} WHERE id = ?", injection_id)
    return _injection(row) if row else None


def at_chain(db: Database, thread: Thread, chain: str) -> Injection | None:
    row = db.one(
        f"{_SELECT} WHERE conversation = ? AND chain = ? ORDER BY +id DESC LIMIT 1",
        *(thread.key, chain),
    )
    return _injection(row) if row else None


def at_chains(db: Database, thread: Thread, chains: Sequence[str]) -> list[Injection | None]:
    found: dict[str, Injection] = {}
    for start in range(0, len(chains), _PAGE):
        page = chains[start : start + _PAGE]
        sql = f"{_SELECT} WHERE conversation = ? AND chain IN ({marks(page)}) ORDER BY +id"
        found |= {each.chain: each for each in map(_injection, db.all(sql, thread.key, *page))}
    return [found.get(chain) for chain in chains]


def is_followed(db: Database, thread: Thread, chain: str) -> bool:
    sql = "SELECT 1 FROM injections WHERE conversation = ? AND previous_chain = ? LIMIT 1"
    return db.one(sql, thread.key, chain) is not None


def for_message(db: Database, thread: Thread, said_digest: str, limit: int) -> list[Injection]:
    """Injections made for messages with this text, newest first."""
    rows = db.all(
        f"{_SELECT} WHERE conversation = ? AND said_digest = ? ORDER BY id DESC LIMIT ?",
        *(thread.key, said_digest, limit),
    )
    return [_injection(row) for row in rows]


def stored_at(db: Database, injection_id: int | None) -> float | None:
    row = db.one("SELECT at FROM injections WHERE id = ?", injection_id)
    return row["at"] if row else None


def set_awaiting(db: Database, injection_id: int, awaiting: Awaiting | None) -> None:
    db.run("UPDATE injections SET awaiting = ? WHERE id = ?", awaiting, injection_id)


def blank(db: Database, soul_id: str, user: str, sources: Collection[str]) -> None:
    """Empty each injection that drew on one of these sources, so that it is never sent again."""
    rows = db.all(
        "SELECT injections.id, detail FROM injections JOIN conversations ON conversation = key"
        " WHERE soul_id = ? AND ? IN (user_id, ?) AND text != ''",
        *(soul_id, user, EVERYONE.key),
    )
    for row in rows:
        if any(source in sources for source in json.loads(row["detail"])["sources"]):
            db.run("UPDATE injections SET text = '' WHERE id = ?", row["id"])


def was_sent(db: Database, thread: Thread, text: str) -> bool:
    """Whether ipse itself once wrote this text for this user."""
    row = db.one(
        "SELECT 1 FROM injections JOIN conversations ON conversation = key"
        " WHERE text_digest = ? AND soul_id = ? AND user_id = ? LIMIT 1",
        *(digest(text), thread.soul_id, thread.user),
    )
    return row is not None


def note_pinned(db: Database, soul_id: str, text: str) -> None:
    """Remember a persona as it was sent, to know it again in a caller's history."""
    row = (soul_id, len(text), digest(text))
    if not db.one(_PINNED, *row):
        db.run("INSERT INTO pinned_texts VALUES (?, ?, ?) ON CONFLICT DO NOTHING", *row)


def pinned_length(db: Database, soul_id: str, text: str) -> int:
    """The length of the longest such persona that makes up the first paragraphs of `text`."""
    sql = (
        "SELECT DISTINCT length FROM pinned_texts WHERE soul_id = ? AND length <= ? ORDER BY 1 DESC"
    )
    for (length,) in db.all(sql, soul_id, len(text)):
        at_break = text[length : length + 2] in ("", "\n\n")
        if at_break and db.one(_PINNED, soul_id, length, digest(text[:length])):
            return int(length)
    return 0


def _injection(row: Row) -> Injection:
    columns = list(row)
    columns[_DETAIL] = json.loads(columns[_DETAIL])
    return Injection(*columns)
