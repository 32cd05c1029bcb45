"""What the agent is reminded of beside the newest message, from this user's own past."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from ipse.memory import cognition, fact_store, records, selection, tiers
from ipse.memory.state import AgentMemory
from ipse.note import QUOTED_REPLY, Kind, Note
from ipse.persona import Persona
from ipse.speaker import EVERYONE, Speaker
from ipse.store import memories, turns
from ipse.store.conversations import Thread
from ipse.store.injections import Injection
from ipse.store.memories import Namespace, Record
from ipse.text.dates import local_time

_RECALLED = 5
_PROFILE, _CIRCUMSTANCES, _SHORT_LIST = 10, 3, 3
_ALLERGIES = 200
_LONGEST, _MERE_ASSENT, _LEAD = 600, 40, 12
_ASKS_WHETHER = re.compile(
    r"\b(?:(?:do|did|would|should|could)(?:n['’]t)?|can|will|if|whether) \Z", re.IGNORECASE
)


@dataclass(frozen=True)
class InView:
    """What the model can see: the newest message, all that was `spoken`, and the notes `shown`."""

    said: str
    spoken: str
    shown: str
    is_opening: bool


def standing_notes(memory: AgentMemory, speaker: Speaker, persona: Persona) -> list[Note]:
    obeyed = standing(memory, speaker, persona)
    return [Note(Kind.INSTRUCTION, _quoted(r.text), records.source_name(r)) for r in obeyed]


def notes(memory: AgentMemory, thread: Thread, view: InView, *, close_only: bool) -> list[Note]:
    """The memories that bear on the newest message and are not in view, most needed first."""
    said, shown, namespace = view.said, view.shown, Namespace.of(thread)

    def unseen(found: Iterable[Record]) -> list[Record]:
        return [record for record in found if not _is_in(view.spoken, memory, record)]

    hits = memory.indexes.search(namespace, said, 3 * _RECALLED, in_turn=True)
    matched = unseen(selection.worth_noting(hits, said, thread.id, close_only=close_only))
    # No search can tell when an allergy matters, so each is always somewhere in view.
    allergies = [r for r in _protected(memory, namespace, "allergy") if not _is_noted(shown, r)]
    few = [] if close_only else unseen(selection.all_of_few(memory, namespace, hits, said))
    if selection.asks_about_self(said):
        profile = memories.of_kind(memory.db, namespace, "fact", _PROFILE)
    else:
        profile = []
        if selection.seeks_advice(hits, said):
            profile = unseen([*selection.nearest_facts(hits), *_circumstances(memory, namespace)])
        profile += few
        profile += unseen(_name(memory, namespace)) if view.is_opening else []
    recalled = list({r.key: r for r in (*allergies, *matched[:_RECALLED], *profile)}.values())
    # A small model overlooks one line of a long, earlier list, and says that it was never told.
    again = matched[:1] if len(few) > _SHORT_LIST else []
    compacted = unseen(r for r in selection.pointed_at(hits, said) if r.conversation == thread.id)
    answers = [note for note in _answers(memory, compacted[:2]) if note.text not in shown]
    return [*_memories(recalled, shown, again), *answers]


def withdrawn(memory: AgentMemory, in_view: Sequence[Injection | None]) -> list[Note]:
    """Earlier notes are never changed, so what has ended since is taken back in a new one."""
    sources = {
        source for sent in in_view if sent and sent.text for source in sent.detail["sources"]
    }
    shown = "\n".join(sent.text for sent in in_view if sent)
    ended = memories.ended(memory.db, memory.soul_id, records.named_ids(sorted(sources)))
    lines = [(_taken_back(record), record) for record in ended]
    return [
        Note(Kind.MEMORY, line, records.source_name(r)) for line, r in lines if line not in shown
    ]


def standing(memory: AgentMemory, speaker: Speaker, persona: Persona) -> list[Record]:
    """The instructions and boundaries in force: none that would override a hard rule."""
    namespace = Namespace(memory.soul_id, speaker)
    given = [
        record for kind in records.STANDING_KINDS for record in _protected(memory, namespace, kind)
    ]
    rules = tuple(rule.rule for rule in persona.hard_rules)
    return [record for record in given if not _overrides(record.text, rules)]


def _protected(memory: AgentMemory, namespace: Namespace, kind: str) -> list[Record]:
    """What a person said of themselves outside any scope holds inside every one."""
    limit = _ALLERGIES if kind == "allergy" else fact_store.MAX_STANDING
    namespaces = dict.fromkeys([*namespace.visible, *namespace.own])
    found = [r for each in namespaces for r in memories.of_kind(memory.db, each, kind, limit)]
    return sorted(found, key=lambda record: (bool(record.scope), record.at))


def _answers(memory: AgentMemory, compacted: Sequence[Record]) -> list[Note]:
    """Undo compaction where it matters: the agent's own reply, as it was worded."""
    found = {}
    for record in compacted:
        turn = turns.get(memory.db, max(memories.sources(memory.db, record), default=None))
        # A rebase took a reply that was out of voice from the view, lest it be imitated.
        stands = turn and not (turn.replaced or turn.reading["state"].get("voice_is_out"))
        if turn and stands and len(turn.reply_text) > _MERE_ASSENT:
            line = f"Earlier, to {_quoted(record.text)}, you answered: {_quoted(turn.reply_text)}"
            found[turn.id] = Note(Kind.MEMORY, line, QUOTED_REPLY)
    return list(found.values())


def _name(memory: AgentMemory, namespace: Namespace) -> list[Record]:
    core = memories.of_kind(memory.db, namespace, "fact", _PROFILE, tiers.CORE)
    return [
        record
        for record in core
        if any(claim[:2] == ("user", "name") for claim in records.fact_of(record).claims)
    ]


def _circumstances(memory: AgentMemory, namespace: Namespace) -> list[Record]:
    """Work, home, health and family bear on advice in ways that no search can see."""
    return memories.of_kind(memory.db, namespace, "fact", _CIRCUMSTANCES, selection.WEIGHTY)


def _is_in(spoken: str, memory: AgentMemory, record: Record) -> bool:
    """A fact may have been cut from a sentence and mended, so its sources count too."""
    sources = memories.sources(memory.db, record).values() if record.conversation else ()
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


def _memories(recalled: Sequence[Record], shown: str, again: Sequence[Record]) -> list[Note]:
    """One that an earlier note holds gets no text unless it is in `again`, but stays a source."""
    dated = any(local_time(record.at).date() != date.today() for record in recalled)
    known = {r.key for r in recalled if _is_noted(shown, r)} - {r.key for r in again}
    return [
        Note(Kind.MEMORY, "" if r.key in known else _line(r, dated), records.source_name(r))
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
    when = f" ({local_time(record.at):%Y-%m-%d}{of})" if dated else ""
    return f"{who}{when}: {_quoted(record.text)}"


def _quoted(text: str) -> str:
    return json.dumps(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…", ensure_ascii=False)
