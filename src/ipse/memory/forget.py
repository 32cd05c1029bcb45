"""Forgetting, so that it stays forgotten: in memory, the transcript and every stored injection."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ipse.agent.agent import Agent
from ipse.memory import learner, records, scrubber
from ipse.memory.cognition import modes
from ipse.memory.records import ARC_SOURCE, QUOTED_REPLY, RETOLD
from ipse.memory.scrubber import GAP
from ipse.speaker import EVERYONE
from ipse.store import (
    access_keys,
    conversations,
    erasure,
    feelings,
    injections,
    jobs,
    memories,
    reflection,
    summaries,
    turns,
)
from ipse.store.conversations import Thread
from ipse.store.database import Database
from ipse.store.jobs import Job
from ipse.store.memories import Record
from ipse.store.turns import Turn

_ASKED = "forget"
# For so many turns after the model saw a memory, any hint of it in a reply is taken for one.
_ECHO_TURNS = 2


@dataclass(frozen=True)
class Sweep:
    """What a selection takes from a user's transcript, beyond the sources of its memories.

    With a topic, the sentences that name it within the period; without one, the period's turns.
    """

    user: str
    scope: str | None
    topic: str | None
    since: float
    until: float


def forget_records(agent: Agent, doomed: Sequence[Record], sweep: Sweep | None = None) -> None:
    by_user: dict[str, list[Record]] = defaultdict(list, {sweep.user: []} if sweep else {})
    for record in doomed:
        by_user[record.user_id].append(record)
    for user, own in by_user.items():
        learner.catch_up(agent, None if user == EVERYONE.key else user, with_engine=False)
        with agent.db.transaction():
            said = [pair for record in own for pair in memories.sources(agent.db, record).items()]
            names = {records.source_name(record) for record in own}
            for record in own:
                memories.delete(agent.db, record)
            for reader in feelings.users(agent.db, agent.id) if user == EVERYONE.key else [user]:
                for db in agent.transcripts:
                    summaries.blank(db, agent.id, reader)
                names |= _scrub(agent, reader, own, said, sweep if reader == user else None)
            for db in agent.transcripts:
                injections.blank(db, agent.id, user, names | {ARC_SOURCE, QUOTED_REPLY, RETOLD})
            erasure.note_deletion(agent.db)


def queue_if_asked(agent: Agent, thread: Thread, turn: Turn) -> None:
    if modes.asks_to_forget(turn.user_text):
        jobs.add(agent.db, thread, _ASKED, turn.id)


def start_if_asked(agent: Agent, turn: Turn) -> None:
    if modes.asks_to_forget(turn.user_text):
        start(agent)


def start(agent: Agent) -> None:
    agent.backlog.start(_ASKED, partial(_as_asked, agent))


def catch_up(agent: Agent, user: str) -> None:
    agent.backlog.finish(_ASKED, partial(_as_asked, agent), user)


def _as_asked(agent: Agent, job: Job) -> Callable[[], None]:
    """A user's "forget that I..." takes what holds all its words, up to that turn.

    Doing it twice does no harm, so it needs no transaction with its job.
    """
    thread, turn = conversations.of_turn(agent.db, job.turn_id), turns.get(agent.db, job.turn_id)
    if thread and turn and (topic := modes.asks_to_forget(turn.user_text)):
        learner.catch_up(agent, thread.user, with_engine=False)
        secrets, until = [scrubber.telling_terms(topic)], turn.at.timestamp() + 1e-3
        doomed = [
            record
            for record in memories.on(agent.db, memories.Namespace.of(thread))
            if record.at < until and scrubber.repeats(record.text, secrets)
        ]
        forget_records(agent, doomed, Sweep(thread.user, thread.scope, topic, -math.inf, until))
    return lambda: None


def erase_user(agent: Agent, user: str) -> None:
    for db in agent.transcripts:
        erasure.erase_user(db, agent.id, user)
    access_keys.release(agent.db, user)
    agent.indexes.drop(user)


def _scrub(
    agent: Agent, user: str, own: list[Record], said: list[tuple[int, str]], sweep: Sweep | None
) -> set[str]:
    """Cut the memories out of a user's turns. Returns the names of the quotes that went too."""
    words_in: dict[int, list[str]] = defaultdict(list)
    for turn_id, words in said:
        words_in[turn_id].append(words)
    names = {records.source_name(record) for record in own}
    secrets = {scrubber.telling_terms(record.text) for record in own}
    scopes = {record.scope for record in own}
    dropped: set[str] = set()
    for db in agent.transcripts:
        since_seen: dict[str, int] = {}
        for thread, turn in turns.of_user(db, agent.id, user):
            spoken = words_in[turn.id] if db is agent.db else []
            injection = injections.get(db, turn.injection_id)
            if spoken or (injection and not names.isdisjoint(injection.detail["sources"])):
                since_seen[thread.key] = 0
            elif thread.key in since_seen:
                since_seen[thread.key] += 1
            swept = (
                sweep
                and sweep.scope in (None, thread.scope)
                and sweep.since <= turn.at.timestamp() < sweep.until
            )
            if sweep and swept and not sweep.topic:
                clean = replace(turn, user_text=GAP, reply_text=GAP, tool_calls=[])
            else:
                seen = since_seen.get(thread.key)
                # One word proves little where the memory has never been: "smoke", and its alarm.
                here = {
                    s
                    for s in secrets
                    if seen is not None or (len(s) > 1 and thread.scope in scopes)
                }
                if sweep and swept and sweep.topic:
                    here.add(scrubber.telling_terms(sweep.topic))
                fresh = seen is not None and seen <= _ECHO_TURNS
                clean = _cleaned(turn, spoken, here, exposed=fresh)
            if clean != turn:
                turns.rewrite(db, clean)
                if db is agent.db:
                    dropped |= _drop_quotes(db, turn, clean)
    return dropped


def _cleaned(turn: Turn, spoken: list[str], secrets: set[frozenset[str]], *, exposed: bool) -> Turn:
    """The user's other words are spared, but once the model had seen it, any hint of it goes."""
    said = turn.user_text
    for words in spoken:
        said = said.replace(words, GAP)
    said = scrubber.without(said, lambda sentence: scrubber.repeats(sentence, secrets))
    tells = scrubber.hints_at if exposed else scrubber.repeats
    # The reply to the telling itself may put it in any words.
    reply = GAP if spoken else scrubber.without(turn.reply_text, lambda s: tells(s, secrets))
    calls = [c for c in turn.tool_calls if not tells(json.dumps(c, ensure_ascii=False), secrets)]
    return replace(turn, user_text=said, reply_text=reply, tool_calls=calls)


def _drop_quotes(db: Database, turn: Turn, clean: Turn) -> set[str]:
    """Remove what quoted the words that were cut. A user's fact goes only when it is chosen."""
    jobs.cancel(db, turn.id)
    if clean.user_text != turn.user_text:
        feelings.drop_turn(db, turn.id)
        reflection.withdraw_turn(db, turn.id)
    dropped = set()
    for record in memories.from_turn(db, turn.id):
        words = memories.sources(db, record)[turn.id]
        by_agent = records.fact_of(record).by_agent
        left = clean.reply_text if by_agent else clean.user_text
        if (by_agent or record.origin == "transcript") and words not in left:
            memories.delete(db, record)
            dropped.add(records.source_name(record))
    return dropped
