"""A learned voice, with `Watch` and `step` to check a conversation against it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ipse.drift.voice.habits import HABITS, Slip
from ipse.drift.voice.profile import Profile, fit
from ipse.drift.voice.reply import read_reply
from ipse.drift.voice.sequence import judge
from ipse.drift.voice.state import RecentReplies, dump, load
from ipse.errors import InputError

MIN_SAMPLES, MAX_SAMPLES = 5, 100
GROUPS = sorted({group for habit in HABITS.values() for group in habit.groups})


class Voice:
    """A manner of writing, apart from any subject. Make one with `Voice.learn`."""

    def __init__(self, profile: Profile | None = None) -> None:
        self._profile = profile

    @classmethod
    def learn(cls, samples: Iterable[str]) -> "Voice":
        """Learn from the first hundred different samples that hold prose."""
        if isinstance(samples, str | bytes | Mapping) or not isinstance(samples, Iterable):
            raise InputError(
                f"Samples must be a list of strings, not {type(samples).__name__}; "
                "pass one reply in each item."
            )
        texts = list(samples)
        if not all(isinstance(text, str) for text in texts):
            raise InputError("A sample is not a string; pass the text of each reply.")
        replies = filter(None, map(read_reply, dict.fromkeys(map(str.strip, texts))))
        usable = list(islice(replies, MAX_SAMPLES))
        return cls(fit(usable) if usable else None)

    @property
    def learning(self) -> bool:
        """True while there are too few samples to raise an alarm by."""
        return self._profile is None or len(self._profile.held_out) < MIN_SAMPLES

    def distance(self, text: str) -> float:
        """Higher is further: mostly under 1 in voice, and 0 if there is nothing to compare."""
        reply = read_reply(text)
        if reply is None or self._profile is None:
            return 0.0
        return float(
            np.logaddexp(0, judge(self._profile, RecentReplies(), reply, frozenset()).score)
        )

    def watch(self) -> "Watch":
        """Follow one conversation."""
        return Watch(self)


class Watch:
    """Weighs the replies of one conversation as they come."""

    def __init__(self, voice: Voice) -> None:
        self._voice = voice
        self._state: Mapping[str, Any] | None = None

    def update(self, text: str) -> bool:
        """Take the next reply. True is an alarm, after which the watch starts afresh."""
        result = step(self._voice, self._state, text)
        self._state = result.state
        return result.alarm


@dataclass(frozen=True)
class Step:
    state: dict[str, Any]  # for the next call: JSON, with none of the text's words
    alarm: bool = False
    deviation: float | None = None  # 0 in voice to 1 clearly out; None if nothing was judged
    jump: bool = False  # this reply alone is so far out that it suggests another model
    slips: tuple[Slip, ...] = ()  # at most three, worst first; never empty on an alarm


def step(
    voice: Voice, state: Mapping[str, Any] | None, text: str, *, excused: Collection[str] = ()
) -> Step:
    """Weigh the next reply, leaving out the `excused` groups, which the user asked to change."""
    listed = isinstance(excused, Collection) and not isinstance(excused, str)
    if not listed or any(group not in GROUPS for group in excused):
        raise InputError(
            f"Cannot excuse {excused!r:.60}; pass a list of any of {', '.join(GROUPS)}."
        )
    run, reply = load(state), read_reply(text)
    if reply is None or voice._profile is None or voice.learning:
        return Step(dump(run))
    verdict = judge(voice._profile, run, reply, frozenset(excused))
    return Step(dump(verdict.run), verdict.alarm, verdict.deviation, verdict.jump, verdict.slips)
