"""How an index in any process catches up: each write to memory takes the soul's next revision.

A deletion leaves its key behind, in one of a few buckets that many users share. That tells an index
what to drop without its reading everyone's deletions, and tells nobody whose memory it was.
"""

import zlib
from typing import Any

from ipse.speaker import EVERYONE
from ipse.store.database import Database

_BUCKETS = 256


def newest(db: Database, soul_id: str) -> int:
    return int(db.all("SELECT revision FROM souls WHERE id = ?", soul_id)[0][0])


def advance(db: Database, soul_id: str) -> int:
    """Take the next revision. The soul's row stays locked until commit, so they appear in order."""
    db.run("UPDATE souls SET revision = revision + 1 WHERE id = ?", soul_id)
    return newest(db, soul_id)


def remove(db: Database, soul_id: str, user: str, condition: str, *values: Any) -> None:
    """Delete memories. `condition` is SQL, and must hold for none but this user's."""
    with db.transaction(user=user):
        # A store in memory has transcripts only, and no soul to take a revision of.
        if db.one(f"SELECT 1 FROM memories WHERE {condition} LIMIT 1", *values):
            db.run(
                f"INSERT INTO memory_removals SELECT soul_id, ?, ?, key FROM memories"
                f" WHERE {condition}",
                *(_bucket(user), advance(db, soul_id), *values),
            )
            db.run(f"DELETE FROM memories WHERE {condition}", *values)


def removed_since(db: Database, soul_id: str, user: str, seen: int) -> list[int]:
    """The keys deleted after a revision: all that this user could see, and some others."""
    rows = db.all(
        "SELECT memory_key FROM memory_removals WHERE soul_id = ? AND bucket IN (?, ?)"
        " AND revision > ?",
        *(soul_id, _bucket(user), _bucket(EVERYONE.key), seen),
    )
    return [row[0] for row in rows]


def _bucket(user: str) -> int:
    return zlib.crc32(user.encode()) % _BUCKETS
