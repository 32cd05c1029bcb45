"""How often assistants in general show each mark: the prior for any other voice."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from ipse.drift.voice.marks import KINDS

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

# A voice's rate for a mark is one of these, from "never" to "in every reply".
RATES = np.exp(np.arange(-7, 2.5, 0.75, dtype=np.float32))
_SPREAD = 0.7
_TAILS = 4


@dataclass(frozen=True)
class Background:
    """The marks' usual rates, as arrays with one slot for each mark."""

    slots: dict[str, int]
    kinds: NDArray[np.intp]  # positions in KINDS
    repeats: Flags
    weights: Floats
    prior: Floats  # rates by slots
    stamp: int  # tells whether a saved state used the same slots

    def flags(self, marks: Iterable[str]) -> Flags:
        shown = np.zeros(len(self.slots), dtype=np.bool_)
        shown[[self.slots[mark if mark in self.slots else spare(mark)] for mark in marks]] = True
        return shown


def spare(mark: str) -> str:
    """The shared slot for a mark that has none of its own."""
    kind = mark.partition(":")[0]
    return f"{kind}:spare {checksum(mark) % KINDS[kind].spare}"


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def exposure(words: int) -> float:
    """A reply's chances to show a mark. Writers repeat themselves, so it lags behind length."""
    return float((words / 200) ** 0.5)


def prior_around(rates: Floats) -> Floats:
    """Student's t on the log rate: most voices are near `rates`, and a few very far."""
    gaps = (np.log(RATES)[:, None] - np.log(rates)) / _SPREAD
    density = (1 + gaps**2 / _TAILS) ** (-(_TAILS + 1) / 2)
    return np.asarray(density / density.sum(axis=0), dtype=np.float32)


@cache
def load_background() -> Background:
    text = files("ipse.drift.voice").joinpath("background.json").read_text(encoding="utf-8")
    rates: dict[str, float] = json.loads(text)["rates"]
    kinds = np.array([list(KINDS).index(mark.partition(":")[0]) for mark in rates])
    return Background(
        slots={mark: slot for slot, mark in enumerate(rates)},
        kinds=kinds,
        repeats=np.array([kind.repeats for kind in KINDS.values()])[kinds],
        weights=np.array([kind.weight for kind in KINDS.values()], dtype=np.float32)[kinds],
        prior=prior_around(np.array(list(rates.values()), dtype=np.float32)),
        stamp=checksum("\n".join(rates)),
    )
