"""What was brought in from another product's history.

Each message or memory leaves a digest among the imported notes. It outlives the thing itself, so
that what was forgotten or erased does not come back with the same file.
"""

from ipse.store import jobs
from ipse.store.conversations import Thread
from ipse.store.database import Database
from ipse.store.turns import Turn

# Before a digest, and before the client id of a turn. OWN ends the id if the agent itself replied.
PREFIX, OWN = "ingested:", ":own"
# Only `ipse ingest` does these jobs, so that no live reply waits for years of history.
JOB = "ingest"


def is_ingested(turn: Turn) -> bool:
    return (turn.client_id or "").startswith(PREFIX)


def is_anothers_reply(turn: Turn) -> bool:
    return is_ingested(turn) and not (turn.client_id or "").endswith(OWN)


def is_known(db: Database, soul_id: str, digest: str) -> bool:
    sql = "SELECT 1 FROM imported_notes WHERE soul_id = ? AND digest = ?"
    return bool(db.one(sql, soul_id, PREFIX + digest))


def note(db: Database, soul_id: str, digest: str) -> bool:
    """Record an item as ingested. False if it was already."""
    sql = "INSERT INTO imported_notes VALUES (?, ?, '-') ON CONFLICT DO NOTHING"
    return db.run(sql, soul_id, PREFIX + digest) == 1


def backdate(db: Database, thread: Thread) -> None:
    """Date a conversation by its last turn, so that it is not taken for the user's latest."""
    db.run(
        "UPDATE conversations SET updated_at = (SELECT max(at) FROM turns WHERE conversation = ?)"
        " WHERE key = ?",
        *(thread.key, thread.key),
    )


def queue_in_order(db: Database, soul_id: str) -> int:
    """Have the waiting turns learned in the order that they were said, and count them."""
    waiting = "WHERE soul_id = ? AND kind = ? AND attempts < ?"
    values = soul_id, JOB, jobs.MAX_ATTEMPTS
    with db.transaction():
        last = db.all("SELECT coalesce(max(id), 0) FROM jobs")[0][0]
        db.run(
            "INSERT INTO jobs (soul_id, user_id, kind, turn_id) SELECT soul_id, user_id, kind,"
            f" turn_id FROM jobs JOIN turns ON turns.id = turn_id {waiting} ORDER BY at, turn_id",
            *values,
        )
        return db.run(f"DELETE FROM jobs {waiting} AND id <= ?", *values, last)
