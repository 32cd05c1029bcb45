"""Reading each reply, and telling the owner when it has slipped."""

import json
import logging
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from ipse import affect
from ipse.agent.agent import Agent
from ipse.drift import excuses
from ipse.drift.anchor import Anchor, anchor
from ipse.drift.assessment import Assessment, Exchange, assess
from ipse.drift.feedback import read_feedback
from ipse.drift.probes import Verdict
from ipse.drift.reading import Reading, load_reading
from ipse.drift.state import State
from ipse.drift.user_feedback import hear
from ipse.memory import recall_notes
from ipse.persona import Persona
from ipse.speaker import Speaker
from ipse.store import drift, turns
from ipse.store.turns import Turn
from ipse.turn.seat import Seat

log = logging.getLogger("ipse.drift")

# A judge's verdict that takes longer than this many turns to arrive is only recorded.
_PATIENCE = 5

_DISTRESS = -0.6


def state_after(turn: Turn | None) -> State:
    return State(**turn.reading["state"]) if turn else State()


def state_in_force(agent: Agent, turn: Turn | None) -> State:
    """The state after a turn, unless the voice that it went by has since been discarded."""
    state = state_after(turn)
    if (
        state.voice_is_out
        and len(drift.voice_samples(agent.db, agent.id)) < state.anchor_replies // 2
    ):
        return State(turns=state.turns, model=state.model, excused=state.excused)
    return state


def reading_of(turn: Turn) -> Reading:
    return load_reading(turn.reading["reading"])


def current_anchor(agent: Agent, persona: Persona) -> Anchor:
    return _anchor(persona.reference_samples, drift.voice_samples(agent.db, agent.id))


def new_verdicts(seat: Seat, last: Turn | None) -> dict[int, Verdict]:
    """What the judge has said of recent turns since `last` was read, by the probe's id."""
    if not (last and seat.on_the_record and seat.agent.settings.judge):
        return {}
    probes = drift.probes_of(seat.db, [turn.id for turn in turns.path(seat.db, last, _PATIENCE)])
    seen = last.reading["last_probe"]
    return {p.id: Verdict(**p.verdict) for p in probes if p.verdict and p.id > seen}


def read(
    seat: Seat, persona: Persona, held_to: Anchor, parent: Turn | None, turn: Turn
) -> tuple[Assessment, dict[str, Any]]:
    """A turn's assessment, and the form of it that is stored with the turn."""
    settings = seat.agent.settings
    verdicts = new_verdicts(seat, parent)
    standing = recall_notes.standing(seat.agent, seat.namespace, persona)
    excused = {group for record in standing for group in read_feedback(record.text).excused}
    felt = affect.appraise_words(turn.user_text)
    # A catchphrase is no answer to grief, so its absence is no slip.
    if felt.emotion in ("sadness", "fear") and felt.valence <= _DISTRESS:
        excused.add(excuses.MANNER)
    exchange = Exchange(
        turn.user_text,
        turn.reply_text,
        turn.model,
        excused,
        [*verdicts.values()],
        bool(turn.tool_calls),
        hear(seat.agent, turn.user_text),
    )
    result = assess(
        persona,
        held_to,
        state_in_force(seat.agent, parent),
        exchange,
        alpha=settings.alpha,
        acts=not settings.observe_only,
    )
    last_probe = max(verdicts, default=parent.reading["last_probe"] if parent else 0)
    stored = {"reading": asdict(result.reading), "state": vars(result.state)}
    return result, stored | {"last_probe": last_probe}


def learn_voice(seat: Seat, turn: Turn, replaced: Turn | None, result: Assessment) -> None:
    if replaced:
        drift.drop_voice_sample(seat.db, replaced.id)
    if result.sample:
        drift.add_voice_sample(seat.db, seat.agent.id, turn.id, result.sample)


def note_new_model(seat: Seat, turn: Turn) -> None:
    """A new conversation needs no rebase, but the owner should still hear of another model."""
    last = turns.model_before(seat.db, seat.thread, turn.id)
    if turn.model and last not in (None, turn.model):
        message = f"Between two conversations, the model changed from {last} to {turn.model}."
        seat.agent.notices.tell("model switch", message, seat.thread.user)


def announce(seat: Seat, result: Assessment) -> None:
    notices = seat.agent.notices
    if result.switch and seat.on_the_record:
        message = f"In conversation {seat.thread.id}, {result.switch}."
        notices.tell("model switch", message, seat.thread.user)
    if result.conflict:
        first, second = result.conflict
        notices.tell_once(
            "oscillation", f'Replies swing between "{first}" and "{second}"; they may conflict.'
        )
    if result.reading.action != "none":
        alert(seat.agent, seat.thread.user, seat.thread.id, result.reading)


def alert(agent: Agent, user: str, conversation: str, reading: Reading) -> None:
    log.warning(
        "%s in conversation %s: %s", reading.action, conversation, "; ".join(reading.reasons)
    )
    if agent.settings.on_drift:
        try:
            agent.settings.on_drift(reading, Speaker.stored(user).user_id, conversation)
        except Exception as error:  # The caller's code must not cost the turn.
            log.debug("on_drift failed", exc_info=True)
            agent.notices.tell("failure", f"The on_drift callback raised {type(error).__name__}.")


@lru_cache(maxsize=32)
def _anchor(samples: tuple[str, ...], measured: tuple[str, ...]) -> Anchor:
    return anchor(samples, [json.loads(each) for each in measured])
