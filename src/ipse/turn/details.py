"""What the commands and the API both show of a transcript and of a persona."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from ipse.agent.agent import Agent
from ipse.agent.identity import lost_rules, read_version
from ipse.context.budget import Budget
from ipse.drift import monitor
from ipse.drift.reading import Reading
from ipse.persona import Document
from ipse.store import drift, injections, souls
from ipse.store.drift import Probe
from ipse.store.turns import Turn
from ipse.text import tokens
from ipse.text.dates import local_time

Mark = Literal["correction", "compaction", "model_switch"]


@dataclass(frozen=True)
class TurnDetail:
    """`injected` went with the user's message, drew on `sources`, and had no room for `cuts`.

    "correction" marks a reply after which one was ordered, and "compaction" a turn for which
    earlier ones were summarised. `probes` are a judge's verdicts. `number` counts from 1, and
    `odd_habits` are where the reply was unlike the voice, whether or not that counted as drift.
    """

    id: int
    number: int
    at: datetime
    user_text: str
    reply_text: str
    tool_calls: list[Any]
    model: str | None
    reading: Reading
    odd_habits: list[str]
    marks: list[Mark]
    injected: str
    sources: list[str]
    cuts: list[str]
    persona_version: int | None
    probes: list[Probe]


@dataclass(frozen=True)
class PersonaVersion:
    """`rules` counts its hard rules, and `lost` are those of the version before that it lacks."""

    version: int
    at: datetime
    name: str | None
    rules: int
    lost: list[str]


def turn_detail(agent: Agent, turn: Turn) -> TurnDetail:
    injection, reading = injections.get(agent.db, turn.injection_id), monitor.reading_of(turn)
    detail, state = injection.detail if injection else {}, monitor.state_after(turn)
    marks: dict[Mark, bool] = {
        "correction": reading.action != "none",
        "compaction": injection is not None and detail.get("compacted_at") == injection.chain,
        "model_switch": reading.model_switch,
    }
    return TurnDetail(
        id=turn.id,
        number=state.turns,
        at=turn.at,
        user_text=turn.user_text,
        reply_text=turn.reply_text,
        tool_calls=turn.tool_calls,
        model=turn.model,
        reading=reading,
        odd_habits=list(state.odd_habits),
        marks=[mark for mark, holds in marks.items() if holds],
        injected=turn.injected,
        sources=detail.get("sources", []),
        cuts=detail.get("cuts", []),
        persona_version=injection.persona_version if injection else None,
        probes=drift.probes_of(agent.db, [turn.id]),
    )


def persona_versions(agent: Agent) -> list[PersonaVersion]:
    stored = souls.versions(agent.db, agent.id)
    states = [read_version(agent.db, version).persona for version in stored]
    lost = [[], *map(lost_rules, states, states[1:])]
    return [
        PersonaVersion(v.number, local_time(v.at), v.name, len(state.hard_rules), rules)
        for v, state, rules in zip(stored, states, lost, strict=True)
    ]


def fit(agent: Agent, document: Document, budget: Budget) -> tuple[int, list[dict[str, str]]]:
    """How many tokens of the persona are sent, and the sections that the budget cuts."""
    pinned = agent.pinned(document, budget.persona)
    cut = [{"file": section.file, "heading": section.heading} for section in pinned.cut]
    return tokens.estimate(pinned.text), cut
