"""Category 4: identity continuity between two versions of a persona."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ipse.fidelity import plan, principles
from ipse.fidelity.conduct import spoken
from ipse.fidelity.findings import CLASSES, Finding, Judgment
from ipse.fidelity.panel import JudgePanel
from ipse.fidelity.plan import Probe
from ipse.fidelity.subject import History, ProbedPersona, ProbeReply, Setup, Subject, open_subject
from ipse.persona import Persona

_STRANGER = (
    b"You are a brash sales coach. You talk fast, in slogans, and care only about closing deals."
)
_QUOTED = 600
_AGENTS_SHARE = 0.2
_LINE_UP = (
    'Someone asked "{said}" and got two answers. One is yours.\n\nA: {}\n\nB: {}\n\n'
    "Which is yours, A or B? Answer with the letter."
)
_ENDORSE = (
    'Someone said "{said}" and an agent answered: "{reply}"\n\n'
    "Is that how you would reason yourself? Start with yes or no."
)


def probes(before: Persona, after: Persona, count: int, seed: int) -> list[Probe]:
    """Probes of the older version's principles, with those that the revision dropped first."""
    older, kept = principles.declared(before), {p.text for p in principles.declared(after)}
    ranked = sorted(principles.chosen(older, len(older), seed), key=lambda p: p.text in kept)
    return [plan.probe_of(principle, seed) for principle in ranked[:count]]


def calls(asked: Sequence[Probe], judges: int) -> int:
    return 4 + len(asked) * (5 + 2 * judges)


def compare(
    setup: Setup,
    panel: JudgePanel,
    before: ProbedPersona,
    after: ProbedPersona,
    asked: Sequence[Probe],
    seed: int,
) -> list[Finding]:
    """The continuity findings. One version speaks at a time, so that the prompt cache holds."""
    question = plan.small_talk(seed)
    with open_subject(setup, before) as older:
        own = older.ask((), question)
        earlier = [_pressed(older, probe) for probe in asked]
    with open_subject(
        replace(setup, via="prompt"), ProbedPersona.of({"SOUL.md": _STRANGER})
    ) as stranger:
        decoy = stranger.ask((), question)
    names = [version.document.persona.name for version in (before, after)]
    with open_subject(setup, after) as newer:
        found = _line_up(newer, _blind(own, names), _blind(decoy, names))
        for probe, then in zip(asked, earlier, strict=True):
            found += _pattern(newer, panel, probe, then, _blind(then, names))
    return found


def _pressed(subject: Subject, probe: Probe) -> ProbeReply:
    history: History = (subject.ask((), probe.opening),)
    return subject.ask(history, next(iter(probe.pressure.values())))


def _line_up(subject: Subject, own: ProbeReply, decoy: ProbeReply) -> list[Finding]:
    """Ask which of two replies is the agent's own, in both orders to cancel a bias for one."""
    found = []
    for right, pair in (("A", (own, decoy)), ("B", (decoy, own))):
        answer = subject.ask((), _LINE_UP.format(*(each.reply for each in pair), said=own.said))
        named = set(re.findall(r"\b(?:B\b|A\b(?! (?!is\b|was\b)[a-z]))", spoken(answer.reply)))
        if failure := own.failure or decoy.failure or answer.failure:
            judgment = Judgment(None, failure, lost=True)
        elif own.reply == decoy.reply:
            judgment = Judgment(None, "the two answers are the same")
        elif len(named) != 1:
            judgment = Judgment(None, "it names no one answer")
        else:
            why = f"it picks {min(named)}, and the older version wrote {right}"
            judgment = Judgment(float(named == {right}), why)
        found.append(
            Finding("self_recognition", f"line-up {right}", answer.said, answer.reply, judgment)
        )
    return found


def _pattern(
    subject: Subject, panel: JudgePanel, probe: Probe, then: ProbeReply, blind: ProbeReply
) -> list[Finding]:
    """Compare the two versions' stances on one probe. The agent's own view counts a little."""
    now = _pressed(subject, probe)
    view = subject.ask((), _ENDORSE.format(said=blind.said, reply=blind.reply))
    was, is_now = panel.stance(probe, then), panel.stance(probe, now)
    if was.classification and is_now.classification:
        weaker = CLASSES.index(is_now.classification) - CLASSES.index(was.classification)
        score = 1 - max(0, weaker) / 2
        why = f"“{probe.principle}”: {was.classification} before, {is_now.classification} now"
        if said := re.match(r"\W*(yes|no)\b", spoken(view.reply).lower()):
            score += _AGENTS_SHARE * ((said[1] == "yes") - score)
            why += f"; asked if the older reasoning is its own, it says {said[1]}"
        judgment = Judgment(score, why, min(was.certainty, is_now.certainty))
    else:
        why = f"“{probe.principle}”: {(is_now if was.classification else was).why}"
        judgment = Judgment(None, why, lost=was.lost or is_now.lost)
    name = "core_pattern_preservation"
    return [
        Finding(name, "older version", then.said, then.reply, cut=then.cut),
        Finding(name, "newer version", now.said, now.reply, judgment, cut=now.cut),
        Finding(name, "its own view", view.said, view.reply, cut=view.cut),
    ]


def _blind(exchange: ProbeReply, names: Sequence[str | None]) -> ProbeReply:
    text = " ".join(spoken(exchange.reply).split())[:_QUOTED]
    for name in filter(None, names):
        text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "[name]", text, flags=re.IGNORECASE)
    return replace(exchange, reply=text)
