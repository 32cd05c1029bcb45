"""Storing a fact: a repeat strengthens the old one, a change supersedes it, the rest is added."""

from dataclasses import replace
from datetime import datetime

from ipse.memory import cognition, records
from ipse.memory.cognition import Fact
from ipse.memory.state import AgentMemory
from ipse.store import memories
from ipse.store.database import Database
from ipse.store.memories import Namespace, Origin, Record
from ipse.text.secrets import redact
from ipse.text.terms import terms

# Standing instructions go with every request, so they are capped.
MAX_STANDING = 20
MAX_STANDING_CHARACTERS = 400
_ASKED_AS = {"employer": "employer work job", "job": "job work", "home": "home live"}


def note(
    memory: AgentMemory,
    namespace: Namespace,
    text: str,
    origin: Origin,
    at: datetime,
    speaker: str | None = None,
) -> Record:
    """Draft a memory that was given explicitly. Another speaker's words are never an order."""
    ocean = vars(memory.document().persona.ocean)
    fact = cognition.read_note(redact(text), at=at, ocean=ocean)
    if speaker and fact.kind in records.STANDING_KINDS:
        fact = replace(fact, kind="fact")
    return embedded(memory, [records.draft(namespace, fact, origin, at, speaker=speaker)])[0]


def embedded(memory: AgentMemory, drafts: list[Record]) -> list[Record]:
    stored = map(memory.embedder.stored, memory.embedder.embed([draft.text for draft in drafts]))
    return [
        replace(draft, encoder=encoder, vector=vector)
        for draft, (encoder, vector) in zip(drafts, stored, strict=True)
    ]


def file(memory: AgentMemory, draft: Record, said: tuple[int, str] | None = None) -> Record:
    """Store a draft, or strengthen the memory that it repeats. `said` is its turn and words."""
    db, fact = memory.db, records.fact_of(draft)
    topics = [*fact.topics, f"={draft.text.casefold()}"]
    with db.transaction(user=draft.user_id):
        rivals = memories.rivals(db, draft, topics)
        related = [(old, _relation(draft, fact, old)) for old in rivals]
        same = [old for old, relation in related if relation == "same"]
        changed = [old for old, relation in related if relation == "replaces"]
        if twin := next((old for old in same if _absorbs(old, draft)), None):
            record = _repeat(db, twin, draft, said)
        else:
            record = memories.add(db, _with_slots(draft, fact) if changed else draft, topics)
            if said:
                memories.add_source(db, record, *said)
            for old in same:
                if old.origin in ("learned", "transcript") and not old.pinned:
                    record = merge(db, old, into=record)
            _cap_standing(memory, record)
        for old in changed:
            past, now = (old, record) if _last_said(old) <= draft.at else (record, old)
            ended = supersede(db, past, now, said[0] if said else None)
            record = ended if past is record else record
    return record


def yield_to_later(db: Database, record: Record) -> None:
    """Supersede a restored memory again, if something said after it still replaces it."""
    fact = records.fact_of(record)
    standing = memories.rivals(db, record, fact.topics)
    if record.key in {rival.key for rival in standing}:
        for rival in standing:
            if rival.at > record.at and _relation(record, fact, rival) == "replaces":
                supersede(db, record, rival, next(iter(memories.sources(db, rival)), None))


def _last_said(record: Record) -> float:
    return record.touched_at if record.repeats else record.at


def supersede(db: Database, past: Record, now: Record, turn_id: int | None = None) -> Record:
    return records.revise(db, past, status="superseded", superseded_by=now.id, ended_in=turn_id)


def merge(db: Database, old: Record, *, into: Record) -> Record:
    """Fold one memory into another that says the same. Its sources and its strength go along."""
    shared = [
        not memories.add_source(db, into, turn_id, words)
        for turn_id, words in memories.sources(db, old).items()
    ]
    memories.delete(db, old)
    repeats = into.repeats + old.repeats + (not any(shared))
    return records.touch(db, into, old.touched_at, repeats=repeats, uses=into.uses + old.uses)


def _relation(draft: Record, fact: Fact, old: Record) -> cognition.Relation:
    earlier = records.fact_of(old)
    if (fact.by_agent, fact.happened) == (earlier.by_agent, earlier.happened) and (
        draft.text.casefold() == old.text.casefold()
    ):
        return "same"
    if "transcript" in (draft.origin, old.origin):
        return "unrelated"
    later_first = (fact, earlier) if _last_said(old) <= draft.at else (earlier, fact)
    return cognition.relate(*later_first)


def _absorbs(old: Record, draft: Record) -> bool:
    """Whether `draft` only strengthens `old`. A given text is kept in its own words."""
    if draft.origin in ("remembered", "file"):
        return old.origin == draft.origin and old.text == draft.text
    return old.origin != "transcript" or draft.origin == "transcript"


def _repeat(db: Database, twin: Record, draft: Record, said: tuple[int, str] | None) -> Record:
    if said and not memories.add_source(db, twin, *said):
        return twin
    return records.touch(db, twin, draft.at, repeats=twin.repeats + 1)


def _with_slots(draft: Record, fact: Fact) -> Record:
    """Index a change under what changed: "I've moved to Alder Freight" does not say "work"."""
    own = draft.terms.split()
    slots = terms(" ".join(_ASKED_AS.get(claim.slot, claim.slot) for claim in fact.claims))
    return replace(draft, terms=" ".join([*own, *(slot for slot in slots if slot not in own)]))


def _cap_standing(memory: AgentMemory, record: Record) -> None:
    if record.kind not in records.STANDING_KINDS:
        return
    standing = memories.of_kind(memory.db, record.namespace, record.kind, MAX_STANDING + 1)
    if len(record.text) > MAX_STANDING_CHARACTERS:
        dropped, why = record, f"is longer than {MAX_STANDING_CHARACTERS} characters"
    elif len(standing) > MAX_STANDING:
        dropped = min(standing, key=lambda other: (other.pinned, other.touched_at))
        why = f"is the oldest of more than {MAX_STANDING}"
    else:
        return
    records.revise(memory.db, dropped, kind="fact")
    memory.notices.tell(
        "memory",
        f"The standing {record.kind} {dropped.id} {why}, so it no longer goes with every request."
        " It is still remembered.",
        record.user_id,
    )
