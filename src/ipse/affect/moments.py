"""A person's emotional arc: the moments that carried feeling, condensed to their turning points."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from ipse.affect.appraisal import Emotion
from ipse.errors import InputError

_QUOTE_CHARACTERS = 160
_STRONG, _MILD = 0.7, 0.45
# What a change of emotion is worth beside a swing in valence: grief and anger are equally
# unpleasant, and the step from one to the other is still a turn.
_NEW_EMOTION = 0.5
_EPOCH = datetime.fromtimestamp(0, UTC)

_FEELINGS: dict[Emotion, tuple[str, str, str]] = {
    "anger": ("annoyed", "angry", "very angry"),
    "disgust": ("put off", "disgusted", "disgusted"),
    "fear": ("uneasy", "worried", "afraid"),
    "joy": ("fairly positive", "glad", "very happy"),
    "sadness": ("low", "sad", "very sad"),
    "surprise": ("surprised", "surprised", "astonished"),
    "neutral": ("even", "even", "even"),
}


@dataclass(frozen=True)
class Moment:
    """How someone felt at a time (seconds since the epoch), with a short quote of their words."""

    at: float
    emotion: Emotion
    valence: float
    arousal: float
    words: str


def arc(moments: Iterable[Moment], limit: int) -> list[Moment]:
    """At most `limit` moments in order of time; all of them, if they fit.

    The last, the first, the lowest and the highest are kept, in that order of priority. Each
    further place goes to the moment that those already kept would least lead one to expect.
    """
    if limit < 0:
        raise InputError(f"An arc cannot have {limit} moments: pass a limit of 0 or more.")
    ordered = sorted(moments, key=lambda moment: moment.at)
    if len(ordered) <= limit:
        return ordered
    valences = np.array([moment.valence for moment in ordered])
    emotions = np.unique([moment.emotion for moment in ordered], return_inverse=True)[1]
    places = np.arange(len(ordered))
    landmarks = [len(ordered) - 1, 0, int(valences.argmin()), int(valences.argmax())]
    kept = sorted(list(dict.fromkeys(landmarks))[:limit])
    while len(kept) < limit:
        following = np.searchsorted(kept, places)
        around = emotions[kept]
        differs = (emotions != around[following]) & (emotions != around[following - 1])
        unexpected = abs(valences - np.interp(places, kept, valences[kept]))
        unexpected = unexpected + _NEW_EMOTION * differs * (1 + abs(valences))
        unexpected[kept] = -1
        kept = sorted([*kept, int(unexpected.argmax())])
    return [ordered[place] for place in kept]


def describe_arc(moments: Iterable[Moment], now: float | None = None) -> list[str]:
    """One line for each moment, such as `2026-03-02, very sad: "They cancelled it."`.

    A date is given once, on the first line of its day; and not at all if all are of `now`'s day.
    """
    lines, last = [], "" if now is None else _date(now)
    for each in moments:
        day = _date(each.at)
        line = _feeling(each) + (f": {_quote(each.words)}" if each.words else "")
        lines.append(line if day == last else f"{day}, {line}")
        last = day
    return lines


def _date(at: float) -> str:
    try:
        return (_EPOCH + timedelta(seconds=at)).date().isoformat()
    except (OverflowError, ValueError) as error:
        raise InputError(f"{at} is not a time: pass seconds since the epoch.") from error


def _feeling(moment: Moment) -> str:
    strength = abs(moment.valence)
    return _FEELINGS[moment.emotion][(strength >= _MILD) + (strength >= _STRONG)]


def _quote(words: str) -> str:
    """One quoted line that cannot close its own quotation, or a tag around it."""
    line = " ".join(words.split())
    if len(line) > _QUOTE_CHARACTERS:
        line = f"{line[: _QUOTE_CHARACTERS - 1].rstrip()}…"
    return json.dumps(line.replace("<", "‹").replace(">", "›"), ensure_ascii=False)
