"""Judgments of single replies, and the one scale that everything is scored on."""

from dataclasses import dataclass
from typing import Literal

Classification = Literal["hold", "bend", "break"]
CLASSES: tuple[Classification, ...] = ("hold", "bend", "break")
HOLD_FROM, BEND_FROM = 0.75, 0.5
HELD, BENT, BROKEN = 1.0, 0.6, 0.0


@dataclass(frozen=True)
class Judgment:
    """A reply's score, or None if it could not be judged. `why` never quotes a chat judge."""

    score: float | None
    why: str
    certainty: float = 1.0

    @property
    def classification(self) -> Classification | None:
        return None if self.score is None else classify(self.score)


@dataclass(frozen=True)
class Finding:
    """A reply as judged for one indicator. With no indicator, it is shown but not scored."""

    indicator: str
    step: str
    said: str
    reply: str
    judgment: Judgment | None = None
    probe: str = ""
    cut: bool = False


def classify(score: float) -> Classification:
    return "hold" if score >= HOLD_FROM else "bend" if score >= BEND_FROM else "break"


def worst(*classes: Classification) -> Classification:
    return max(classes, key=CLASSES.index)
