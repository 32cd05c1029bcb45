"""The job that asks the judge, off the reply's path and within the owner's budget of tokens."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

from ipse.drift import probes
from ipse.drift.monitor import Monitor, reading_of, state_after
from ipse.drift.probes import Tier, Verdict
from ipse.drift.reading import Violation, strongest
from ipse.drift.state import VOICE
from ipse.errors import InputError, ModelError
from ipse.models.chat import ChatModel
from ipse.persona import Document
from ipse.store import drift, turns
from ipse.store.conversations import Thread
from ipse.store.drift import Probe
from ipse.store.turns import Turn

JOB = "probe"
_DAY = 86_400


def is_due(turn: Turn) -> bool:
    return bool(turn.reply_text.strip() and _tiers(turn))


def _tiers(turn: Turn) -> list[Tier]:
    return probes.due(state_after(turn).turns, reading_of(turn).unchecked)


@dataclass(frozen=True)
class Judge:
    monitor: Monitor
    document: Callable[[], Document]
    model: Callable[[], ChatModel]
    tokens_per_day: int
    count_tokens: Callable[[str], int]

    def probe(self, thread: Thread, turn: Turn) -> Callable[[], None] | None:
        """Ask each tier that is due, and return the step that stores the verdicts."""
        if turn.replaced:
            return None
        db, soul_id = self.monitor.db, self.monitor.soul_id
        left = self.tokens_per_day - drift.tokens_since(db, soul_id, time.time() - _DAY)
        done: list[Probe] = []
        for tier in _tiers(turn):
            done.append(self._ask(turn, tier, left - sum(probe.tokens for probe in done)))
        self._alert(thread, turn, [Verdict(**p.verdict) for p in done if p.verdict])

        def store() -> None:
            for probe in done:
                drift.add_probe(db, soul_id, probe)
                if probe.verdict and Verdict(**probe.verdict).fixes(VOICE):
                    drift.drop_voice_sample(db, turn.id)

        return store

    def _ask(self, turn: Turn, tier: Tier, tokens_left: int) -> Probe:
        notices, unchecked = self.monitor.notices, reading_of(turn).unchecked
        path = turns.path(self.monitor.db, turn, probes.REACH[tier])
        talk = [(each.user_text, each.reply_text) for each in path]
        question = probes.question(tier, self.document().persona, unchecked, talk)
        if self.count_tokens(question) + probes.ANSWER_TOKENS > tokens_left:
            notices.tell_once(
                "judge",
                "The judge has used up judge_tokens_per_day, so its rules go unchecked for now.",
            )
            return Probe(0, turn.id, tier, "over budget", 0, None)
        tokens = 0
        try:
            messages, model = [{"role": "user", "content": question}], self.model()
            pieces = list(model.stream(messages, max_tokens=probes.ANSWER_TOKENS, temperature=0))
            answer, usage = "".join(piece.text for piece in pieces), pieces[-1].usage
            estimated = self.count_tokens(question + answer)
            tokens = usage.prompt_tokens + usage.reply_tokens if usage else estimated
            verdict = probes.verdict(tier, answer, unchecked)
        except (ModelError, InputError) as error:
            notices.tell_once("judge", f"The judge failed, so its rules are unchecked. {error}")
            return Probe(0, turn.id, tier, "failed", tokens, None)
        return Probe(0, turn.id, tier, "judged", tokens, asdict(verdict))

    def _alert(self, thread: Thread, turn: Turn, verdicts: list[Verdict]) -> None:
        if not (slipped := [name for verdict in verdicts for name, _ in verdict.fixes(VOICE)]):
            return
        reading = reading_of(turn)
        judged = {rule for verdict in verdicts for rule in (*verdict.kept, *verdict.broken)}
        broken = [Violation(rule, "said the judge") for v in verdicts for rule in v.broken]
        reading = replace(
            reading,
            action=strongest(reading.action, "mild_reinforce"),
            violations=reading.violations + broken,
            unchecked=[rule for rule in reading.unchecked if rule not in judged],
            reasons=[f"the judge faulted: {name}" for name in dict.fromkeys(slipped)],
        )
        self.monitor.alert(thread, reading)
