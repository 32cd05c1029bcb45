"""The job that asks the judge, off the reply's path and within the owner's budget of tokens."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial

from ipse.drift import probes
from ipse.drift.monitor import Monitor, reading_of, state_after
from ipse.drift.probes import Tier, Verdict
from ipse.drift.reading import Violation, strongest
from ipse.drift.state import VOICE
from ipse.errors import BudgetError, InputError, ModelError
from ipse.models.ask import Ask, Cost
from ipse.persona import Document
from ipse.store import drift, turns
from ipse.store.conversations import Thread
from ipse.store.drift import Probe
from ipse.store.turns import Turn
from ipse.text import hosts

JOB = "probe"


def is_due(turn: Turn) -> bool:
    reply = turn.reply_text
    return bool(reply.strip() and not hosts.is_silence(reply) and _tiers(turn))


def _tiers(turn: Turn) -> list[Tier]:
    return probes.due(state_after(turn).turns, reading_of(turn).unchecked)


@dataclass(frozen=True)
class Judge:
    monitor: Monitor
    document: Callable[[], Document]
    ask: Ask

    def probe(self, thread: Thread, turn: Turn) -> Callable[[], None] | None:
        """Ask each tier that is due, and return the step that stores the verdicts."""
        if turn.replaced:
            return None
        db, soul_id = self.monitor.db, self.monitor.soul_id
        done = [self._ask(thread, turn, tier) for tier in _tiers(turn)]
        self._alert(thread, turn, [Verdict(**p.verdict) for p in done if p.verdict])

        def store() -> None:
            for probe in done:
                drift.add_probe(db, soul_id, probe)
                if probe.verdict and Verdict(**probe.verdict).fixes(VOICE):
                    drift.drop_voice_sample(db, turn.id)

        return store

    def _ask(self, thread: Thread, turn: Turn, tier: Tier) -> Probe:
        path = turns.path(self.monitor.db, turn, probes.REACH[tier])
        talk = [(each.user_text, each.reply_text) for each in path]
        cost = Cost()
        ask = partial(self.ask, user=thread.speaker.key, cost=cost)
        try:
            if tier == "rules":
                verdict = probes.judge_rules(ask, reading_of(turn).unchecked, talk[-1])
            else:
                verdict = probes.judge_character(ask, tier, self.document().persona, talk)
        except (ModelError, InputError) as error:
            message = f"The judge failed, so its rules are unchecked. {error}"
            self.monitor.notices.tell_once("judge", message)
            outcome = "over budget" if isinstance(error, BudgetError) else "failed"
            return Probe(0, turn.id, tier, outcome, cost.tokens, None)
        return Probe(0, turn.id, tier, "judged", cost.tokens, asdict(verdict))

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
