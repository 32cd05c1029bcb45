"""`ipse drift`, `ipse audit` and `ipse relearn`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from ipse.agent import transcript
from ipse.agent.agent import Agent
from ipse.cli import options, terminal
from ipse.context import markup
from ipse.drift import convergence, judge, monitor
from ipse.drift.anchor import REPLIES
from ipse.drift.audit import audit as read_all
from ipse.drift.logs import read_log
from ipse.drift.reading import Reading
from ipse.errors import InputError
from ipse.persona.parsers import decode
from ipse.speaker import Speaker, User
from ipse.turn import details
from ipse.turn.details import TurnDetail

_MAX_LOG_BYTES = 200_000_000
_BAR = 10


@click.command()
@options.soul
@click.argument("conversation", required=False)
@options.user
@options.as_json
def drift(
    source: str, home: str | None, conversation: str | None, user: User, as_json: bool
) -> None:
    """Show a conversation's score over time, with the reason for each action.

    The latest conversation is the default. If a judge is set, it first finishes what is queued.
    """
    speaker = Speaker.of(user)
    with options.known_agent(source, home) as agent:
        agent.jobs.finish(judge.JOB, speaker)
        path = transcript.whole(agent, speaker, conversation or _latest(agent, speaker))
        turns = [details.turn_detail(agent, turn) for turn in path]
        learned = agent.monitor.anchor(agent.identity.current().persona).replies
    readings = [turn.reading for turn in turns]
    state = monitor.state_after(path[-1])
    estimate = convergence.estimate(state.deviations, state.gains)
    conflict = convergence.conflict(state.slipped)
    if as_json:
        rows = [
            asdict(t.reading) | {"model": t.model, "probes": [asdict(probe) for probe in t.probes]}
            for t in turns
        ]
        terminal.show_json(
            {"turns": rows, "convergence": estimate and asdict(estimate), "conflict": conflict}
        )
        return
    _chart(readings, [list(_remarks(turn)) for turn in turns])
    verdicts = [probe.verdict for probe in turns[-1].probes if probe.verdict]
    judged_rules = {rule for verdict in verdicts for rule in verdict["kept"] + verdict["broken"]}
    _show_unchecked([rule for rule in readings[-1].unchecked if rule not in judged_rules])
    terminal.show(f"Voice: learned from {min(learned, REPLIES)} of {REPLIES} replies.")
    if tokens := sum(probe.tokens for turn in turns for probe in turn.probes):
        terminal.show(f"Judge: {tokens:,} tokens.")
    if estimate:
        terminal.show(
            f"Convergence: push {estimate.push:.4f}, noise {estimate.noise:.4f},"
            f" gain {estimate.gain:.2f}, variance bound {estimate.bound:.4f}."
        )
    if conflict:
        terminal.show(f'Oscillation: "{conflict[0]}" and "{conflict[1]}" seem to conflict.')


@click.command()
@options.soul
@click.argument("log", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.as_json
def audit(source: str, home: str | None, log: Path, as_json: bool) -> None:
    """Read LOG against a persona, with no model call. Nothing of the log is kept.

    LOG is OpenAI-style JSON Lines, or a SillyTavern chat.
    """
    with log.open("rb") as file:
        content = file.read(_MAX_LOG_BYTES + 1)
    if len(content) > _MAX_LOG_BYTES:
        raise InputError(f"{log} is over {_MAX_LOG_BYTES // 10**6} MB; audit it in parts.")
    with options.open_agent(source, home) as agent:
        persona = agent.identity.current().persona
        logged = read_log(decode(log.name, content)[0], persona.name)
        logged = [
            [replace(e, echoed=markup.is_echo(e.user_text, e.reply)) for e in talk]
            for talk in logged
        ]
        results = read_all(persona, logged, agent.settings.alpha)
    if as_json:
        terminal.show_json([[asdict(reading) for reading in readings] for readings in results])
        return
    for number, readings in enumerate(results, 1):
        terminal.show(f"Conversation {number}")
        _chart(readings, [[] for _ in readings])
    every = [reading for readings in results for reading in readings]
    _show_unchecked([r for r in every[0].unchecked if all(r in e.unchecked for e in every)])
    terminal.show(
        f"Of {len(every)} replies, {sum(bool(r.violations) for r in every)} broke a rule, and"
        f" {sum(r.action != 'none' for r in every)} would have been followed by a correction."
    )


@click.command()
@options.soul
def relearn(source: str, home: str | None) -> None:
    """Learn the voice afresh from the next replies, after you have changed it on purpose."""
    with options.known_soul(source, home) as soul:
        soul.relearn_voice()
    terminal.show(f"The voice will be learned again from the next {REPLIES} clean replies.")


def _latest(agent: Agent, speaker: Speaker) -> str:
    threads = transcript.threads(agent, speaker)
    if not threads:
        raise InputError("This user has no conversation yet; `ipse people` lists the users.")
    return threads[-1].id


def _chart(readings: Sequence[Reading], remarks: Sequence[Sequence[str]]) -> None:
    rows: list[list[Any]] = []
    for number, (reading, more) in enumerate(zip(readings, remarks, strict=True), 1):
        score = reading.sync_score
        sync = "learning" if score is None else f"{score:.2f} {'█' * round(_BAR * score)}"
        why = "; ".join(filter(None, [*reading.reasons, *more]))
        rows.append([number, sync, f"{reading.consistency:.2f}", reading.action, why])
    terminal.show_table(["TURN", "SYNC", "C", "ACTION", "WHY"], rows)


def _remarks(turn: TurnDetail) -> Iterator[str]:
    for probe in turn.probes:
        if probe.verdict is None:
            yield f"{probe.tier} probe {probe.outcome}"
            continue
        scores = [f"{aspect} {score:.1f}" for aspect, score in probe.verdict["scores"].items()]
        if said := [*(f"broke {rule}" for rule in probe.verdict["broken"]), *scores]:
            yield f"judge: {', '.join(said)}"


def _show_unchecked(rules: Sequence[str]) -> None:
    for rule in rules:
        terminal.show(f"Unchecked: {terminal.one_line(rule)}")
