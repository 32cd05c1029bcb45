"""What an archive held that ipse does not understand, kept to be written out again.

A memory's unknown fields are deleted with that memory. The rest may be about anyone, so all of it
is deleted once anything that arrived with it is forgotten or erased. To notice that,
`kept_witnesses` holds a tally of what arrived.
"""

import json
from typing import Literal

from ipse.store import events
from ipse.store.database import Database, Row

# Only an "agent patch" is known to hold nothing about a user.
Kind = Literal["member", "fields", "patch", "agent patch"]
_PERSONAL = "soul_id = ? AND kind != 'agent patch'"
_TURNS = "FROM turns JOIN conversations ON conversation = key WHERE soul_id = ?"


def keep_fields(db: Database, memory_key: int, layer: str | None, fields: str) -> None:
    db.insert("kept_memory_fields", memory_key=memory_key, layer=layer, fields=fields)


def keep(db: Database, soul_id: str, kind: Kind, name: str, content: bytes) -> None:
    db.insert("kept_parts", soul_id=soul_id, kind=kind, name=name, content=content)


def names(db: Database, soul_id: str, kind: Kind) -> list[str]:
    sql = "SELECT name FROM kept_parts WHERE soul_id = ? AND kind = ? ORDER BY name"
    return [row[0] for row in db.all(sql, soul_id, kind)]


def content(db: Database, soul_id: str, kind: Kind, name: str) -> bytes | None:
    sql = "SELECT content FROM kept_parts WHERE soul_id = ? AND kind = ? AND name = ?"
    row = db.one(sql, soul_id, kind, name)
    return bytes(row[0]) if row else None


def store_tally(db: Database, soul_id: str) -> None:
    """Record what an import brought, if it also brought parts that ipse cannot read."""
    if not db.one(f"SELECT 1 FROM kept_parts WHERE {_PERSONAL} LIMIT 1", soul_id):
        return
    key = db.all("SELECT coalesce(max(key), 0) FROM memories")[0][0]
    turn = db.all("SELECT coalesce(max(id), 0) FROM turns")[0][0]
    users = sorted(_bonded(db, soul_id))
    db.insert(
        "kept_witnesses",
        soul_id=soul_id,
        last_memory_key=key,
        last_turn_id=turn,
        users=json.dumps(users),
        tally=_tally(db, soul_id, key, turn, users),
    )


def compromised(db: Database) -> list[str]:
    """The souls whose kept parts may hold something that was since forgotten or erased."""
    if not db.one("SELECT 1 FROM unwiped_deletions LIMIT 1"):
        return []
    return [row["soul_id"] for row in db.all("SELECT * FROM kept_witnesses") if _differs(db, row)]


def drop_compromised(db: Database) -> None:
    for soul_id in compromised(db):
        with db.transaction():
            db.run(f"DELETE FROM kept_parts WHERE {_PERSONAL}", soul_id)
            db.run("DELETE FROM kept_witnesses WHERE soul_id = ?", soul_id)
            message = (
                "Something that came from an archive was deleted, so the parts of that archive"
                " that ipse cannot read were deleted too."
            )
            events.add(db, soul_id, "archive", message)


def _differs(db: Database, row: Row) -> bool:
    arrived = row["last_memory_key"], row["last_turn_id"], json.loads(row["users"])
    return bool(_tally(db, row["soul_id"], *arrived) != row["tally"])


def _tally(db: Database, soul_id: str, key: int, turn: int, users: list[str]) -> str:
    (memories,) = db.all(
        "SELECT count(*) FROM memories WHERE soul_id = ? AND key <= ?", soul_id, key
    )
    (turns,) = db.all(
        "SELECT count(*), sum(length(user_text)), sum(length(reply_text)), sum(length(tool_calls))"
        f" {_TURNS} AND turns.id <= ?",
        *(soul_id, turn),
    )
    return json.dumps([*memories, *turns, len(_bonded(db, soul_id).intersection(users))])


def _bonded(db: Database, soul_id: str) -> set[str]:
    return {
        row[0] for row in db.all("SELECT user_id FROM relationships WHERE soul_id = ?", soul_id)
    }
