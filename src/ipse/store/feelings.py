"""The state of each relationship, its emotional moments, and the skills used in it."""

import json
from collections.abc import Mapping
from typing import Any

from ipse.store.conversations import Thread
from ipse.store.database import Database
from ipse.store.memories import Namespace


def relationship(db: Database, soul_id: str, user: str) -> dict[str, Any]:
    row = db.one("SELECT state FROM relationships WHERE soul_id = ? AND user_id = ?", soul_id, user)
    return dict(json.loads(row["state"])) if row else {}


def set_relationship(db: Database, soul_id: str, user: str, state: Mapping[str, Any]) -> None:
    db.run(
        "INSERT INTO relationships VALUES (?, ?, ?)"
        " ON CONFLICT (soul_id, user_id) DO UPDATE SET state = excluded.state",
        *(soul_id, user, json.dumps(state)),
    )


def add_moment(db: Database, thread: Thread, turn_id: int, moment: Mapping[str, Any]) -> None:
    owner = {"soul_id": thread.soul_id, "user_id": thread.user, "scope": thread.scope}
    db.insert("moments", **owner, turn_id=turn_id, **moment)


def moments(db: Database, namespace: Namespace, limit: int) -> list[dict[str, Any]]:
    """The newest moments, oldest first."""
    rows = db.all(
        "SELECT at, emotion, valence, arousal, words FROM moments WHERE soul_id = ?"
        " AND user_id = ? AND scope = ? ORDER BY at DESC, turn_id DESC NULLS LAST LIMIT ?",
        *(namespace.soul_id, namespace.user, namespace.scope, limit),
    )
    return [dict(row) for row in reversed(rows)]


def add_skill_use(db: Database, thread: Thread, turn_id: int, skill: str) -> None:
    db.insert(
        "skill_uses", soul_id=thread.soul_id, user_id=thread.user, turn_id=turn_id, skill=skill
    )


def skill_uses(db: Database, soul_id: str, user: str) -> dict[str, int]:
    return db.pairs(
        "SELECT skill, count(*) AS uses FROM skill_uses WHERE soul_id = ? AND user_id = ?"
        " GROUP BY skill ORDER BY uses DESC, skill",
        *(soul_id, user),
    )


def drop_turn(db: Database, turn_id: int) -> None:
    db.run("DELETE FROM moments WHERE turn_id = ?", turn_id)
    db.run("DELETE FROM skill_uses WHERE turn_id = ?", turn_id)
