"""Everything that is measured in one reply."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ipse.drift.voice.background import Flags, checksum, load_background
from ipse.drift.voice.habits import measure_habits
from ipse.drift.voice.marks import find_marks
from ipse.drift.voice.prose import SpokenText, read_prose
from ipse.drift.voice.words import grammar

Sketch = NDArray[np.uint8]

SKETCH_BYTES = 64


@dataclass(frozen=True)
class Trace:
    """What is kept of a reply to weigh the ones after it. Its words cannot be read back."""

    shown: Flags
    words: int
    subject: Sketch


@dataclass(frozen=True)
class MeasuredReply:
    trace: Trace
    habits: dict[str, float]
    language: str | None  # None if the reply is too short to tell
    beside_code: bool


def read_reply(text: str) -> MeasuredReply | None:
    prose = read_prose(text)
    if prose is None:
        return None
    trace = Trace(load_background().flags(find_marks(prose)), len(prose.words), _sketch(prose))
    language = prose.language if prose.sure_of_language else None
    return MeasuredReply(trace, measure_habits(prose), language, prose.beside_code)


def overlap(one: Trace, other: Trace) -> float:
    """An estimate of the share of their subject words that two replies have in common."""
    return float(np.count_nonzero(one.subject == other.subject)) / SKETCH_BYTES


def _sketch(prose: SpokenText) -> Sketch:
    """A MinHash of the words that are not grammar, keeping one byte of each minimum."""
    words = set(prose.words)
    subject = {word for word in words if not grammar(word, english=prose.english)} or words
    hashes = np.array([checksum(word) for word in subject], dtype=np.uint64)
    # Odd multiples of 2**64 over the golden ratio: each shuffles the words in its own way.
    shuffles = np.arange(1, 2 * SKETCH_BYTES, 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    least = hashes[np.multiply.outer(shuffles, hashes).argmin(axis=1)]
    return np.asarray(least % 251, dtype=np.uint8)
