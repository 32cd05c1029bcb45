"""Keeping memory current: the owner's files, fading, retention and consolidation."""

import time
from collections import Counter
from dataclasses import replace
from datetime import datetime

from ipse.agent.agent import Agent
from ipse.memory import fact_store, forget, learner, records
from ipse.memory.search import Entry, Index
from ipse.memory.tiers import DAY
from ipse.speaker import OWNER
from ipse.store import conversations, erasure, events, ingested, injections, jobs, memories
from ipse.store.memories import Namespace, Record
from ipse.store.notices import log

_TIDY_SECONDS = 600
_STRANGER_DAYS = 30
_ALIKE = 0.9


def refresh(agent: Agent, user: str, *, with_engine: bool = True) -> None:
    """Bring a user's memory up to date, ahead of any read."""
    if user == OWNER.key:
        _follow_owner_files(agent)
    learner.catch_up(agent, user, with_engine=with_engine)
    forget.catch_up(agent, user)
    if time.monotonic() >= agent.tidy_at:
        tidy(agent)


def tidy(agent: Agent) -> Counter[str]:
    """Let unused memories fade into the transcript, and drop transcripts past their retention."""
    now, done = time.time(), Counter[str]()
    agent.tidy_at = time.monotonic() + _TIDY_SECONDS
    with agent.db.transaction():
        due = memories.expired(agent.db, agent.id, now)
        for record in due:
            if memories.sources(agent.db, record):
                records.revise(agent.db, record, status="faded")
                outcome = "faded; its words can still be recalled from the transcript"
            else:
                memories.delete(agent.db, record)
                outcome = "expired, after its transcript did"
            _report(agent, f"Memory {record.id} {outcome}.", record.user_id)
        done["faded"] = len(due)
        if (days := agent.settings.keep_transcripts_days) is not None:
            done["turns dropped"] = erasure.drop_turns_before(agent.db, agent.id, now - days * DAY)
            if done["turns dropped"]:
                _report(
                    agent, f"{done['turns dropped']} turns older than {days:g} days were deleted."
                )
    # Nobody can name a stranger to have them erased, so it happens unasked.
    if idle := conversations.strangers_idle_since(agent.db, agent.id, now - _STRANGER_DAYS * DAY):
        for stranger in idle:
            forget.erase_user(agent, stranger)
        _report(agent, f"{len(idle)} idle conversations that named no user were erased.")
    for db in agent.transcripts[1:]:
        erasure.drop_turns_before(db, agent.id, now - DAY)
    return done


def consolidate(agent: Agent) -> dict[str, int]:
    jobs.retry_failed(agent.db, agent.id)
    _follow_owner_files(agent)
    learner.catch_up(agent, None, with_engine=True)
    done = tidy(agent)
    for namespace in memories.namespaces(agent.db, agent.id):
        agent.indexes.reindex(namespace)
        done["merged"] += _merge_alike(agent, namespace)
    return {name: done[name] for name in ("faded", "merged", "turns dropped")}


def _merge_alike(agent: Agent, namespace: Namespace) -> int:
    """Fold each learned memory into a fuller one that says all that it says."""
    learned = {
        record.key: record
        for record in memories.on(agent.db, namespace)
        if record.origin == "learned" and record.status == "current"
    }
    vectors = {key: agent.embedder.loaded(r.encoder, r.vector) for key, r in learned.items()}
    index = Index()
    index.add(Entry(key, record.terms, vectors[key]) for key, record in learned.items())
    merged = 0
    for key, record in learned.items():
        for other, likeness in index.nearest(vectors[key], record.terms, 3):
            if other == key or likeness < _ALIKE or not _covers(learned[other], record):
                continue
            with agent.db.transaction():
                now = memories.with_keys(agent.db, namespace, [key, other])
                if len(now) == 2 and not now[key].pinned and now[other].status == "current":
                    fact_store.merge(agent.db, now[key], into=now[other])
                    _report(
                        agent,
                        f"Memory {record.id} was merged into {now[other].id}.",
                        namespace.user,
                    )
                    merged += 1
                    index.remove([key])
                    break
    return merged


def _covers(fuller: Record, record: Record) -> bool:
    def gist(each: Record) -> tuple[object, ...]:
        fact = records.fact_of(each)
        stance = {(claim.holds, claim.current) for claim in fact.claims}
        return fact.kind, fact.about, fact.by_agent, fact.happened, stance

    return set(record.terms.split()) <= set(fuller.terms.split()) and gist(record) == gist(fuller)


def _follow_owner_files(agent: Agent) -> None:
    """USER.md and MEMORY.md are the owner's memories: a line added is learned, one removed goes."""
    agent.identity.current()
    notes = agent.identity.owner_notes
    if notes is None or notes == agent.imported_notes:
        return
    db, namespace, now = agent.db, Namespace(agent.id, OWNER), datetime.now().astimezone()
    wanted = {injections.digest(note.text): note for note in notes}
    known = _imported_from_files(agent)
    drafts = {}
    for digest, note in wanted.items():
        if digest not in known:
            draft = fact_store.note(agent, namespace, note.text, "file", now)
            drafts[digest] = replace(draft, kind="instruction") if note.is_rule else draft
    with db.transaction():
        known = _imported_from_files(agent)
        gone = [memories.with_id(db, agent.id, known[digest]) for digest in known.keys() - wanted]
        for digest in known.keys() - wanted:
            memories.set_imported_note(db, agent.id, digest, None)
        for record in filter(None, gone):
            memories.delete(db, record)
            injections.blank(db, agent.id, OWNER.key, [records.source_name(record)])
            _report(agent, f"Memory {record.id} was removed from the owner's files.", OWNER.key)
        for digest, draft in drafts.items():
            if digest not in known:
                memories.set_imported_note(db, agent.id, digest, fact_store.file(agent, draft).id)
    agent.imported_notes = notes


def _imported_from_files(agent: Agent) -> dict[str, str]:
    known = memories.imported_notes(agent.db, agent.id)
    return {digest: known[digest] for digest in known if not digest.startswith(ingested.PREFIX)}


def _report(agent: Agent, message: str, user: str | None = None) -> None:
    """Routine, so recorded for `ipse events` but not raised as a warning."""
    log.info("%s", message)
    events.add(agent.db, agent.id, "upkeep", message, user)
