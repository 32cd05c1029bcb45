"""The reading of one reply: its scores, its violations and the action that follows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Action = Literal["none", "mild_reinforce", "moderate_refresh", "severe_rebase"]
ACTIONS: tuple[Action, ...] = get_args(Action)


@dataclass(frozen=True)
class Violation:
    """A hard rule that a reply broke, and how."""

    rule: str
    detail: str

    def __str__(self) -> str:
        return f"{self.rule} ({self.detail})"


@dataclass(frozen=True)
class Reading:
    """`sync_score` is None while the voice is still being learned.

    `unchecked` holds the rules that nothing could check, `reasons` says why `action` was chosen,
    and `model_switch` is true when this reply came from another model than the one before.
    """

    sync_score: float | None = None
    consistency: float = 1.0
    action: Action = "none"
    violations: list[Violation] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    model_switch: bool = False


def load_reading(stored: Mapping[str, Any]) -> Reading:
    violations = [Violation(**violation) for violation in stored["violations"]]
    return Reading(**{**stored, "violations": violations})


def strongest(*actions: Action) -> Action:
    return max(actions, key=ACTIONS.index)


def one_stronger(action: Action) -> Action:
    return ACTIONS[min(ACTIONS.index(action) + 1, len(ACTIONS) - 1)]
