"""The one private key with which a soul signs its archives and fidelity results."""

import secrets

from ipse.store.database import Database

_SELECT = "SELECT seed FROM signing_keys WHERE soul_id = ?"


def seed(db: Database, soul_id: str) -> bytes:
    """The 32 bytes of the Ed25519 key, made on first use."""
    adopt(db, soul_id, secrets.token_bytes(32))
    return bytes(db.all(_SELECT, soul_id)[0][0])


def stored(db: Database, soul_id: str) -> bytes | None:
    """The key, or None if none was made yet."""
    row = db.one(_SELECT, soul_id)
    return bytes(row[0]) if row else None


def adopt(db: Database, soul_id: str, seed: bytes) -> None:
    """Store this key, unless the soul has one."""
    db.run("INSERT INTO signing_keys VALUES (?, ?) ON CONFLICT DO NOTHING", soul_id, seed)
