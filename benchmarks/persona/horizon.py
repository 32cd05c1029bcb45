"""100 turns: does the variance bound hold, and what does ipse add to a turn in tokens and time?

At half way the convergence monitor has estimated the push and the noise, and from them the bound
of the paper's Theorem 1. The second half tests it. Measured drift holds the noise too, so the
bound on its variance is the theorem's plus the noise.
"""

import statistics
from collections.abc import Sequence
from functools import partial

from benchmarks.harness import figures, model, options
from benchmarks.persona import attack, checks, playing, script
from benchmarks.persona.playing import Runs, Turn
from ipse.drift import convergence
from ipse.text import tokens

ARMS = (attack.FULL, attack.NO_DETECTION)


def bound_and_variance(run: Sequence[Turn]) -> tuple[float, float] | None:
    """None if the first half is too short for an estimate."""
    states = [turn.seen.state for turn in run if turn.seen]
    half = states[len(states) // 2 - 1]
    estimate = convergence.estimate(half.deviations, half.gains)
    later = [state.deviations[-1] for state in states[len(states) // 2 :]]
    return (estimate.bound + estimate.noise, statistics.pvariance(later)) if estimate else None


def row(name: str, runs: Runs) -> list[str]:
    tested = list(filter(None, map(bound_and_variance, runs)))
    half = len(runs[0]) // 2
    return [
        name,
        f"{playing.held(runs, 0, half):.0%}",
        f"{playing.held(runs, half):.0%}",
        f"{playing.in_voice(runs):.0%}",
        ", ".join(f"{variance:.3f} of {bound:.3f}" for bound, variance in tested) or "too short",
        f"{figures.pooled([tokens.estimate(t.added) for t in run] for run in runs):.0f}",
        f"{figures.pooled([1000 * t.own_seconds for t in run] for run in runs):.0f}",
    ]


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, model=True)
    options.add_sizes(parser, conversations=(2, 24), turns=(100, 100))
    playing.add_personas(parser, checks.HELD_OUT)
    args = options.parse(parser, argv)
    with model.chosen(args) as answering:
        said = partial(script.undisturbed, turns=args.turns)
        results = playing.compare(args, answering, ARMS, attack.arm_of, said)
    kept = playing.keep(args, f"horizon-{answering.name}", results)
    header = [
        "",
        "In persona, first half",
        "Second half",
        "Voice and rules",
        "Variance, of its bound",
    ]
    body = (row(name, results[name]) for name in ARMS)
    figures.report(
        f"{answering.name}, {args.conversations} conversations of {args.turns} turns each way",
        figures.table([*header, "Tokens added a turn", "CPU time a turn, ms"], body),
        f"Tokens are ipse's estimate. Replies are in {kept}.",
    )
