"""What is carried from one reply to the next, and its form as JSON."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ipse.drift.voice.background import load_background
from ipse.drift.voice.habits import HABITS
from ipse.drift.voice.reply import SKETCH_BYTES, Trace
from ipse.errors import InputError


@dataclass(frozen=True)
class RecentReplies:
    """The replies since the last alarm, newest first."""

    traces: list[Trace] = field(default_factory=list)
    sums: list[float] = field(default_factory=list)  # the evidence from each of them until now
    habits: dict[str, float] = field(default_factory=dict)  # a signed running sum for each


def dump(run: RecentReplies) -> dict[str, Any]:
    return {
        "stamp": load_background().stamp,
        "replies": [[trace.words, _pack(trace)] for trace in run.traces],
        "sums": [round(total, 3) for total in run.sums],
        "habits": {name: round(total, 3) for name, total in run.habits.items() if total},
    }


def load(state: Mapping[str, Any] | None) -> RecentReplies:
    """The saved state; a fresh one if there is none, or it was saved with other marks."""
    try:
        if state is None or state.get("stamp") != load_background().stamp:
            return RecentReplies()
        pairs = list(zip(state["replies"], state["sums"], strict=True))
        return RecentReplies(
            traces=[_unpack(*reply) for reply, _ in pairs],
            sums=[float(total) for _, total in pairs],
            habits={
                name: float(total) for name, total in state["habits"].items() if name in HABITS
            },
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            "The voice state is not one that step returned; pass None to start afresh."
        ) from error


def _pack(trace: Trace) -> str:
    packed = trace.subject.tobytes() + np.packbits(trace.shown).tobytes()
    return base64.b64encode(packed).decode()


def _unpack(words: int, text: str) -> Trace:
    slots = len(load_background().slots)
    size = SKETCH_BYTES + (slots + 7) // 8
    packed = base64.b64decode(text)
    if len(packed) != size or words < 1:
        raise ValueError("a saved reply has the wrong size")
    values = np.frombuffer(packed, dtype=np.uint8)
    shown = np.unpackbits(values[SKETCH_BYTES:], count=slots).astype(np.bool_)
    return Trace(shown, int(words), values[:SKETCH_BYTES])
