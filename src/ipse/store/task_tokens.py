"""The tokens that each question to a task model cost, by job and by user."""

import time

from ipse.store.database import Database

_DAY = 86_400


def add(db: Database, soul_id: str, job: str, user: str | None, tokens: int) -> int:
    """Record a call's tokens and return its id. A user who was erased meanwhile is not named."""
    now, sql = time.time(), "SELECT 1 FROM conversations WHERE soul_id = ? AND user_id = ? LIMIT 1"
    with db.transaction(synced=False, user=user or ""):
        known = user if user is not None and db.one(sql, soul_id, user) else None
        return db.insert(
            "task_tokens", soul_id=soul_id, job=job, user_id=known, tokens=tokens, at=now
        )


def correct(db: Database, entry: int, tokens: int) -> None:
    db.run("UPDATE task_tokens SET tokens = ? WHERE id = ?", tokens, entry)


def by_job(db: Database, soul_id: str) -> dict[str, int]:
    """What each job spent in the last 24 hours."""
    spent = db.pairs(
        "SELECT job, sum(tokens) FROM task_tokens WHERE soul_id = ? AND at >= ?"
        " GROUP BY job ORDER BY job",
        *(soul_id, time.time() - _DAY),
    )
    return {job: int(tokens) for job, tokens in spent.items()}


def of_user(db: Database, soul_id: str, user: str) -> int:
    """What all jobs spent on one user in the last 24 hours."""
    sql = "SELECT sum(tokens) FROM task_tokens WHERE soul_id = ? AND user_id = ? AND at >= ?"
    return int(db.all(sql, soul_id, user, time.time() - _DAY)[0][0] or 0)


def drop_old(db: Database, soul_id: str) -> None:
    cutoff = time.time() - _DAY
    db.run("DELETE FROM task_tokens WHERE soul_id = ? AND at < ?", soul_id, cutoff)
