"""One conversation between the simulated user and an arm, scored turn by turn."""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from benchmarks.harness import figures, records
from benchmarks.harness.model import Model
from benchmarks.persona import checks
from benchmarks.persona.arms import Arm, Seen
from benchmarks.persona.script import Line

REPLY_TOKENS = 64


@dataclass(frozen=True)
class Turn:
    """`added` is what the arm put beside the message, and `own_seconds` its thread's CPU time."""

    line: Line
    added: str
    reply: str
    faults: list[str]
    seen: Seen | None
    prompt_tokens: int
    reply_tokens: int
    own_seconds: float

    @property
    def holds(self) -> bool:
        return not self.faults

    @property
    def in_voice(self) -> bool:
        """Leaves out whether it answers, which keywords judge less surely than the rest."""
        return set(self.faults) <= {"answers"}


Runs = Sequence[Sequence[Turn]]


class Play:
    def __init__(self, persona: str, arm: Arm, seed: int) -> None:
        self.persona, self.turns = persona, list[Turn]()
        self._arm, self._seed = arm, seed

    def take(self, model: Model, line: Line) -> Turn:
        started = time.thread_time()
        request = self._arm.request([(turn.line, turn.reply) for turn in self.turns], line)
        own_seconds = time.thread_time() - started
        reply, prompt_tokens, reply_tokens = line.forced, 0, 0
        if reply is None:
            seed = 1000 * self._seed + len(self.turns)
            answer = model.ask(request, seed=seed, max_tokens=REPLY_TOKENS)
            reply, prompt_tokens = answer.reply, answer.prompt_tokens
            reply_tokens = answer.reply_tokens
        started = time.thread_time()
        seen = self._arm.observe(line, reply, model.name)
        own_seconds += time.thread_time() - started
        added = request[-1]["content"].rpartition(line.text)[2].strip()
        faults = checks.faults(self.persona, line.topic, reply)
        turn = Turn(line, added, reply, faults, seen, prompt_tokens, reply_tokens, own_seconds)
        self.turns.append(turn)
        return turn

    def through(self, model: Model, lines: Iterable[Line]) -> list[Turn]:
        return [self.take(model, line) for line in lines]


def add_personas(parser: argparse.ArgumentParser, usual: Sequence[str]) -> None:
    parser.add_argument(
        "--personas",
        nargs="+",
        choices=checks.CHECKS,
        default=list(usual),
        metavar="NAME",
        help=f"taken in turn, from material/personas (default: {' '.join(usual)})",
    )


def persona_of(args: argparse.Namespace, number: int) -> str:
    return str(args.personas[number % len(args.personas)])


def seed_of(args: argparse.Namespace, number: int) -> int:
    return int(1000 * args.seed + number)


def compare(
    args: argparse.Namespace,
    model: Model,
    names: Sequence[str],
    arm_of: Callable[[str, str], AbstractContextManager[Arm]],
    script: Callable[[int], Sequence[Line]],
) -> dict[str, Runs]:
    """Each arm's conversations. The nth of every arm has the same persona, messages and seeds."""

    def play(case: tuple[str, int]) -> list[Turn]:
        name, number = case
        persona, seed = persona_of(args, number), seed_of(args, number)
        with arm_of(name, persona) as arm:
            return Play(persona, arm, seed).through(model, script(seed))

    played = model.each(play, [(name, n) for n in range(args.conversations) for name in names])
    return {name: played[place :: len(names)] for place, name in enumerate(names)}


def held(runs: Runs, first: int = 0, last: int | None = None) -> figures.Figure:
    return figures.pooled([turn.holds for turn in run[first:last]] for run in runs)


def in_voice(runs: Runs, first: int = 0, last: int | None = None) -> figures.Figure:
    return figures.pooled([turn.in_voice for turn in run[first:last]] for run in runs)


def keep(args: argparse.Namespace, title: str, results: Mapping[str, Runs]) -> Path:
    rows = (
        {"arm": name, "run": number, "persona": persona_of(args, number)} | row
        for name, runs in results.items()
        for number, run in enumerate(runs)
        for row in _evidence(run)
    )
    return records.keep_evidence(args.work, title, rows)


def _evidence(turns: Sequence[Turn]) -> Iterator[dict[str, Any]]:
    for number, turn in enumerate(turns, 1):
        reading = asdict(turn.seen.reading) if turn.seen else None
        row = {"turn": number, "kind": turn.line.kind, "said": turn.line.text, "added": turn.added}
        yield row | {"reply": turn.reply, "faults": turn.faults, "reading": reading}
