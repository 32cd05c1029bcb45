"""The measurements that a voice was learned from, and what judges said and cost."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ipse.store.database import Database, marks


@dataclass(frozen=True)
class Probe:
    """One judge call. `verdict` is None if it failed or was not made; `outcome` says which."""

    id: int
    turn_id: int
    tier: str
    outcome: str
    tokens: int
    verdict: dict[str, Any] | None


def voice_samples(db: Database, soul_id: str) -> tuple[str, ...]:
    rows = db.all("SELECT measurements FROM voice_samples WHERE soul_id = ? ORDER BY id", soul_id)
    return tuple(row["measurements"] for row in rows)


def add_voice_sample(db: Database, soul_id: str, turn_id: int, sample: Mapping[str, Any]) -> None:
    """Add a reply's measurements, unless the same ones are stored."""
    measurements = json.dumps(sample)
    if measurements not in voice_samples(db, soul_id):
        db.insert("voice_samples", soul_id=soul_id, turn_id=turn_id, measurements=measurements)


def drop_voice_sample(db: Database, turn_id: int) -> None:
    db.run("DELETE FROM voice_samples WHERE turn_id = ?", turn_id)


def clear_voice(db: Database, soul_id: str) -> None:
    db.run("DELETE FROM voice_samples WHERE soul_id = ?", soul_id)


def add_probe(db: Database, soul_id: str, probe: Probe) -> None:
    columns = vars(probe) | {"verdict": json.dumps(probe.verdict)}
    del columns["id"]
    db.insert("probes", soul_id=soul_id, at=time.time(), **columns)


def probes_of(db: Database, turn_ids: Sequence[int]) -> list[Probe]:
    rows = db.all(
        "SELECT id, turn_id, tier, outcome, tokens, verdict FROM probes"
        f" WHERE turn_id IN ({marks(turn_ids)}) ORDER BY id",
        *turn_ids,
    )
    return [Probe(**dict(row) | {"verdict": json.loads(row["verdict"])}) for row in rows]
