"""When an agent was last asked to rebase all its conversations."""

import time

from ipse.store.database import Database


def add(db: Database, soul_id: str, occasion: str) -> None:
    """Record an occasion. One that is known keeps its first time."""
    key = (soul_id, occasion)
    if not db.one("SELECT 1 FROM reanchorings WHERE soul_id = ? AND occasion = ?", *key):
        sql = "INSERT INTO reanchorings VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        db.run(sql, *key, time.time())


def latest(db: Database, soul_id: str) -> float | None:
    at: float | None = db.all("SELECT max(at) FROM reanchorings WHERE soul_id = ?", soul_id)[0][0]
    return at
