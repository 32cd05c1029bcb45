"""The agents of a home, their settings, and every version of their personas."""

import hashlib
import json
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ipse.store.database import Database

_SELECT = "SELECT id, handle, path, born_as, created_at FROM souls"


@dataclass(frozen=True)
class SoulRecord:
    id: str
    handle: str
    path: str | None
    born_as: str | None
    created_at: float


@dataclass(frozen=True)
class Version:
    soul_id: str
    number: int
    digest: str
    name: str | None
    at: float


def every(db: Database) -> list[SoulRecord]:
    return [SoulRecord(**row) for row in db.all(f"{_SELECT} ORDER BY created_at")]


def get(db: Database, soul_id: str) -> SoulRecord:
    return SoulRecord(**db.all(f"{_SELECT} WHERE id = ?", soul_id)[0])


def create(
    db: Database, handle: str, *, path: str | None = None, born_as: str | None = None
) -> SoulRecord:
    return add(db, SoulRecord(uuid.uuid4().hex, handle, path, born_as, time.time()))


def add(db: Database, record: SoulRecord) -> SoulRecord:
    """Add an agent, numbering its handle if that is taken."""
    with db.transaction():
        free, number = record.handle, 1
        while db.one("SELECT 1 FROM souls WHERE handle = ?", free):
            number += 1
            free = f"{record.handle}-{number}"
        record = replace(record, handle=free)
        db.insert("souls", **vars(record))
    return record


def link(db: Database, soul_id: str, path: str, displaced_id: str | None) -> None:
    """Give `path` to this agent. One that had it keeps all else, and is still known by name."""
    with db.transaction():
        db.run("UPDATE souls SET path = NULL WHERE id = ?", displaced_id)
        db.run("UPDATE souls SET path = ? WHERE id = ?", path, soul_id)


def settings(db: Database, soul_id: str) -> dict[str, Any]:
    rows = db.all("SELECT name, value FROM settings WHERE soul_id = ?", soul_id)
    return {row["name"]: json.loads(row["value"]) for row in rows}


def users(db: Database, soul_id: str) -> list[str]:
    """Everyone of whom anything is kept."""
    rows = db.all(
        "SELECT user_id FROM conversations WHERE soul_id = ?1"
        " UNION SELECT user_id FROM relationships WHERE soul_id = ?1"
        " UNION SELECT user_id FROM memories WHERE soul_id = ?1",
        soul_id,
    )
    return sorted(row["user_id"] for row in rows)


def set_setting(db: Database, soul_id: str, name: str, value: Any) -> None:
    """Keep a setting; None returns it to its default."""
    with db.transaction():
        db.run("DELETE FROM settings WHERE soul_id = ? AND name = ?", soul_id, name)
        if value is not None:
            db.insert("settings", soul_id=soul_id, name=name, value=json.dumps(value))


def digest_of(files: Mapping[str, bytes]) -> str:
    hashes = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in files.items())
    return hashlib.sha256(json.dumps(hashes).encode()).hexdigest()


def versions(db: Database, soul_id: str) -> list[Version]:
    rows = db.all("SELECT * FROM persona_versions WHERE soul_id = ? ORDER BY number", soul_id)
    return [Version(**row) for row in rows]


def latest_version(db: Database, soul_id: str) -> Version | None:
    row = db.one(
        "SELECT * FROM persona_versions WHERE soul_id = ? ORDER BY number DESC LIMIT 1", soul_id
    )
    return Version(**row) if row else None


def add_version(
    db: Database, soul_id: str, files: Mapping[str, bytes], name: str | None
) -> Version:
    with db.transaction():
        latest = latest_version(db, soul_id)
        number = latest.number + 1 if latest else 1
        version = Version(soul_id, number, digest_of(files), name, time.time())
        db.insert("persona_versions", **vars(version))
        for file, content in files.items():
            db.run(
                "INSERT INTO persona_files VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                *(soul_id, version.digest, file, content),
            )
    return version


def files_of(db: Database, version: Version) -> dict[str, bytes]:
    rows = db.all(
        "SELECT name, content FROM persona_files WHERE soul_id = ? AND digest = ? ORDER BY name",
        *(version.soul_id, version.digest),
    )
    return {row["name"]: row["content"] for row in rows}
