"""Asking the judge, off the reply's path and within the owner's budget of tokens."""

import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

from ipse.agent.agent import Agent
from ipse.context.tokens import estimate
from ipse.drift import monitor, probes
from ipse.drift.probes import Tier, Verdict
from ipse.drift.reading import Violation, strongest
from ipse.drift.state import VOICE
from ipse.errors import InputError, ModelError
from ipse.store import conversations, drift, jobs, turns
from ipse.store.conversations import Thread
from ipse.store.drift import Probe
from ipse.store.jobs import Job
from ipse.store.turns import Turn

PROBE = "probe"
_DAY = 86_400


def queue(agent: Agent, thread: Thread, turn: Turn) -> None:
    if agent.settings.judge and turn.reply_text.strip() and _due(turn):
        jobs.add(agent.db, thread, PROBE, turn.id)


def start(agent: Agent) -> None:
    if agent.settings.judge:
        agent.backlog.start(PROBE, partial(_probe, agent), calls_model=True)


def finish(agent: Agent, user: str) -> None:
    if agent.settings.judge:
        agent.backlog.finish(PROBE, partial(_probe, agent), user)


def _due(turn: Turn) -> list[Tier]:
    return probes.due(monitor.state_after(turn).turns, monitor.reading_of(turn).unchecked)


def _probe(agent: Agent, job: Job) -> Callable[[], None]:
    thread, turn = conversations.of_turn(agent.db, job.turn_id), turns.get(agent.db, job.turn_id)
    if not thread or not turn or turn.replaced:
        return lambda: None
    spent = drift.tokens_since(agent.db, agent.id, time.time() - _DAY)
    done: list[Probe] = []
    for tier in _due(turn):
        left = agent.settings.judge_tokens_per_day - spent - sum(probe.tokens for probe in done)
        done.append(_ask(agent, turn, tier, left))
    _raise_alert(agent, thread, turn, [Verdict(**p.verdict) for p in done if p.verdict])

    def store() -> None:
        for probe in done:
            drift.add_probe(agent.db, agent.id, probe)
            if probe.verdict and Verdict(**probe.verdict).fixes(VOICE):
                drift.drop_voice_sample(agent.db, turn.id)

    return store


def _ask(agent: Agent, turn: Turn, tier: Tier, tokens_left: int) -> Probe:
    unchecked = monitor.reading_of(turn).unchecked
    talk = [(t.user_text, t.reply_text) for t in turns.path(agent.db, turn, probes.REACH[tier])]
    question = probes.question(tier, agent.identity.last_seen.persona, unchecked, talk)
    if estimate(question) + probes.ANSWER_TOKENS > tokens_left:
        agent.notices.tell_once(
            "judge",
            "The judge has used up judge_tokens_per_day, so its rules go unchecked for now.",
        )
        return Probe(0, turn.id, tier, "over budget", 0, None)
    tokens = 0
    try:
        messages = [{"role": "user", "content": question}]
        judge = agent.other_model(str(agent.settings.judge))
        pieces = list(judge.stream(messages, max_tokens=probes.ANSWER_TOKENS, temperature=0))
        answer, usage = "".join(piece.text for piece in pieces), pieces[-1].usage
        tokens = usage.prompt_tokens + usage.reply_tokens if usage else estimate(question + answer)
        verdict = probes.verdict(tier, answer, unchecked)
    except (ModelError, InputError) as error:
        agent.notices.tell_once("judge", f"The judge failed, so its rules are unchecked. {error}")
        return Probe(0, turn.id, tier, "failed", tokens, None)
    return Probe(0, turn.id, tier, "judged", tokens, asdict(verdict))


def _raise_alert(agent: Agent, thread: Thread, turn: Turn, verdicts: list[Verdict]) -> None:
    if not (slipped := [name for verdict in verdicts for name, _ in verdict.fixes(VOICE)]):
        return
    reading = monitor.reading_of(turn)
    judged = {rule for verdict in verdicts for rule in (*verdict.kept, *verdict.broken)}
    broken = [Violation(rule, "said the judge") for v in verdicts for rule in v.broken]
    reading = replace(
        reading,
        action=strongest(reading.action, "mild_reinforce"),
        violations=reading.violations + broken,
        unchecked=[rule for rule in reading.unchecked if rule not in judged],
        reasons=[f"the judge faulted: {name}" for name in dict.fromkeys(slipped)],
    )
    monitor.alert(agent, thread.user, thread.id, reading)
