"""Fidelity results with their transcripts, and the replies of runs that have not finished.

A run is one model and one persona version. Probes hold nothing of any user.
"""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from ipse.store.database import Database


def add(
    db: Database, soul_id: str, result: Mapping[str, Any], transcript: Sequence[Any] = ()
) -> None:
    """Keep a FidelityResult. Add the results of one run in one transaction."""
    db.insert(
        "fidelity_results",
        id=result["measurementId"],
        soul_id=soul_id,
        run_id=result["metadata"]["runId"],
        model=result["substrate"]["modelId"],
        persona_version=result["metadata"]["personaVersion"],
        at=datetime.fromisoformat(result["timestamp"]).timestamp(),
        result=json.dumps(result),
        transcript=json.dumps(list(transcript)),
    )


def latest_run(db: Database, soul_id: str, model: str | None = None) -> list[dict[str, Any]]:
    """The results of the newest run, on one model if it is named. Empty if there is none."""
    where, values = ("", ()) if model is None else (" AND model = ?", (model,))
    rows = db.all(
        "SELECT result FROM fidelity_results WHERE soul_id = ? AND run_id = (SELECT run_id"
        f" FROM fidelity_results WHERE soul_id = ?{where} ORDER BY at DESC LIMIT 1)"
        " ORDER BY at, id",
        *(soul_id, soul_id, *values),
    )
    return [json.loads(row["result"]) for row in rows]


def transcript(db: Database, soul_id: str, measurement_id: str) -> list[dict[str, Any]]:
    sql = "SELECT transcript FROM fidelity_results WHERE soul_id = ? AND id = ?"
    row = db.one(sql, soul_id, measurement_id)
    return json.loads(row["transcript"]) if row else []


def kept_reply(db: Database, soul_id: str, digest: str) -> str | None:
    sql = "SELECT reply FROM fidelity_replies WHERE soul_id = ? AND digest = ?"
    row = db.one(sql, soul_id, digest)
    return row["reply"] if row else None


def keep_reply(db: Database, soul_id: str, digest: str, reply: str) -> None:
    with db.transaction(synced=False):
        db.run(
            "INSERT INTO fidelity_replies VALUES (?, ?, ?, ?) ON CONFLICT (soul_id, digest)"
            " DO UPDATE SET reply = excluded.reply, at = excluded.at",
            *(soul_id, digest, reply, time.time()),
        )


def drop_replies(db: Database, soul_id: str, digests: Iterable[str], before: float) -> None:
    """Drop these replies, and any older than `before`."""
    with db.transaction():
        db.run("DELETE FROM fidelity_replies WHERE soul_id = ? AND at < ?", soul_id, before)
        for digest in digests:
            db.run("DELETE FROM fidelity_replies WHERE soul_id = ? AND digest = ?", soul_id, digest)


def stamp(db: Database, soul_id: str) -> tuple[int, float | None]:
    """A value that changes when a run is added."""
    row = db.all("SELECT COUNT(*), MAX(at) FROM fidelity_results WHERE soul_id = ?", soul_id)[0]
    return row[0], row[1]


def newest(db: Database, soul_id: str) -> list[dict[str, Any]]:
    """The results of the newest run on each model, for each stored version of the persona."""
    rows = db.all(
        "SELECT result FROM fidelity_results WHERE soul_id = ? AND run_id IN (SELECT run_id"
        " FROM fidelity_results AS run JOIN (SELECT model, persona_version, MAX(at) AS at"
        " FROM fidelity_results WHERE soul_id = ? AND persona_version > 0"
        " GROUP BY model, persona_version) AS last USING (model, persona_version, at)"
        " WHERE run.soul_id = ?)",
        *(soul_id,) * 3,
    )
    return [json.loads(row["result"]) for row in rows]
