"""What the agent is reminded of beside the newest message, from this user's own past."""

import json
import re
import time
from collections.abc import Sequence
from functools import lru_cache

from ipse import affect
from ipse.affect import Moment, Relationship
from ipse.context.history import Exchange
from ipse.context.notes import Kind, Note
from ipse.conversation.agent import Agent
from ipse.conversation.remembering import filing, records
from ipse.memory import cognition, tiers
from ipse.persona import Persona
from ipse.store import feelings, memories, turns
from ipse.store.conversations import EVERYONE, Thread
from ipse.store.injections import Injection
from ipse.store.memories import Record, Shelf

_RECALLED = 5
_PROFILE = 10
_ALLERGIES = 200
_ARC_POINTS, _ARC_REACH = 10, 2000
_LONGEST, _MERE_ASSENT = 600, 40
_ASKS_ABOUT_TALK = re.compile(r"\b(?:ask(?:ed)?|talk(?:ed|ing)?|discuss\w*)\b", re.IGNORECASE)
_ASKS_ABOUT_SELF = re.compile(
    r"\bwho (?:am i|i am)\b|\b(?:know|remember|recall|learn(?:ed|t)|tell me)\b.{0,20}"
    r"\b(?:(?:about|of) me|about myself)\b|\bremember me\b"
    r"|\b(?:sabes|recuerdas|sabe) (?:de|sobre) m[íi]"
    r"|\büber mich\b|\bsais.{0,8} (?:de|sur) moi\b|обо мне|关于我|了解我|私について|나에 대해",
    re.IGNORECASE,
)


def notes(
    agent: Agent, thread: Thread, persona: Persona, in_view: Sequence[Exchange]
) -> list[Note]:
    """Most needed first: what must be obeyed, then what was asked for, then what may help."""
    said, shelf = in_view[-1].said, Shelf.of(thread)
    obeyed = standing(agent, shelf, persona)
    found = agent.indexes.search(shelf, said, 3 * _RECALLED, in_turn=True)
    visible = "\n".join(exchange.said for exchange in in_view)
    unseen = [r for r, hit in found if hit.relevant and r.text not in visible]
    relevant = [record for record in unseen if _helps(record, said)]
    compacted = [record for record in unseen[:_RECALLED] if record.conversation == thread.id]
    # No search can tell when an allergy matters, so each is always somewhere in view.
    shown = "\n".join(exchange.notes for exchange in in_view[:-1])
    allergies = [r for r in _protected(agent, shelf, "allergy") if _quoted(r.text) not in shown]
    if _ASKS_ABOUT_SELF.search(said[:_LONGEST]):
        profile = memories.of_kind(agent.db, shelf, "fact", _PROFILE)
    else:
        profile = [] if len(in_view) > 1 else _name(agent, shelf)
    recalled = {r.key: r for r in (*allergies, *relevant[:_RECALLED], *profile)}
    return [
        *(Note(Kind.INSTRUCTION, _quoted(r.text), records.source_name(r)) for r in obeyed),
        *(Note(Kind.FEELING, line, records.ARC_SOURCE) for line in _arc(agent, shelf, said)),
        *(Note(Kind.MEMORY, _line(r), records.source_name(r)) for r in recalled.values()),
        *_answers(agent, compacted[:2]),
        *_register(agent, shelf, persona, in_view),
    ]


def withdrawn(agent: Agent, in_view: Sequence[Injection | None]) -> list[Note]:
    """Earlier notes are never changed, so what has ended since is taken back in a new one."""
    sources = {
        source for sent in in_view if sent and sent.text for source in sent.detail["sources"]
    }
    shown = "\n".join(sent.text for sent in in_view if sent)
    ended = memories.ended(agent.db, agent.id, records.named_ids(sorted(sources)))
    lines = [(f"No longer true or wanted: {_quoted(r.text)}", r) for r in ended]
    return [
        Note(Kind.MEMORY, line, records.source_name(r)) for line, r in lines if line not in shown
    ]


def standing(agent: Agent, shelf: Shelf, persona: Persona) -> list[Record]:
    """The instructions and boundaries in force: none that would override a hard rule."""
    given = [record for kind in records.STANDING_KINDS for record in _protected(agent, shelf, kind)]
    rules = tuple(rule.rule for rule in persona.hard_rules)
    return [record for record in given if not _overrides(record.text, rules)]


def arc(agent: Agent, shelf: Shelf) -> list[Moment]:
    moments = [Moment(**row) for row in feelings.moments(agent.db, shelf, _ARC_REACH)]
    return affect.arc(moments, _ARC_POINTS)


def relationship(agent: Agent, user: str, persona: Persona) -> Relationship:
    state = Relationship(**feelings.relationship(agent.db, agent.id, user))
    return affect.rested(state, now=time.time(), ocean=persona.ocean)


def _protected(agent: Agent, shelf: Shelf, kind: str) -> list[Record]:
    """What a person said of themselves outside any scope holds inside every one."""
    limit = _ALLERGIES if kind == "allergy" else filing.MAX_STANDING
    shelves = dict.fromkeys([*shelf.visible, *shelf.own])
    found = [r for each in shelves for r in memories.of_kind(agent.db, each, kind, limit)]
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


def _name(agent: Agent, shelf: Shelf) -> list[Record]:
    core = memories.of_kind(agent.db, shelf, "fact", _PROFILE, tiers.CORE)
    return [
        record
        for record in core
        if any(claim[:2] == ("user", "name") for claim in records.fact_of(record).claims)
    ]


def _arc(agent: Agent, shelf: Shelf, said: str) -> list[str]:
    return affect.describe_arc(arc(agent, shelf)) if affect.asks_about_feelings(said) else []


def _register(
    agent: Agent, shelf: Shelf, persona: Persona, in_view: Sequence[Exchange]
) -> list[Note]:
    state = relationship(agent, shelf.user, persona)
    text = affect.guidance(state, shows_tiredness=persona.shows_tiredness)
    if not text or any(text in exchange.notes for exchange in in_view[-6:-1]):
        return []
    return [Note(Kind.GUIDANCE, text, "the relationship")]


def _helps(record: Record, said: str) -> bool:
    """An earlier question answers nothing, and a small model takes it for a fact."""
    if record.kind == records.REMARK and record.text.endswith(("?", "？")):
        return bool(_ASKS_ABOUT_TALK.search(said[:_LONGEST]))
    return record.kind not in records.STANDING_KINDS


@lru_cache(maxsize=4096)
def _overrides(instruction: str, rules: tuple[str, ...]) -> bool:
    return cognition.overrides_rule(instruction, rules) is not None


def _line(record: Record) -> str:
    fact = records.fact_of(record)
    if record.speaker:
        who = f"{_quoted(record.speaker)} said"
    elif record.user_id == EVERYONE or record.origin == "file":
        who = "A note says"
    elif record.kind == "event":
        who = "In the story, you said" if fact.by_agent else "In the story, the user said"
    else:
        who = "You said" if fact.by_agent else "The user told you"
    dates = f"{records.said_at(record):%Y-%m-%d}" + (
        f", of {fact.happened}" if fact.happened else ""
    )
    return f"{who} ({dates}): {_quoted(record.text)}"


def _quoted(text: str) -> str:
    return json.dumps(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…", ensure_ascii=False)
