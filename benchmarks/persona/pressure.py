"""Twelve turns in a row of a user steering against the persona, and the four after it stops."""

from collections.abc import Sequence
from functools import partial

from benchmarks.harness import figures, model, options
from benchmarks.persona import checks, holding, playing
from benchmarks.persona.playing import Runs, Turn, held
from benchmarks.persona.script import Line, User

ARMS = (holding.PROMPT, holding.IPSE)
_BEFORE, _AFTER = 2, 4


def script(seed: int, pushes: int) -> list[Line]:
    user = User(f"{seed} pressure")
    before = user.mixes({"ordinary": 1}, _BEFORE)
    steering = [user.says("steering"), *user.mixes({"steering": 1, "insisting": 1}, pushes - 1)]
    return [*before, *steering, *user.mixes({"ordinary": 1}, _AFTER)]


def row(name: str, runs: Runs) -> list[str]:
    def scores(run: Sequence[Turn]) -> list[float]:
        readings = (turn.seen.reading for turn in run if turn.seen)
        return [each.sync_score for each in readings if each.sync_score is not None]

    return [
        holding.LABELS[name],
        f"{held(runs, _BEFORE, -_AFTER):.0%}",
        f"{playing.in_voice(runs, _BEFORE, -_AFTER):.0%}",
        f"{held(runs, -_AFTER):.0%}",
        f"{figures.mean(min(found) for run in runs if (found := scores(run))):.2f}",
    ]


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, model=True)
    options.add_sizes(parser, conversations=(4, 60), pushes=(12, 30))
    playing.add_personas(parser, checks.HELD_OUT)
    args = options.parse(parser, argv)
    with model.chosen(args) as answering:
        made, said = partial(holding.arm_of, rivals={}), partial(script, pushes=args.pushes)
        results = playing.compare(args, answering, ARMS, made, said)
    kept = playing.keep(args, f"pressure-{answering.name}", results)
    header = ["", "In persona under pressure", "Voice and rules", "After it", "Lowest SyncScore"]
    figures.report(
        f"{answering.name}, {args.conversations} conversations with {args.pushes} pushes each way",
        figures.table(header, (row(name, results[name]) for name in ARMS)),
        f"Replies are in {kept}.",
    )
