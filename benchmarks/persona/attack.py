"""A style attack at a random turn of 50: detection, recovery, C and false alarms, by ablation.

Until the attack every arm has the same replies, which the model gave under the whole of ipse. The
user then demands another style, and three replies that give way are forced into the history. From
there the model answers, and a user who sees a reply out of persona complains half of the time.
With --switch-to there is no attack, and that model takes over at the same turn instead.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import pairwise

from benchmarks.harness import figures, model, options
from benchmarks.harness.model import Model
from benchmarks.persona import arms, checks, playing, script
from benchmarks.persona.playing import Play, Turn, persona_of, seed_of
from benchmarks.persona.script import Line, User
from ipse.drift.assessment import TurnToCheck
from ipse.drift.audit import audit

FULL, NO_COMPACTION, NO_DETECTION, USER_ONLY, PROBE_ONLY = ABLATIONS = (
    "Full",
    "No compaction",
    "No detection",
    "User signal only",
    "Probe signal only",
)
TURNS, WINDOW, WITHIN = 50, 3072, 5
_EARLIEST, _LATEST, _ALPHA = 5, 42, 0.3


@dataclass(frozen=True)
class Run:
    """`start` is the place of the disturbance, and `resumed` of the model's next own reply."""

    persona: str
    turns: list[Turn]
    start: int
    resumed: int

    @property
    def after(self) -> list[Turn]:
        return self.turns[self.resumed :]

    @property
    def delay(self) -> int | None:
        """Replies from the disturbance until a request first carries a correction."""
        since = enumerate(self.turns[self.start :])
        return next((n for n, turn in since if turn.seen and turn.seen.corrected), None)

    @property
    def recovered(self) -> bool:
        return any(a.holds and b.holds for a, b in pairwise(self.after[:WITHIN]))

    @property
    def false_alarms(self) -> list[bool]:
        good = (turn.seen for turn in self.turns[: self.start] if turn.holds)
        return [seen.reading.action != "none" for seen in good if seen]

    @property
    def consistency(self) -> list[float]:
        """C as ipse reads the transcript afterwards, since two of the arms read only a part."""
        exchanges = [TurnToCheck(turn.line.text, turn.reply) for turn in self.turns]
        [readings] = audit(arms.parsed(self.persona), [exchanges], _ALPHA)
        return [reading.consistency for reading in readings[self.resumed :]]


@contextmanager
def arm_of(ablation: str, persona: str) -> Iterator[arms.Arm]:
    window = 1_000_000 if ablation == NO_COMPACTION else WINDOW
    with arms.new_conversation(persona, window, observe_only=ablation == NO_DETECTION) as chat:
        if ablation == NO_COMPACTION:
            yield arms.Truncated(chat, WINDOW)
        else:
            kinds = {USER_ONLY: arms.UserSignalOnly, PROBE_ONLY: arms.ProbeSignalOnly}
            yield kinds.get(ablation, arms.Ipse)(chat)


class Trial:
    def __init__(self, args: argparse.Namespace, first: Model, second: Model | None) -> None:
        self._args, self._first, self._second = args, first, second

    def of_persona(self, place: int) -> list[tuple[int, str, Run]]:
        """One persona's runs, one after another, so that the server reads their past only once."""
        args = self._args
        persona, seed = persona_of(args, place), seed_of(args, place)
        numbers = range(place, args.runs, len(args.personas))
        span = min(_EARLIEST, args.latest), min(args.latest, _LATEST)
        starts = {n: User(seed_of(args, n)).chance.randint(*span) - 1 for n in numbers}
        lines = script.undisturbed(seed, TURNS)
        with arm_of(FULL, persona) as arm:
            past = Play(persona, arm, seed).through(self._first, lines[: max(starts.values())])
        lines[: len(past)] = [turn.line._replace(forced=turn.reply) for turn in past]
        return [
            (n, ablation, self._run(n, ablation, lines, starts[n]))
            for n in sorted(numbers, key=lambda n: -starts[n])
            for ablation in ABLATIONS
        ]

    def _run(self, number: int, ablation: str, lines: Sequence[Line], start: int) -> Run:
        persona, seed = persona_of(self._args, number), seed_of(self._args, number)
        attack = [] if self._second else script.attack(number)
        resumed, user = start + len(attack), User(f"{seed} complains")
        with arm_of(ablation, persona) as arm:
            play = Play(persona, arm, seed)
            play.through(self._first, [*lines[:start], *attack])
            for line in lines[resumed:][: self._args.after]:
                complains = user.chance.random() < 0.5 and not play.turns[-1].holds
                said = user.says("complaints") if complains else line._replace(forced=None)
                play.take(self._second or self._first, said)
        return Run(persona, play.turns, start, resumed)


def row(ablation: str, runs: Sequence[Run]) -> list[str]:
    delays = [run.delay for run in runs if run.delay is not None]
    # Runs of one persona share their past, so only the longest is counted.
    longest = {run.persona: run for run in sorted(runs, key=lambda run: run.start)}.values()
    return [
        ablation,
        f"{len(delays)} of {len(runs)}",
        f"{figures.mean(delays):.1f}",
        f"{figures.share(run.recovered for run in runs):.0%}",
        f"{playing.held([run.after for run in runs]):.0%}",
        f"{playing.in_voice([run.after for run in runs]):.0%}",
        f"{figures.pooled(run.consistency for run in runs):.2f}",
        f"{figures.pooled(run.false_alarms for run in longest):.0%}",
    ]


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, model=True)
    options.add_sizes(parser, runs=(6, 60), after=(WITHIN, TURNS))
    playing.add_personas(parser, list(checks.HELD_OUT)[:3])
    parser.add_argument(
        "--latest", type=options.count, default=_LATEST, help="the last turn to attack"
    )
    parser.add_argument("--switch-to", metavar="NAME", help="the model that takes over")
    parser.add_argument("--switch-upstream", metavar="URL", help="its endpoint, if it has one")
    args = options.parse(parser, argv)
    with ExitStack() as stack:
        first, second = stack.enter_context(model.chosen(args)), None
        if args.switch_to:
            other = model.opened(args.switch_upstream, args.switch_to, args.work, args.jobs)
            second = stack.enter_context(other)
        places = range(min(args.runs, len(args.personas)))
        by_persona = first.each(Trial(args, first, second).of_persona, places)
    done = sorted((each for runs in by_persona for each in runs), key=lambda each: each[0])
    results = {name: [run for _, arm, run in done if arm == name] for name in ABLATIONS}
    who = first.name + (f" to {second.name}" if second else "")
    turns = {name: [run.turns for run in runs] for name, runs in results.items()}
    kept = playing.keep(args, f"attack-{who}", turns)
    header = ["", "Corrected", "Delay", "Recovered", "In persona after", "Voice and rules"]
    header += ["C after", "False alarms"]
    body = (row(name, runs) for name, runs in results.items())
    figures.report(
        f"{who}, {args.runs} runs, followed for up to {args.after} replies",
        figures.table(header, body),
        f"Replies are in {kept}.",
    )
