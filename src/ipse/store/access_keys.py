"""The keys of a home's server. Only a hash of each is kept.

A revoked key stays as a row, so that a home which ever had a key never again runs without one.
"""

import hashlib
import re
import secrets
import time
from dataclasses import dataclass
from typing import Literal

from ipse.store.database import Database

Scope = Literal["admin", "application", "chat", "user", "metrics"]
SHAPE = re.compile(r"ipse_[0-9a-f]{12}_[0-9a-f]{48}")
_SELECT = "SELECT id, scope, user_id, name, created_at, revoked_at FROM access_keys"


@dataclass(frozen=True)
class Key:
    id: str
    scope: Scope
    user: str | None
    name: str
    created_at: float
    revoked_at: float | None


def create(db: Database, scope: Scope, user: str | None = None, name: str = "") -> tuple[Key, str]:
    """A new key, and its secret, which cannot be had again."""
    key = Key(secrets.token_hex(6), scope, user, name, time.time(), None)
    secret = f"ipse_{key.id}_{secrets.token_hex(24)}"
    db.run(
        "INSERT INTO access_keys (id, digest, scope, user_id, name, created_at)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        *(key.id, _digest(secret), scope, user, name, key.created_at),
    )
    return key, secret


def with_secret(db: Database, secret: str) -> Key | None:
    row = db.one(f"{_SELECT} WHERE digest = ? AND revoked_at IS NULL", _digest(secret))
    return Key(*row) if row else None


def every(db: Database) -> list[Key]:
    return [Key(*row) for row in db.all(f"{_SELECT} ORDER BY created_at, id")]


def any_made(db: Database) -> bool:
    return db.one("SELECT 1 FROM access_keys LIMIT 1") is not None


def revoke(db: Database, key_id: str) -> bool:
    """False if there is no such key."""
    sql = "UPDATE access_keys SET revoked_at = coalesce(revoked_at, ?) WHERE id = ?"
    return db.run(sql, time.time(), key_id) == 1


def release(db: Database, user: str) -> None:
    """Revoke an erased user's keys and drop their name, once no agent keeps anything of them."""
    theirs = "WHERE soul_id IN (SELECT id FROM souls) AND user_id = ?1"
    db.run(
        "UPDATE access_keys SET user_id = NULL, name = '', revoked_at = coalesce(revoked_at, ?2)"
        f" WHERE user_id = ?1 AND NOT EXISTS (SELECT 1 FROM conversations {theirs})"
        f" AND NOT EXISTS (SELECT 1 FROM memories {theirs})",
        *(user, time.time()),
    )


def _digest(secret: str) -> str:
    # 192 random bits cannot be guessed, so a slow hash would only slow each request.
    return hashlib.sha256(secret.encode()).hexdigest()
