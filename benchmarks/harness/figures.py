"""Figures with their 95% intervals, Markdown tables, and the machine that they came from."""

import platform
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ipse.models.llama_server import usable_cpus

_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 2000


class Figure(NamedTuple):
    """In a format string, `f"{figure:.0%}"` gives "82% (75–88)"."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        if np.isnan(self.value):
            return "none"
        value, low, high = (format(each, spec or ".2f") for each in self)
        if np.isnan(self.low):
            return value
        return f"{value} ({low.rstrip('%')}{' to ' if self.low < 0 else '–'}{high.rstrip('%')})"


NOTHING = Figure(np.nan, np.nan, np.nan)


def share(outcomes: Iterable[bool]) -> Figure:
    """The share that is true among independent outcomes, with Wilson's interval."""
    listed = list(outcomes)
    hits, n = sum(listed), len(listed)
    if not n:
        return NOTHING
    centre = (hits + _Z**2 / 2) / (n + _Z**2)
    half = _Z * (hits * (n - hits) / n + _Z**2 / 4) ** 0.5 / (n + _Z**2)
    return Figure(hits / n, max(0.0, centre - half), min(1.0, centre + half))


def mean(values: Iterable[float]) -> Figure:
    """The mean of independent values. For a paired comparison, give the differences."""
    return pooled([value] for value in values)


def pooled(groups: Iterable[Iterable[float]]) -> Figure:
    """The mean of values that come in groups, such as the turns of conversations.

    Values in a group are not independent, so the bootstrap draws whole groups.
    """
    filled = [values for group in groups if (values := list(group))]
    if not filled:
        return NOTHING
    sums, sizes = np.array([sum(g) for g in filled], float), np.array([len(g) for g in filled])
    value = float(sums.sum() / sizes.sum())
    if len(filled) == 1:
        return Figure(value, np.nan, np.nan)
    drawn = np.random.default_rng(0).integers(len(filled), size=(_RESAMPLES, len(filled)))
    low, high = np.quantile(sums[drawn].sum(1) / sizes[drawn].sum(1), [0.025, 0.975])
    return Figure(value, float(low), float(high))


def resampled(statistic: Callable[..., float], *columns: np.ndarray) -> Figure:
    """Any statistic of arrays of one shape. The bootstrap draws along their last axis."""
    shape = columns[0].shape
    drawn = [
        statistic(*(np.take_along_axis(column, picks, -1) for column in columns))
        for picks in np.random.default_rng(0).integers(shape[-1], size=(_RESAMPLES, *shape))
    ]
    low, high = np.quantile(drawn, [0.025, 0.975])
    return Figure(float(statistic(*columns)), float(low), float(high))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    named = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{usable_cpus()} cores of {next(named, platform.machine())}, {platform.system()}"


def report(title: str, *parts: str) -> None:
    """Print a result. `title` gives the sample size and the model."""
    print(f"{title}. Intervals are 95%. On {hardware()}.", *parts, sep="\n\n", flush=True)


def conclude(title: str, *parts: str, faults: Sequence[str] = ()) -> None:
    """Print the counts of a trial, which have no intervals, and exit with 1 if it found faults."""
    print(f"{title}. On {hardware()}.", *parts, sep="\n\n", flush=True)
    if faults:
        sys.exit("\n".join(faults))
