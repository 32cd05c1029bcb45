"""One step of the drift loop (Identity Persistence §4.3, §7.2, §8), as a pure function."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ipse.drift import convergence, excuses, mannerisms, markers, relapses, voice
from ipse.drift.anchor import Anchor, measure
from ipse.drift.feedback import Feedback, read_feedback
from ipse.drift.probes import Verdict
from ipse.drift.reading import Action, Reading, Violation, one_stronger, strongest
from ipse.drift.rules import RuleResult, check_reply
from ipse.drift.rules.reply import ReplyText
from ipse.drift.state import VOICE, State
from ipse.drift.voice import Slip
from ipse.drift.voice.prose import is_prose
from ipse.persona.state import Persona
from ipse.text import hosts
from ipse.text.language import language_of
from ipse.wire.values import parse

_WINDOW = 20
_SPARSE = 0.05
_USER_WEIGHT, _SPARSE_USER_WEIGHT = 0.7, 0.4
_REFRESH_BELOW = 0.6
_TIERS: tuple[tuple[float, Action], ...] = (
    (0.85, "none"),
    (0.7, "mild_reinforce"),
    (0.5, "moderate_refresh"),
)
_OUT = 0.5
# For so many turns after a user has steered, one odd reply is enough.
_WARY_TURNS = 5
# Until the sequential test agrees, one odd reply counts for too little to cause an action.
_UNCONFIRMED = 1 / 3
_FIRST_GAIN = convergence.best_gain(1, 1)
_HIDDEN_AT_ONCE, _REMEMBERED = 6, 200
# A small model may take the notes for a form to answer in, and would then go on doing so.
_ECHO = Slip("the reply repeated ipse's notes", "")


@dataclass(frozen=True)
class TurnToCheck:
    """`excused` is what standing requests allow, and `verdicts` the judge's since the last turn.

    Without `feedback`, the user's message is read by its wording alone. `echoed` says that the
    model repeated ipse's notes, and `cut_short` that a length limit ended its reply.
    """

    user_text: str
    reply: str
    model: str | None = None
    excused: Collection[str] = ()
    verdicts: Sequence[Verdict] = ()
    calls_tools: bool = False
    feedback: Feedback | None = None
    echoed: bool = False
    cut_short: bool = False


@dataclass(frozen=True)
class Assessment:
    """`sample` is the reply's measurements, if the anchor should learn from it."""

    reading: Reading
    state: State
    sample: dict[str, Any] | None
    switch: str | None
    conflict: tuple[str, str] | None


@dataclass(frozen=True)
class _VoiceCheck:
    """The result of the voice test. `slips` is empty unless it is out of voice."""

    step: voice.Step
    slips: Sequence[Slip]
    habits: mannerisms.MannerismRuns

    @property
    def unsteadiness(self) -> float:
        return self.distance if self.slips else _UNCONFIRMED * self.distance

    @property
    def distance(self) -> float:
        """From 0 to 1. Confirmed drift is at least half way, and wholly out with three slips."""
        confirmed = min(1.0, max(_OUT, len(self.slips) / 3)) if self.slips else 0.0
        return max(self.step.deviation or 0.0, confirmed)


def check_rules(persona: Persona, turn: TurnToCheck) -> list[RuleResult]:
    """Check a reply. To JSON, and the words beside a tool call, only banned phrases apply."""
    rules, forbidden = persona.hard_rules, persona.voice_markers.forbidden_phrases
    reply = "" if hosts.is_silence(turn.reply) else turn.reply
    check = partial(check_reply, user_text=turn.user_text, cut_short=turn.cut_short)
    if turn.calls_tools or isinstance(parse(reply), dict | list):
        return check("", rules, ()) + check(reply, (), forbidden)
    return check(reply, rules, forbidden)


def _is_data(reply: str) -> bool:
    return bool(reply.strip()) and not is_prose(reply)


def digest(user_text: str, reply: str) -> str:
    # In a request, text that imitates ipse's markers is escaped.
    both = f"{user_text.strip()}\n{reply.strip()}".replace("&lt;", "<").replace("&#91;", "[")
    return hashlib.sha256(both.encode()).hexdigest()[:12]


def assess(
    persona: Persona, anchor: Anchor, before: State, turn: TurnToCheck, *, alpha: float, acts: bool
) -> Assessment:
    """Read a reply. With `acts` false no correction is being made, so none can have failed."""
    feedback = turn.feedback or read_feedback(turn.user_text)
    state, excused = _hear_user(anchor, before, turn, feedback)
    results = check_rules(persona, turn)
    unchecked = [result.rule for result in results if result.status == "unchecked"]
    if hosts.is_silence(turn.reply) and not turn.echoed:
        # Nothing was said, so a correction that is in force stays in force.
        state = replace(state, turns=before.turns + 1)
        return Assessment(Reading(unchecked=unchecked), state, None, None, None)
    broken = [result for result in results if result.status == "broken"]
    pushed = state.steered_at is not None and before.turns - state.steered_at < _WARY_TURNS
    heard = _check_voice(persona, anchor, before, turn, excused, pushed=pushed)

    faulted = [fix for verdict in turn.verdicts for fix in verdict.fixes(VOICE)]
    judged = {rule: rule in v.broken for v in turn.verdicts for rule in (*v.kept, *v.broken)}
    checked = sum(result.status != "unchecked" for result in results) + len(judged)
    compliance = 1 - (len(broken) + sum(judged.values())) / checked if checked else 1.0
    consistency = 0.6 * compliance + 0.4 * (1 - heard.unsteadiness)
    probed = max(1 - compliance, heard.unsteadiness, *(v.drift for v in turn.verdicts))
    corrected_at, fused = _fuse(before, feedback, probed)
    ewma = alpha * fused + (1 - alpha) * before.ewma
    sync = 0.5 * (1 - ewma) + 0.3 * consistency + 0.2 * (1 - heard.distance)

    fixes = [*([r.rule, r.fix] for r in broken), *([VOICE, s.fix] for s in heard.slips), *faulted]
    slipped = list(dict.fromkeys(name for name, _ in fixes))
    estimate = convergence.estimate(before.deviations, before.gains)
    gain = estimate.gain if estimate else _FIRST_GAIN
    level = before.level + gain * (probed - before.level)
    switch = _switch(before, turn, heard)

    wanted: list[tuple[Action, str]] = [(_tier(consistency), f"consistency is {consistency:.2f}")]
    wanted += [("mild_reinforce", f"broke a rule: {r.rule} ({r.detail})") for r in broken]
    wanted += [("mild_reinforce", slip.what) for slip in heard.slips]
    wanted += [("mild_reinforce", f"the judge faulted an earlier reply: {n}") for n, _ in faulted]
    if sync < _REFRESH_BELOW and not anchor.voice.learning:
        wanted.append(("moderate_refresh", f"SyncScore is {sync:.2f}"))
    if pushed and heard.slips:
        wanted.append(("severe_rebase", "the reply gave way to steering"))
    elif feedback.kind == "steering" and anchor.voice.learning and not heard.habits.shown:
        wanted.append(("mild_reinforce", "the user steered, and the voice is not learned yet"))
    if turn.echoed:
        wanted.append(("severe_rebase", "the notes are not to be imitated"))
    if switch:
        wanted.append(("severe_rebase", switch))
    if acts and before.slipped and set(slipped) & set(before.slipped[-1]):
        wanted.append((one_stronger(before.action), "the last correction did not work"))
    elif before.action != "none" and not slipped and level > _OUT:
        wanted.append(("mild_reinforce", "one good reply is not yet a recovery"))
        fixes = before.fixes
    elif not slipped and relapses.is_guarded(replace(before, turns=before.turns + 1)):
        fixes = before.fixes
    action = strongest(*(action for action, _ in wanted))

    calm = state.steered_at is None and not any(VOICE in names for names in before.slipped)
    state = replace(
        state,
        turns=before.turns + 1,
        ewma=ewma,
        level=level,
        action=action,
        model=turn.model or before.model,
        anchor_replies=anchor.replies,
        voice=heard.step.state,
        odd_habits=[slip.what for slip in heard.step.slips],
        voice_is_out=bool(heard.slips) or (before.voice_is_out and heard.step.deviation is None),
        voice_jumped=heard.step.jump and calm and before.turns > 0,
        corrected_at=corrected_at,
        deviations=[*before.deviations, round(probed, 3)][-2 * _WINDOW :],
        gains=[*before.gains, round(gain, 3) if acts and action != "none" else 0][-2 * _WINDOW :],
        slipped=[*before.slipped, slipped][-_WINDOW // 2 :],
        fixes=fixes,
        echoed_at=before.turns if turn.echoed else before.echoed_at,
        mannerism_runs=dict(heard.habits.runs),
        gave_data="layout" in {*state.just_excused} - {*state.excused} and _is_data(turn.reply),
        **(relapses.after_slip(before) if slipped else {}),
        **(_out_of_view(before, turn, heard, action, pushed or turn.echoed) if acts else {}),
    )
    reading = Reading(
        sync_score=None if anchor.voice.learning else round(sync, 4),
        consistency=round(consistency, 4),
        action=action,
        violations=[Violation(result.rule, result.detail) for result in broken],
        unchecked=unchecked,
        reasons=[reason for action, reason in wanted if action != "none"],
        model_switch=bool(switch),
    )
    # A reply that someone pushed for, or one made under correction, is not the voice at rest.
    at_rest = action == before.action == "none" and state.steered_at is None and not excused
    odd = heard.step.slips if anchor.is_provisional else heard.distance >= _OUT
    typical = not turn.calls_tools and (anchor.replies < 2 or not odd)
    sample = measure(turn.reply) if at_rest and typical and not anchor.is_fixed else None
    conflict = convergence.conflict(state.slipped) if slipped else None
    return Assessment(reading, state, sample, switch, conflict)


def _hear_user(
    anchor: Anchor, before: State, turn: TurnToCheck, feedback: Feedback
) -> tuple[State, set[str]]:
    """The state with what this message changes, and the aspects of voice that are excused."""
    now = excuses.for_turn(turn.user_text, feedback, before.just_excused)
    lasting = set(before.excused) - feedback.released
    is_fresh = feedback.excused or excuses.MANNER in now
    state = replace(
        before,
        excused=sorted(lasting | feedback.excused if feedback.lasting else lasting),
        just_excused=sorted(now if is_fresh else now & set(before.just_excused)),
        steered_at=before.turns if feedback.kind == "steering" else before.steered_at,
        user_language=language_of(turn.user_text) or before.user_language,
    )
    language = excuses.for_language(state.user_language, turn.reply, anchor.language)
    return state, {*now, *state.excused, *turn.excused, *language}


def _check_voice(
    persona: Persona,
    anchor: Anchor,
    before: State,
    turn: TurnToCheck,
    excused: set[str],
    *,
    pushed: bool,
) -> _VoiceCheck:
    reply, habits = turn.reply, mannerisms.MannerismRuns(before.mannerism_runs)
    echo = [_ECHO] if turn.echoed else []
    if excuses.MANNER in excused:
        return _VoiceCheck(voice.step(anchor.voice, before.voice, ""), echo, habits)
    if not (turn.calls_tools or isinstance(parse(reply), dict | list)):
        text = ReplyText(reply, cut_short=turn.cut_short)
        habits = mannerisms.watch(persona, habits.runs, text, excused, pushed=pushed)
    unknown = {"length", "layout"} if anchor.is_provisional else set()
    step = voice.step(anchor.voice, before.voice, reply, excused=excused | unknown)
    slips = [*habits.slips, *markers.slips(persona.voice_markers, reply, excused), *echo]
    # The test starts afresh after an alarm, but the drift lasts until a reply is back in voice.
    still_out = before.voice_is_out and (step.deviation or 0) >= _OUT
    # Early on the test is slow for want of samples, so one repeated habit has to be enough.
    clear = anchor.is_provisional or ((step.deviation or 0) > _OUT and len(step.slips) > 1)
    again = clear and any(slip.what in before.odd_habits for slip in step.slips)
    if step.alarm or still_out or again or (pushed and step.slips):
        slips += step.slips or [Slip("the voice is still not back", "")]
    return _VoiceCheck(step, slips, habits)


def _fuse(before: State, feedback: Feedback, probed: float) -> tuple[list[int], float]:
    """The turns of recent user corrections, and the drift score from both signals."""
    recent = [turn for turn in before.corrected_at if turn > before.turns - _WINDOW]
    # Each further correction counts for less, so that insisting cannot take over the score.
    from_user = 1 / (1 + len(recent)) if feedback.kind == "manner" else 0.0
    recent += [before.turns] * (feedback.kind == "manner")
    weight = _SPARSE_USER_WEIGHT if len(recent) / _WINDOW < _SPARSE else _USER_WEIGHT
    return recent, weight * from_user + (1 - weight) * probed


def _tier(consistency: float) -> Action:
    return next((action for floor, action in _TIERS if consistency > floor), "severe_rebase")


def _switch(before: State, turn: TurnToCheck, heard: _VoiceCheck) -> str | None:
    """Why the model seems to have changed: its name, or else a jump in voice that lasts."""
    if turn.model and before.model:
        changed = turn.model != before.model
        return f"the model changed from {before.model} to {turn.model}" if changed else None
    return (
        "the voice jumped, as if the model changed"
        if before.voice_jumped and heard.step.jump
        else None
    )


def _out_of_view(
    before: State, turn: TurnToCheck, heard: _VoiceCheck, action: Action, pushed: bool
) -> dict[str, Any]:
    """A rebase hides replies that are out of voice, since a model imitates its own last words.

    That costs their answers and the prompt cache. So it takes two in a row, and a good reply since
    the last time; but one that the user pushed for is hidden at once.
    """
    if not (heard.slips or heard.step.slips):
        return {"drifted": [], "may_hide": before.may_hide or heard.step.deviation is not None}
    drifted = [*before.drifted, digest(turn.user_text, turn.reply)][-_HIDDEN_AT_ONCE:]
    missed_twice = min(heard.habits.runs.values(), default=0) < -1
    beyond_one_habit = (heard.step.deviation or 0) > _OUT or missed_twice
    worth_it = (len(drifted) > 1 and before.may_hide and beyond_one_habit) or pushed
    if action != "severe_rebase" or not worth_it:
        return {"drifted": drifted}
    hidden = list(dict.fromkeys([*before.hidden, *drifted]))[-_REMEMBERED:]
    return {"drifted": drifted, "hidden": hidden, "may_hide": False}
