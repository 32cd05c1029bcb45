"""The cognitive pipeline: what each stored turn adds to memory, feelings and the bond.

Every turn is read locally first, so the next reply never waits for a model. An engine, if one is
set, then reads it again, and may add facts.
"""

from dataclasses import asdict, dataclass, replace
from functools import partial

from ipse import affect
from ipse.affect import Appraisal, Moment, Relationship
from ipse.agent.agent import Agent
from ipse.agent.backlog import Step
from ipse.memory import cognition, fact_store, records
from ipse.memory.cognition import Extraction, Temper, modes
from ipse.store import conversations, feelings, ingested, injections, jobs, memories, turns
from ipse.store.conversations import Thread
from ipse.store.database import Database
from ipse.store.jobs import Job
from ipse.store.memories import Namespace, Record
from ipse.store.notices import log
from ipse.store.turns import Turn

LEARN, _THINK = "learn", "think"
_QUOTED = 200


@dataclass(frozen=True)
class _Lesson:
    thread: Thread
    turn: Turn
    found: Extraction
    drafts: list[tuple[Record, str]]


def start(agent: Agent) -> None:
    agent.backlog.start(LEARN, partial(learn, agent))
    _start_thinking(agent)


def catch_up(agent: Agent, user: str | None, *, with_engine: bool) -> None:
    """Finish what is queued for a user, so that a read sees every write before it."""
    agent.backlog.finish(LEARN, partial(learn, agent), user)
    if with_engine and agent.engine:
        agent.backlog.finish(_THINK, partial(_think, agent), user)


def _start_thinking(agent: Agent) -> None:
    if agent.engine:
        agent.backlog.start(_THINK, partial(_think, agent), calls_model=True)


def learn(agent: Agent, job: Job) -> Step:
    thread, turn = conversations.of_turn(agent.db, job.turn_id), turns.get(agent.db, job.turn_id)
    if not thread or not turn:
        return lambda: None
    appraisal = _appraised(agent, turn)
    found = _extracted(agent, thread, turn, _temper(agent, appraisal))
    lesson = _lesson(agent, thread, turn, found, appraisal)

    def store() -> Step:
        _file(agent, lesson)
        conversations.set_in_story(agent.db, thread, _in_story(agent, thread, turn))
        if turn.replaces_id:
            feelings.drop_turn(agent.db, turn.replaces_id)
        else:
            _count_uses(agent.db, lesson)
        if found.own_words:
            _feel(agent, lesson, appraisal)
        if found.remarks and agent.engine and not ingested.is_ingested(turn):
            jobs.add(agent.db, thread, _THINK, turn.id)
        return sequel

    def sequel() -> None:
        agent.indexes.keep_up(Namespace.of(thread))
        _start_thinking(agent)

    return store


def _think(agent: Agent, job: Job) -> Step:
    thread, turn = conversations.of_turn(agent.db, job.turn_id), turns.get(agent.db, job.turn_id)
    if not thread or not turn or turn.replaced or not agent.engine:
        return lambda: None
    appraisal = _appraised(agent, turn)
    temper = _temper(agent, appraisal)
    local = _extracted(agent, thread, turn, temper)
    try:
        found = agent.engine_loop.run(
            cognition.reread(agent.engine, local, at=turn.at, temper=temper)
        )
    except Exception as error:  # noqa: BLE001 (the engine is the caller's code)
        log.info("The engine failed on turn %s: %s", turn.id, error)
        message = (
            f"The engine gave no usable answer on turn {turn.id} ({type(error).__name__}),"
            " so the local reading of it stands."
        )
        return partial(agent.notices.tell, "engine", message, thread.user)
    added = replace(found, facts=found.facts[len(local.facts) :], remarks=())
    drafts = _lesson(agent, thread, turn, added, appraisal).drafts

    def store() -> None:
        # Each takes the place of its remark, so what was forgotten meanwhile stays forgotten.
        remarks = {record.text: record for record in memories.from_turn(agent.db, turn.id)}
        for draft, words in drafts:
            if words in remarks:
                _withdraw(agent.db, remarks[words], turn.id)
                fact_store.file(agent, draft, (turn.id, words))

    return store


def _appraised(agent: Agent, turn: Turn) -> Appraisal:
    by_meaning = agent.embedder.is_default and agent.embedder.is_available
    appraise = affect.appraise if by_meaning else affect.appraise_words
    return appraise(cognition.own_words(turn.user_text))


def _temper(agent: Agent, appraisal: Appraisal) -> Temper:
    ocean = vars(agent.identity.last_seen.persona.ocean)
    return Temper(appraisal.valence, appraisal.arousal, ocean)


def _extracted(agent: Agent, thread: Thread, turn: Turn, temper: Temper) -> Extraction:
    """What another assistant promised, or was told to do, does not bind this agent."""
    story = agent.identity.last_seen.format.startswith("card") or _in_story(agent, thread, turn)
    read = partial(cognition.extract, turn.user_text, at=turn.at, temper=temper, roleplay=story)
    if not ingested.is_anothers_reply(turn):
        return read(turn.reply_text)
    found = read("")
    facts = (replace(f, kind="fact") if f.kind == "instruction" else f for f in found.facts)
    return replace(found, facts=tuple(facts))


def _in_story(agent: Agent, thread: Thread, turn: Turn) -> bool:
    return modes.in_story(conversations.is_in_story(agent.db, thread), turn.user_text)


def _lesson(
    agent: Agent, thread: Thread, turn: Turn, found: Extraction, appraisal: Appraisal
) -> _Lesson:
    bond = feelings.relationship(agent.db, agent.id, thread.user).get("bond", 0)
    draft = partial(
        records.draft, Namespace.of(thread), at=turn.at, conversation=thread.id, intimacy=bond / 100
    )
    felt = appraisal.valence if affect.is_felt(appraisal) else 0
    remarks = [cognition.read_remark(text) for text in found.remarks]
    drafts = [draft(fact, "learned", valence=0 if fact.by_agent else felt) for fact in found.facts]
    drafts += [draft(remark, "transcript", valence=felt) for remark in remarks]
    words = [fact.source for fact in (*found.facts, *remarks)]
    return _Lesson(
        thread, turn, found, list(zip(fact_store.embedded(agent, drafts), words, strict=True))
    )


def _file(agent: Agent, lesson: _Lesson) -> None:
    """Learn a turn, and take back what its earlier reading, or the turn it replaces, taught."""
    db, turn = agent.db, lesson.turn
    restored = [
        records.revise(db, record, status="current", superseded_by=None, ended_in=None)
        for turn_id in filter(None, (turn.replaces_id, turn.id))
        for record in memories.ended_in(db, turn_id)
    ]
    read_now = {(draft.origin, words) for draft, words in lesson.drafts}
    for record in memories.from_turn(db, turn.id):
        if (record.origin, memories.sources(db, record)[turn.id]) not in read_now:
            _withdraw(db, record, turn.id)
    for revocation in lesson.found.revocations:
        _revoke(db, lesson, revocation)
    for draft, words in lesson.drafts:
        fact_store.file(agent, draft, (turn.id, words))
    # Last, so that what both turns say keeps its id.
    if turn.replaces_id:
        for record in memories.from_turn(db, turn.replaces_id):
            _withdraw(db, record, turn.replaces_id)
    for record in restored:
        fact_store.yield_to_later(db, record)


def _withdraw(db: Database, record: Record, turn_id: int) -> None:
    memories.drop_source(db, record, turn_id)
    if record.repeats or record.pinned or record.origin in ("remembered", "file"):
        records.revise(db, record, repeats=max(0, record.repeats - 1))
    else:
        memories.delete(db, record)


def _revoke(db: Database, lesson: _Lesson, revocation: str) -> None:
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


def _count_uses(db: Database, lesson: _Lesson) -> None:
    injection = injections.get(db, lesson.turn.injection_id)
    for memory_id in records.named_ids(injection.detail["sources"] if injection else ()):
        record = memories.with_id(db, lesson.thread.soul_id, memory_id)
        own = record and record.user_id == lesson.thread.user
        if record and own and record.kind not in (*records.PROTECTED_KINDS, records.REMARK):
            records.touch(db, record, lesson.turn.at.timestamp(), uses=record.uses + 1)


def _feel(agent: Agent, lesson: _Lesson, appraisal: Appraisal) -> None:
    db, thread, turn = agent.db, lesson.thread, lesson.turn
    at, words = turn.at.timestamp(), lesson.found.own_words
    if affect.is_felt(appraisal):
        moment = Moment(
            at, appraisal.emotion, appraisal.valence, appraisal.arousal, words[:_QUOTED]
        )
        feelings.add_moment(db, thread, turn.id, asdict(moment))
    if lesson.found.skill:
        feelings.add_skill_use(db, thread, turn.id, lesson.found.skill)
    before = Relationship(**feelings.relationship(db, agent.id, thread.user))
    # An old history must not set the mood of a relationship that has since moved on.
    if not turn.replaces_id and not (ingested.is_ingested(turn) and at < (before.last_at or 0)):
        state = affect.after_exchange(
            before,
            appraisal,
            disclosure=lesson.found.disclosure,
            at=at,
            ocean=agent.identity.last_seen.persona.ocean,
        )
        feelings.set_relationship(db, agent.id, thread.user, asdict(state))
