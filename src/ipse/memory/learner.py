"""What a stored turn adds to memory, read with no model."""

from dataclasses import dataclass, replace
from functools import partial

from ipse.memory import cognition, fact_store, records
from ipse.memory.cognition import Extraction, Temper, modes
from ipse.memory.state import AgentMemory
from ipse.store import conversations, ingested, injections, memories
from ipse.store.conversations import Thread
from ipse.store.database import Database
from ipse.store.memories import Namespace, Record
from ipse.store.turns import Turn


@dataclass(frozen=True)
class Feeling:
    """How a message feels, and the `intimacy` of the bond when it was said, from 0 to 1."""

    valence: float
    arousal: float
    is_felt: bool
    intimacy: float


@dataclass(frozen=True)
class TurnMemories:
    """What a turn teaches. Each draft comes with the words that it was taken from."""

    thread: Thread
    turn: Turn
    found: Extraction
    drafts: list[tuple[Record, str]]


def temper(memory: AgentMemory, feeling: Feeling) -> Temper:
    return Temper(feeling.valence, feeling.arousal, vars(memory.document().persona.ocean))


def extract(memory: AgentMemory, thread: Thread, turn: Turn, feeling: Feeling) -> Extraction:
    """Read a turn. Another assistant's promises and orders are not taken as this agent's."""
    story = memory.document().format.startswith("card") or _in_story(memory, thread, turn)
    read = partial(
        cognition.extract,
        turn.user_text,
        at=turn.at,
        temper=temper(memory, feeling),
        roleplay=story,
    )
    if not ingested.is_anothers_reply(turn):
        return read(turn.reply_text)
    found = read("")
    facts = (replace(f, kind="fact") if f.kind == "instruction" else f for f in found.facts)
    return replace(found, facts=tuple(facts))


def _in_story(memory: AgentMemory, thread: Thread, turn: Turn) -> bool:
    return modes.in_story(conversations.is_in_story(memory.db, thread), turn.user_text)


def draft(
    memory: AgentMemory, thread: Thread, turn: Turn, found: Extraction, feeling: Feeling
) -> TurnMemories:
    new = partial(
        records.draft,
        Namespace.of(thread),
        at=turn.at,
        conversation=thread.id,
        intimacy=feeling.intimacy,
    )
    felt = feeling.valence if feeling.is_felt else 0
    remarks = [cognition.read_remark(text) for text in found.remarks]
    drafts = [new(fact, "learned", valence=0 if fact.by_agent else felt) for fact in found.facts]
    drafts += [new(remark, "transcript", valence=felt) for remark in remarks]
    words = [fact.source for fact in (*found.facts, *remarks)]
    return TurnMemories(
        thread, turn, found, list(zip(fact_store.embedded(memory, drafts), words, strict=True))
    )


def store(memory: AgentMemory, lesson: TurnMemories) -> None:
    thread, turn = lesson.thread, lesson.turn
    _file(memory, lesson)
    conversations.set_in_story(memory.db, thread, _in_story(memory, thread, turn))
    if not turn.replaces_id:
        _count_uses(memory.db, lesson)


def _file(memory: AgentMemory, lesson: TurnMemories) -> None:
    """Learn a turn, and take back what its earlier reading, or the turn it replaces, taught."""
    db, turn = memory.db, lesson.turn
    restored = [
        records.revise(db, record, status="current", superseded_by=None, ended_in=None)
        for turn_id in filter(None, (turn.replaces_id, turn.id))
        for record in memories.ended_in(db, turn_id)
    ]
    read_now = {(new.origin, words) for new, words in lesson.drafts}
    for record in memories.from_turn(db, turn.id):
        if (record.origin, memories.sources(db, record)[turn.id]) not in read_now:
            withdraw(db, record, turn.id)
    for revocation in lesson.found.revocations:
        _revoke(db, lesson, revocation)
    for new, words in lesson.drafts:
        fact_store.file(memory, new, (turn.id, words))
    # Last, so that what both turns say keeps its id.
    if turn.replaces_id:
        for record in memories.from_turn(db, turn.replaces_id):
            withdraw(db, record, turn.replaces_id)
    for record in restored:
        fact_store.yield_to_later(db, record)


def withdraw(db: Database, record: Record, turn_id: int) -> None:
    memories.drop_source(db, record, turn_id)
    if record.repeats or record.pinned or record.origin in ("remembered", "file"):
        records.revise(db, record, repeats=max(0, record.repeats - 1))
    else:
        memories.delete(db, record)


def _revoke(db: Database, lesson: TurnMemories, revocation: str) -> None:
    standing = [
        record
        for kind in records.STANDING_KINDS
        for record in memories.of_kind(
            db, Namespace.of(lesson.thread), kind, fact_store.MAX_STANDING
        )
        if record.at <= lesson.turn.at.timestamp()
    ]
    standing.sort(key=lambda record: record.at)
    for index in cognition.revoked(revocation, [record.text for record in standing]):
        records.revise(db, standing[index], status="revoked", ended_in=lesson.turn.id)


def _count_uses(db: Database, lesson: TurnMemories) -> None:
    injection = injections.get(db, lesson.turn.injection_id)
    for memory_id in records.named_ids(injection.detail["sources"] if injection else ()):
        record = memories.with_id(db, lesson.thread.soul_id, memory_id)
        own = record and record.user_id == lesson.thread.user
        if record and own and record.kind not in (*records.PROTECTED_KINDS, records.REMARK):
            records.touch(db, record, lesson.turn.at.timestamp(), uses=record.uses + 1)
