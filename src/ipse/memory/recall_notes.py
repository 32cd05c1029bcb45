"""What the agent is reminded of beside the newest message, from this user's own past."""

import json
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache

from ipse import affect
from ipse.affect import Moment, Relationship
from ipse.agent.agent import Agent
from ipse.context.history import Exchange
from ipse.context.notes import Kind, Note
from ipse.memory import cognition, fact_store, records, selection, tiers
from ipse.persona import Persona
from ipse.speaker import EVERYONE
from ipse.store import feelings, memories, turns
from ipse.store.conversations import Thread
from ipse.store.injections import Injection
from ipse.store.memories import Namespace, Record

_RECALLED = 5
_PROFILE, _CIRCUMSTANCES = 10, 3
_ALLERGIES = 200
_ARC_POINTS, _ARC_REACH = 10, 2000
_LONGEST, _MERE_ASSENT, _LEAD = 600, 40, 12
_ASKS_WHETHER = re.compile(
    r"\b(?:(?:do|did|would|should|could)(?:n['’]t)?|can|will|if|whether) \Z", re.IGNORECASE
)


def notes(
    agent: Agent, thread: Thread, persona: Persona, in_view: Sequence[Exchange]
) -> list[Note]:
    """Most needed first: what must be obeyed, then what was asked for, then what may help."""
    said, namespace = in_view[-1].said, Namespace.of(thread)
    obeyed = standing(agent, namespace, persona)
    felt = arc(agent, namespace) if affect.asks_about_feelings(said) else []
    spoken = "\n".join([*map(_words, in_view), *(moment.words for moment in felt)])
    shown = "\n".join(exchange.notes for exchange in in_view[:-1])

    def unseen(found: Iterable[Record]) -> list[Record]:
        return [record for record in found if not _is_in(spoken, agent, record)]

    hits = agent.indexes.search(namespace, said, 3 * _RECALLED, in_turn=True)
    # Beside an arc, whatever else matches "how have I been?" is a part of it out of order.
    matched = unseen(selection.worth_noting(hits, said, thread.id, close_only=bool(felt)))
    # No search can tell when an allergy matters, so each is always somewhere in view.
    allergies = [r for r in _protected(agent, namespace, "allergy") if not _is_noted(shown, r)]
    if selection.asks_about_self(said):
        profile = memories.of_kind(agent.db, namespace, "fact", _PROFILE)
    else:
        profile = []
        if selection.seeks_advice(hits, said):
            profile = unseen([*selection.nearest_facts(hits), *_circumstances(agent, namespace)])
        profile += [] if len(in_view) > 1 else unseen(_name(agent, namespace))
    recalled = list({r.key: r for r in (*allergies, *matched[:_RECALLED], *profile)}.values())
    compacted = unseen(r for r in selection.pointed_at(hits, said) if r.conversation == thread.id)
    feeling = affect.describe_arc(felt, time.time())
    return [
        *(Note(Kind.INSTRUCTION, _quoted(r.text), records.source_name(r)) for r in obeyed),
        *(Note(Kind.FEELING, line, records.ARC_SOURCE) for line in feeling),
        *_memories(recalled, shown),
        *(note for note in _answers(agent, compacted[:2]) if note.text not in shown),
        *_register(agent, namespace, persona, in_view),
    ]


def withdrawn(agent: Agent, in_view: Sequence[Injection | None]) -> list[Note]:
    """Earlier notes are never changed, so what has ended since is taken back in a new one."""
    sources = {
        source for sent in in_view if sent and sent.text for source in sent.detail["sources"]
    }
    shown = "\n".join(sent.text for sent in in_view if sent)
    ended = memories.ended(agent.db, agent.id, records.named_ids(sorted(sources)))
    lines = [(_taken_back(record), record) for record in ended]
    return [
        Note(Kind.MEMORY, line, records.source_name(r)) for line, r in lines if line not in shown
    ]


def standing(agent: Agent, namespace: Namespace, persona: Persona) -> list[Record]:
    """The instructions and boundaries in force: none that would override a hard rule."""
    given = [
        record for kind in records.STANDING_KINDS for record in _protected(agent, namespace, kind)
    ]
    rules = tuple(rule.rule for rule in persona.hard_rules)
    return [record for record in given if not _overrides(record.text, rules)]


def arc(agent: Agent, namespace: Namespace) -> list[Moment]:
    moments = [Moment(**row) for row in feelings.moments(agent.db, namespace, _ARC_REACH)]
    return affect.arc(moments, _ARC_POINTS)


def relationship(agent: Agent, user: str, persona: Persona) -> Relationship:
    state = Relationship(**feelings.relationship(agent.db, agent.id, user))
    return affect.rested(state, now=time.time(), ocean=persona.ocean)


def _protected(agent: Agent, namespace: Namespace, kind: str) -> list[Record]:
    """What a person said of themselves outside any scope holds inside every one."""
    limit = _ALLERGIES if kind == "allergy" else fact_store.MAX_STANDING
    namespaces = dict.fromkeys([*namespace.visible, *namespace.own])
    found = [r for each in namespaces for r in memories.of_kind(agent.db, each, kind, limit)]
    return sorted(found, key=lambda record: (bool(record.scope), record.at))


def _answers(agent: Agent, compacted: Sequence[Record]) -> list[Note]:
    """Undo compaction where it matters: the agent's own reply, as it was worded."""
    found = {}
    for record in compacted:
        turn = turns.get(agent.db, max(memories.sources(agent.db, record), default=None))
        # A rebase took a reply that was out of voice from the view, lest it be imitated.
        stands = turn and not (turn.replaced or turn.reading["state"].get("voice_is_out"))
        if turn and stands and len(turn.reply_text) > _MERE_ASSENT:
            line = f"Earlier, to {_quoted(record.text)}, you answered: {_quoted(turn.reply_text)}"
            found[turn.id] = Note(Kind.MEMORY, line, records.QUOTED_REPLY)
    return list(found.values())


def _name(agent: Agent, namespace: Namespace) -> list[Record]:
    core = memories.of_kind(agent.db, namespace, "fact", _PROFILE, tiers.CORE)
    return [
        record
        for record in core
        if any(claim[:2] == ("user", "name") for claim in records.fact_of(record).claims)
    ]


def _circumstances(agent: Agent, namespace: Namespace) -> list[Record]:
    """Work, home, health and family bear on advice in ways that no search can see."""
    return memories.of_kind(agent.db, namespace, "fact", _CIRCUMSTANCES, selection.WEIGHTY)


def _register(
    agent: Agent, namespace: Namespace, persona: Persona, in_view: Sequence[Exchange]
) -> list[Note]:
    state = relationship(agent, namespace.user, persona)
    if len(in_view) > 1:
        # A mood is news only when it is carried over: from here on the model sees its causes.
        state = replace(state, mood="neutral")
    text = affect.guidance(state, shows_tiredness=persona.shows_tiredness)
    if not text or any(text in exchange.notes for exchange in in_view[:-1]):
        return []
    return [Note(Kind.GUIDANCE, text, "the relationship")]


def _words(exchange: Exchange) -> str:
    return "\n".join([exchange.said, *exchange.replies])


def _is_in(spoken: str, agent: Agent, record: Record) -> bool:
    """A fact may have been cut from a sentence and mended, so its sources count too."""
    sources = memories.sources(agent.db, record).values() if record.conversation else ()
    wordings = {record.text, *(words for words in sources if " " in words)}
    # "Do I smoke?" holds the words "I smoke", and does not say them.
    leads = (lead for words in wordings for lead in spoken.split(words)[:-1])
    return any(not _ASKS_WHETHER.search(lead[-_LEAD:]) for lead in leads)


def _is_noted(shown: str, record: Record) -> bool:
    return _quoted(record.text) in shown and _taken_back(record) not in shown


def _taken_back(record: Record) -> str:
    return f"No longer true or wanted: {_quoted(record.text)}"


@lru_cache(maxsize=4096)
def _overrides(instruction: str, rules: tuple[str, ...]) -> bool:
    return cognition.overrides_rule(instruction, rules) is not None


def _memories(recalled: Sequence[Record], shown: str) -> list[Note]:
    """One that an earlier note holds is not said again, but stays a source of the reply."""
    dated = any(records.said_at(record).date() != date.today() for record in recalled)
    return [
        Note(Kind.MEMORY, "" if _is_noted(shown, r) else _line(r, dated), records.source_name(r))
        for r in recalled
    ]


def _line(record: Record, dated: bool) -> str:
    fact = records.fact_of(record)
    if record.speaker:
        who = f"{_quoted(record.speaker)} said"
    elif record.user_id == EVERYONE.key or record.origin == "file":
        who = "A note says"
    elif fact.about == "story":
        who = "In the story, you said" if fact.by_agent else "In the story, the user said"
    else:
        who = "You said" if fact.by_agent else "The user said"
    of = f", of {fact.happened}" if fact.happened else ""
    when = f" ({records.said_at(record):%Y-%m-%d}{of})" if dated else ""
    return f"{who}{when}: {_quoted(record.text)}"


def _quoted(text: str) -> str:
    return json.dumps(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…", ensure_ascii=False)
