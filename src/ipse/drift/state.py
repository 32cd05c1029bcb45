"""What the drift loop carries from one turn of a conversation to the next."""

from dataclasses import dataclass, field
from typing import Any

from ipse.drift.reading import Action

VOICE = "the voice"
_QUIET_TURNS = 10


@dataclass(frozen=True)
class State:
    """It is stored as JSON, and holds none of anyone's words.

    `fixes` pairs each thing that slipped (a rule, or the voice) with how to mend it. `drifted`
    and `hidden` hold digests of exchanges: those of the present slip, and those out of view.
    `mannerism_runs` counts the last replies that showed each declared mannerism or, below zero,
    that did not. `guard` is for how many turns the last relapse earned a standing reminder.
    `gave_data` is whether the last reply was all table, code or JSON, asked for only that once.
    """

    turns: int = 0
    ewma: float = 0.0
    level: float = 0.0
    action: Action = "none"
    model: str | None = None
    odd_habits: list[str] = field(default_factory=list)
    voice_is_out: bool = False
    voice_jumped: bool = False
    may_hide: bool = True
    steered_at: int | None = None
    anchor_replies: int = 0
    user_language: str | None = None
    just_excused: list[str] = field(default_factory=list)
    voice: dict[str, Any] | None = None
    excused: list[str] = field(default_factory=list)
    corrected_at: list[int] = field(default_factory=list)
    deviations: list[float] = field(default_factory=list)
    gains: list[float] = field(default_factory=list)
    slipped: list[list[str]] = field(default_factory=list)
    fixes: list[list[str]] = field(default_factory=list)
    drifted: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    mannerism_runs: dict[str, int] = field(default_factory=dict)
    gave_data: bool = False
    guard: int = 0
    slipped_at: int | None = None
    echoed_at: int | None = None

    @property
    def is_echoing(self) -> bool:
        """Whether the model lately repeated ipse's notes, so that another would only feed it."""
        return self.echoed_at is not None and self.turns - self.echoed_at <= _QUIET_TURNS
