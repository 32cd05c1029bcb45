"""The durable queue of work that follows a turn."""

from collections.abc import Sequence
from dataclasses import dataclass

from ipse.store.conversations import Thread
from ipse.store.database import Database, marks

MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class Job:
    id: int
    user_id: str
    turn_id: int
    attempts: int


def add(db: Database, thread: Thread, kind: str, turn_id: int) -> None:
    db.insert("jobs", soul_id=thread.soul_id, user_id=thread.user, kind=kind, turn_id=turn_id)


def oldest(db: Database, soul_id: str, kind: str, user: str | None) -> Job | None:
    """The next job of this user, or of anyone."""
    only, values = ("", []) if user is None else ("AND user_id = ?", [user])
    return _oldest(db, soul_id, kind, only, values)


def oldest_of_others(db: Database, soul_id: str, kind: str, users: Sequence[str]) -> Job | None:
    """The next job of anyone but these users."""
    return _oldest(db, soul_id, kind, f"AND user_id NOT IN ({marks(users)})", users)


def take(db: Database, job: Job) -> bool:
    """Remove a job in the transaction that stores its result. False if another got there first."""
    return db.run("DELETE FROM jobs WHERE id = ?", job.id) == 1


def set_attempts(db: Database, job: Job, attempts: int) -> None:
    """At MAX_ATTEMPTS a job is set aside, until `retry_failed`."""
    db.run("UPDATE jobs SET attempts = ? WHERE id = ?", attempts, job.id)


def move_to_back(db: Database, soul_id: str, kind: str, job: Job) -> None:
    with db.transaction(user=job.user_id):
        if take(db, job):
            db.insert("jobs", soul_id=soul_id, user_id=job.user_id, kind=kind, turn_id=job.turn_id)


def retry_failed(db: Database, soul_id: str) -> None:
    sql = "UPDATE jobs SET attempts = 0 WHERE soul_id = ? AND attempts >= ?"
    db.run(sql, soul_id, MAX_ATTEMPTS)


def cancel(db: Database, turn_id: int) -> None:
    db.run("DELETE FROM jobs WHERE turn_id = ?", turn_id)


def _oldest(db: Database, soul_id: str, kind: str, only: str, values: Sequence[str]) -> Job | None:
    row = db.one(
        "SELECT id, user_id, turn_id, attempts FROM jobs WHERE soul_id = ? AND kind = ?"
        f" AND attempts < ? {only} ORDER BY id LIMIT 1",
        *(soul_id, kind, MAX_ATTEMPTS, *values),
    )
    return Job(**row) if row else None
