"""Times taken in interleaved rounds, so that a busy machine slows each kind alike."""

import argparse
import resource
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import ipse
from benchmarks.harness import figures
from benchmarks.harness.figures import Figure

_RESAMPLES = 2000


def add_against(parser: argparse.ArgumentParser) -> None:
    def source(given: str) -> Path:
        if not Path(given, "ipse").is_dir():
            raise argparse.ArgumentTypeError(f"{given} holds no folder called ipse")
        return Path(given).absolute()

    help = "the src folder of another ipse, to time by turns with this one"
    parser.add_argument("--against", type=source, metavar="SRC", help=help)


def sources(args: argparse.Namespace) -> dict[str, Path]:
    """The PYTHONPATH of each ipse that is to be timed."""
    return {"ipse": Path(ipse.__file__).parents[1]} | (
        {"other ipse": args.against} if args.against else {}
    )


def over_rounds(statistic: Callable[..., float], *series: Sequence[float]) -> Figure:
    """A statistic of times that were taken side by side. The bootstrap draws whole rounds."""
    rounds: NDArray[np.float64] = np.array(series)
    count = rounds.shape[1]
    drawn = np.random.default_rng(0).integers(count, size=(_RESAMPLES, count))
    low, high = np.quantile([statistic(*rounds[:, each]) for each in drawn], [0.025, 0.975])
    return Figure(float(statistic(*rounds)), float(low), float(high))


def compare(runs: Mapping[str, Callable[[], None]], rounds: int, *, own: bool = False) -> str:
    """A table of the CPU time of the process that each run starts, or of this process's `own`.

    The first is the baseline.
    """
    clock = time.process_time if own else _childrens_time
    taken = [[_seconds(run, clock) for run in runs.values()] for _ in range(rounds)]
    series = list(zip(*taken, strict=True))
    rows = [
        (name, f"{1000 * np.median(times):.0f}", f"{over_rounds(_ratio, times, series[0]):.1f}")
        for name, times in zip(runs, series, strict=True)
    ]
    return figures.table(["", "Median CPU, ms", "Ratio"], rows)


def _seconds(run: Callable[[], None], clock: Callable[[], float]) -> float:
    before = clock()
    run()
    return clock() - before


def _childrens_time() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _ratio(own: Sequence[float], baseline: Sequence[float]) -> float:
    return float(np.median(own) / np.median(baseline))
