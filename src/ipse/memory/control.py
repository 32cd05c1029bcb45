"""What the owner can do with memory, with every argument checked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from ipse import affect, inputs
from ipse.affect import Moment
from ipse.agent.agent import Agent
from ipse.errors import InputError
from ipse.memory import fact_store, recall_notes, records, scrubber, upkeep
from ipse.memory.entry import Memory
from ipse.memory.forget import Sweep, forget_records
from ipse.memory.search import Hit
from ipse.speaker import Default, Speaker, User
from ipse.store import feelings, injections, memories, summaries
from ipse.store.memories import Namespace, Record

_MAX_LIMIT = 10_000
_SIGNALS = 10
# How near in meaning a memory must be to count as on a topic that it does not name.
_ON_TOPIC = 0.4


@dataclass(frozen=True)
class Relationship:
    """How the agent stands with one user. Levels run from 0 to 100.

    `signals` is what compacted turns showed: the agent's `voice`, `preferences` and `shifts`.
    """

    bond: float
    trust: float
    familiarity: float
    mood: str
    energy: float
    social_battery: float
    exchanges: int
    arc: tuple[Moment, ...]
    skills: dict[str, int]
    signals: dict[str, list[str]]


def remember(
    agent: Agent, text: str, user: str, scope: str | None, speaker: str | None, at: datetime | None
) -> Record:
    text, when = inputs.text(text, "The memory"), inputs.moment(at)
    namespace = Namespace(agent.id, Speaker.stored(user).within(scope))
    speaker = None if speaker is None else inputs.identifier(speaker, "speaker")
    upkeep.refresh(agent, user, with_engine=False)
    return fact_store.file(
        agent, fact_store.note(agent, namespace, text, "remembered", when, speaker)
    )


def search(
    agent: Agent, query: str, user: User, scope: str | None, limit: int
) -> list[tuple[Record, Hit]]:
    if isinstance(limit, bool) or not isinstance(limit, int) or not 0 <= limit <= _MAX_LIMIT:
        raise InputError(
            f"limit must be a whole number from 0 to {_MAX_LIMIT:,}, not {limit!r:.40}."
        )
    query = inputs.text(query, "The query", may_be_empty=True)
    namespace = Namespace(agent.id, Speaker.of(user, scope))
    upkeep.refresh(agent, namespace.user)
    return agent.indexes.search(namespace, query, limit) if query.strip() else []


def selection(
    user: str, scope: str | None, topic: str | None, since: datetime | None, until: datetime | None
) -> Sweep:
    return Sweep(
        user,
        None if scope is None else inputs.identifier(scope, "scope"),
        None if topic is None else inputs.text(topic, "topic"),
        -math.inf if since is None else inputs.moment(since, "since").timestamp(),
        math.inf if until is None else inputs.moment(until, "until").timestamp(),
    )


def select(agent: Agent, sweep: Sweep) -> list[Record]:
    """All that matches, past facts and the transcript's sentences included, oldest first."""
    upkeep.refresh(agent, sweep.user)
    upkeep.tidy(agent)
    found: Iterator[Record] = (
        record
        for namespace in memories.namespaces(agent.db, agent.id, sweep.user)
        if sweep.scope in (None, namespace.scope)
        for record in memories.on(agent.db, namespace)
        if sweep.since <= record.at < sweep.until
    )
    if sweep.topic:
        found = _on_topic(agent, found, sweep.topic)
    # Without their vectors, which are most of a record's size.
    return sorted((replace(r, vector=None) for r in found), key=lambda r: (r.at, r.key))


def find(agent: Agent, memory_id: str, user: User) -> Record:
    """A memory by its id. If a user is named, it must be theirs."""
    record = memories.with_id(agent.db, agent.id, inputs.identifier(memory_id, "id"))
    owner = None if user is Default.OWNER else Speaker.of(user).key
    if not record or owner not in (None, record.user_id):
        raise InputError(f"There is no memory {memory_id}; list the memories to find its id.")
    return record


def forget(
    agent: Agent, memory_id: str | None, user: User, sweep: Sweep, confirm: bool
) -> list[Memory]:
    """One memory goes at once. A selection is only shown, until it is confirmed."""
    narrowed = bool(sweep.topic) or math.isfinite(sweep.since) or math.isfinite(sweep.until)
    if (memory_id is None) != (narrowed or (memory_id is None and sweep.scope is not None)):
        raise InputError("To forget, give either a memory's id, or a topic, dates or a scope.")
    doomed = select(agent, sweep) if memory_id is None else [find(agent, memory_id, user)]
    shown = [records.shown(agent.db, record) for record in doomed]
    if memory_id is not None:
        forget_records(agent, doomed)
    elif confirm is True:
        forget_records(agent, doomed, sweep)
    return shown


def correct(agent: Agent, memory_id: str, text: str, user: User) -> Record:
    old = find(agent, memory_id, user)
    text, now = inputs.text(text, "The memory"), inputs.moment(None)
    upkeep.refresh(agent, old.user_id)
    draft = fact_store.note(agent, old.namespace, text, "remembered", now, old.speaker)
    with agent.db.transaction():
        new = fact_store.file(agent, replace(draft, pinned=old.pinned))
        stale = memories.with_id(agent.db, agent.id, old.id)
        if stale and stale.key != new.key:
            fact_store.supersede(agent.db, stale, new)
        for db in agent.transcripts:
            injections.blank(db, agent.id, old.user_id, [records.source_name(old)])
    return new


def pin(agent: Agent, memory_id: str, pinned: bool, user: User) -> Record:
    with agent.db.transaction():
        record = find(agent, memory_id, user)
        return records.touch(agent.db, record, inputs.moment(None).timestamp(), pinned=bool(pinned))


def relationship(agent: Agent, user: User, scope: str | None) -> Relationship:
    namespace = Namespace(agent.id, Speaker.of(user, scope))
    upkeep.refresh(agent, namespace.user, with_engine=False)
    state = recall_notes.relationship(agent, namespace.user, agent.identity.current().persona)
    uses = feelings.skill_uses(agent.db, agent.id, namespace.user)
    seen = summaries.signals(agent.db, agent.id, namespace.user, namespace.scope, _SIGNALS)
    return Relationship(
        signals={
            kind: list(dict.fromkeys(item for each in seen for item in each.get(kind, ())))
            for kind in ("voice", "preferences", "shifts")
        },
        bond=state.bond,
        trust=state.trust,
        familiarity=state.familiarity,
        mood=state.mood,
        energy=state.energy,
        social_battery=state.social_battery,
        exchanges=state.exchanges,
        arc=tuple(recall_notes.arc(agent, namespace)),
        skills={skill: level for skill, n in uses.items() if (level := affect.skill_level(n))},
    )


def _on_topic(agent: Agent, found: Iterator[Record], topic: str) -> Iterator[Record]:
    named = scrubber.telling_terms(topic)
    (meaning,) = agent.embedder.embed([topic])
    for record in found:
        vector = agent.embedder.loaded(record.encoder, record.vector)
        near = meaning is not None and vector is not None and vector @ meaning >= _ON_TOPIC
        if near or (named and named <= set(record.terms.split())):
            yield record
