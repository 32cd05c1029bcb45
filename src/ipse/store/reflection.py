"""What reflection keeps: proposals, the turns that support them, and how far it has read.

A proposal holds nothing about any user. A signal is what one turn asked for, in its user's words,
and goes with that turn. Marks are turn ids and times of this home, so they do not travel.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from ipse.store.database import Database, Row

Status = Literal["pending", "applied", "rejected", "undone"]


@dataclass(frozen=True)
class Proposal:
    """A lesson is `text`. For a trait, `text` is its path, such as ocean.openness.

    `base_digest` names the persona's files that it was made for. `applied_in` and `undone_in`
    are the versions that it made, and `remark` says why it was not applied unasked.
    """

    soul_id: str
    id: str
    kind: Literal["lesson", "trait"]
    topic: str
    text: str
    reason: str
    needs_owner: bool
    base_digest: str
    proposed_at: float
    old_value: float | None = None
    new_value: float | None = None
    status: Status = "pending"
    decided_at: float | None = None
    decided_by: Literal["owner", "reflection"] | None = None
    applied_in: int | None = None
    undone_in: int | None = None
    remark: str = ""


@dataclass(frozen=True)
class Signal:
    """What one turn asked for: `text` is its `words` as an order, `instead` any alternative."""

    id: str
    turn_id: int
    kind: Literal["wish", "model", "mistake"]
    text: str
    instead: str = ""
    words: str = ""
    proposal_id: str | None = None


@dataclass(frozen=True)
class SourcedSignal:
    """A signal with who gave it, where and when."""

    signal: Signal
    user: str
    conversation: str
    scope: str
    at: float


def add_proposal(db: Database, proposal: Proposal) -> None:
    db.insert("proposals", **vars(proposal))


def proposals(db: Database, soul_id: str) -> list[Proposal]:
    rows = db.all("SELECT * FROM proposals WHERE soul_id = ? ORDER BY proposed_at, id", soul_id)
    return [Proposal(**{**row, "needs_owner": bool(row["needs_owner"])}) for row in rows]


def update(db: Database, proposal: Proposal, **changes: Any) -> Proposal:
    db.run(
        f"UPDATE proposals SET {', '.join(f'{name} = ?' for name in changes)}"
        " WHERE soul_id = ? AND id = ?",
        *(*changes.values(), proposal.soul_id, proposal.id),
    )
    return replace(proposal, **changes)


def rebase(db: Database, soul_id: str, old_digest: str, new_digest: str) -> None:
    """Keep pending proposals valid across a change of the persona that the owner has seen."""
    db.run(
        "UPDATE proposals SET base_digest = ? WHERE soul_id = ? AND base_digest = ?"
        " AND status = 'pending'",
        *(new_digest, soul_id, old_digest),
    )


def versions_made(db: Database, soul_id: str) -> set[int]:
    made = (number for p in proposals(db, soul_id) for number in (p.applied_in, p.undone_in))
    return {number for number in made if number}


def add_signal(db: Database, soul_id: str, signal: Signal) -> None:
    """Store a signal, unless it is there already or its turn has gone."""
    db.run(
        "INSERT INTO reflection_signals (soul_id, id, turn_id, kind, text, instead, words)"
        " SELECT ?, ?, id, ?, ?, ?, ? FROM turns WHERE id = ? AND NOT EXISTS (SELECT 1 FROM"
        " reflection_signals WHERE turn_id = turns.id AND kind = ? AND text = ?)",
        *(soul_id, signal.id, signal.kind, signal.text, signal.instead, signal.words),
        *(signal.turn_id, signal.kind, signal.text),
    )


def heard(db: Database, soul_id: str, since: float) -> list[SourcedSignal]:
    return _heard(db, "signals.soul_id = ? AND at >= ? AND replaced = 0", soul_id, since)


def support(db: Database, proposal: Proposal) -> list[SourcedSignal]:
    return _heard(db, "signals.soul_id = ? AND proposal_id = ?", proposal.soul_id, proposal.id)


def all_kept(db: Database, soul_id: str, signals: Sequence[Signal]) -> bool:
    """False if any was forgotten or erased since it was read."""
    sql = "SELECT 1 FROM reflection_signals WHERE soul_id = ? AND id = ?"
    return all(db.one(sql, soul_id, signal.id) for signal in signals)


def attach(db: Database, proposal: Proposal, signals: Sequence[Signal]) -> None:
    for signal in signals:
        db.run(
            "UPDATE reflection_signals SET proposal_id = ? WHERE soul_id = ? AND id = ?",
            *(proposal.id, proposal.soul_id, signal.id),
        )


def withdraw(db: Database, turn_ids: str, *values: Any) -> None:
    """Drop what these turns said, with the proposals that drew on them and never took effect.

    `turn_ids` is SQL. If enough support is left, the next reflection proposes it afresh. A refusal
    is kept, unless its topic has a word from outside the vocabulary of manners (marked ~).
    """
    rows = db.all(
        "SELECT DISTINCT proposals.soul_id, proposals.id FROM reflection_signals AS signals"
        " JOIN proposals ON proposals.soul_id = signals.soul_id AND proposals.id = proposal_id"
        f" WHERE turn_id IN ({turn_ids})"
        " AND (status = 'pending' OR (status = 'rejected' AND topic LIKE '%~%'))",
        *values,
    )
    for row in rows:
        _discard(db, row["soul_id"], row["id"])
    db.run(f"DELETE FROM reflection_signals WHERE turn_id IN ({turn_ids})", *values)


def withdraw_turn(db: Database, turn_id: int) -> None:
    withdraw(db, "?", turn_id)


def _discard(db: Database, soul_id: str, proposal_id: str) -> None:
    db.run("DELETE FROM proposals WHERE soul_id = ? AND id = ?", soul_id, proposal_id)
    db.run(
        "UPDATE reflection_signals SET proposal_id = NULL WHERE soul_id = ? AND proposal_id = ?",
        *(soul_id, proposal_id),
    )


def turns_after(db: Database, soul_id: str, turn_id: int, since: float) -> dict[int, str]:
    """The user of each later turn, by its id, oldest first."""
    # Asked with no writer at work, or a turn with a lower id could still appear, and be missed.
    with db.transaction():
        newest = db.last_id("turns")
    return db.pairs(
        "SELECT turns.id, user_id FROM turns JOIN conversations ON conversation = key"
        " WHERE turns.id > ? AND turns.id <= ? AND soul_id = ? AND at >= ? AND replaced = 0"
        " ORDER BY turns.id",
        *(turn_id, newest, soul_id, since),
    )


def users_since(db: Database, soul_id: str, since: float) -> list[str]:
    rows = db.all(
        "SELECT DISTINCT user_id FROM conversations WHERE soul_id = ? AND updated_at >= ?",
        *(soul_id, since),
    )
    return [row["user_id"] for row in rows]


def mark(db: Database, soul_id: str, name: str) -> float:
    row = db.one("SELECT value FROM reflection_marks WHERE soul_id = ? AND name = ?", soul_id, name)
    return row["value"] if row else 0


def advance(db: Database, soul_id: str, name: str, value: float, *, below: float) -> bool:
    """Move a mark that is unset or under `below`. Of two that try at once, only one succeeds."""
    return bool(
        db.run(
            "INSERT INTO reflection_marks VALUES (?, ?, ?) ON CONFLICT (soul_id, name)"
            " DO UPDATE SET value = excluded.value WHERE reflection_marks.value < ?",
            *(soul_id, name, value, below),
        )
    )


def _heard(db: Database, condition: str, *values: Any) -> list[SourcedSignal]:
    rows = db.all(
        "SELECT signals.*, user_id, conversations.id AS conversation_id, scope, at"
        " FROM reflection_signals AS signals JOIN turns ON turns.id = turn_id"
        f" JOIN conversations ON conversation = key WHERE {condition}"
        " ORDER BY at, turn_id, signals.text",
        *values,
    )
    return [
        SourcedSignal(_signal(row), row["user_id"], row["conversation_id"], row["scope"], row["at"])
        for row in rows
    ]


def _signal(row: Row) -> Signal:
    return Signal(**{name: row[name] for name in Signal.__dataclass_fields__})
