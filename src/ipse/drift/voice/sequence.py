"""The sequential test: one more reply, and whether the evidence now calls for an alarm."""

import math
from collections.abc import Set
from dataclasses import dataclass

from ipse.drift.voice.habits import HABITS, Slip, describe
from ipse.drift.voice.profile import Profile, evidence, habit_scores
from ipse.drift.voice.reply import MeasuredReply
from ipse.drift.voice.state import RecentReplies

# All in deviations. A reply adds at most _CLIP to a sum, so that short of a jump an alarm
# takes two replies.
_WINDOW, _CLIP, _ALARM, _JUMP = 5, 1.5, 3.0, 3.8
# A habit further out than _ODD adds to the reply's evidence, and further than _SLIPPED is named.
_ODD, _ODD_WEIGHT, _ODD_CAP, _SLIPPED = 2.0, 0.15, 3.0, 3.0
# One habit can raise the alarm alone, in three replies at the soonest.
_HABIT_CLIP, _HABIT_SLACK, _HABIT_ALARM = 4.5, 2.0, 5.5
# The scores at which the deviation leaves 0 and reaches 1.
_IN_VOICE, _OUT = 0.5, 3.0
_MAX_SLIPS = 3
_UNNAMED = Slip("the wording and punctuation have changed", "Go back to your usual way of writing.")


@dataclass(frozen=True)
class SequenceResult:
    run: RecentReplies
    score: float  # of this reply alone: below 0 is in voice
    alarm: bool
    jump: bool
    deviation: float
    slips: tuple[Slip, ...]


def judge(
    profile: Profile, run: RecentReplies, reply: MeasuredReply, excused: Set[str]
) -> SequenceResult:
    if reply.beside_code:
        excused = excused | {"length"}
    habits = habit_scores(profile, reply, excused)
    oddness = _ODD_WEIGHT * sum(_clip(abs(z) - _ODD, 0, _ODD_CAP) for z in habits.values())
    scores = [score + oddness for score in evidence(profile, reply.trace, run.traces, excused)]
    sums = [total + min(score, _CLIP) for total, score in zip([0, *run.sums], scores, strict=True)]
    # A habit that the reply had no occasion to show keeps its sum, and an excused one loses it.
    habit_sums = {
        name: total for name, total in run.habits.items() if excused.isdisjoint(HABITS[name].groups)
    }
    habit_sums |= {name: _add(run.habits.get(name, 0), z) for name, z in habits.items()}

    jump = scores[0] > _JUMP
    lapsed = any(abs(total) > _HABIT_ALARM for total in habit_sums.values())
    alarm = jump or lapsed or max(sums) > _ALARM
    keep = _WINDOW - 1
    after = (
        RecentReplies()
        if alarm
        else RecentReplies([reply.trace, *run.traces][:keep], sums[:keep], habit_sums)
    )
    # One habit alone is at most half way to being out of voice.
    furthest = max(map(abs, habits.values()), default=0)
    deviation = max(
        _clip((scores[0] - _IN_VOICE) / (_OUT - _IN_VOICE), 0, 1),
        _clip((furthest - _SLIPPED) / 4, 0, 0.5),
    )
    slips = _slips(profile, habits, _HABIT_SLACK if alarm else _SLIPPED)
    return SequenceResult(
        after, scores[0], alarm, jump, deviation, slips or ((_UNNAMED,) if alarm else ())
    )


def _add(total: float, score: float) -> float:
    """A two-sided cumulative sum: it grows only while the scores stay far out on one side."""
    total += _clip(score, -_HABIT_CLIP, _HABIT_CLIP)
    return math.copysign(max(abs(total) - _HABIT_SLACK, 0), total)


def _slips(profile: Profile, habits: dict[str, float], least: float) -> tuple[Slip, ...]:
    # In another language everything differs, and naming the rest would only distract.
    names = ["language"] if habits.get("language", 0) > least else list(habits)
    unit = "characters" if profile.language in ("CJK", "HIRAGANA") else "words"
    slips = [
        describe(name, habits[name], profile.norms[name].median, unit)
        for name in sorted(names, key=lambda name: -abs(habits[name]))
        if abs(habits[name]) > least
    ]
    return tuple(slip for slip in slips if slip)[:_MAX_SLIPS]


def _clip(value: float, low: float, high: float) -> float:
    return float(min(max(value, low), high))
