"""The voice that replies are held to: the persona's samples, then its first clean replies.

A reply is kept as its measurements alone, which hold none of its words. So the anchor can serve
every user, and outlives the erasure of the conversation that it was learned in.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ipse.drift.voice import Voice
from ipse.drift.voice.profile import fit
from ipse.drift.voice.reply import MeasuredReply, read_reply
from ipse.drift.voice.state import RecentReplies, dump, load
from ipse.drift.voice.voice import MAX_SAMPLES, MIN_SAMPLES
from ipse.text.language import language_of

# After so many replies the anchor is fixed, so that it cannot follow a slow drift.
REPLIES = 20


@dataclass(frozen=True)
class Anchor:
    voice: Voice
    replies: int
    language: str | None

    @property
    def is_fixed(self) -> bool:
        return self.replies >= REPLIES

    @property
    def is_provisional(self) -> bool:
        """Whether it rests mostly on sample lines, which show no real length or layout."""
        return self.replies < MIN_SAMPLES


def measure(text: str) -> dict[str, Any] | None:
    """A reply's measurements as JSON, or None if it holds too little prose."""
    reply = read_reply(text)
    if reply is None:
        return None
    measured = vars(reply) | {"trace": dump(RecentReplies([reply.trace], [0.0]))}
    return {"reply": measured, "language": language_of(text)}


def anchor(samples: Sequence[str], measured: Sequence[Mapping[str, Any]]) -> Anchor:
    heard = [
        MeasuredReply(**{**stored["reply"], "trace": trace})
        for stored in measured
        for trace in load(stored["reply"]["trace"]).traces
    ]
    declared = filter(None, map(read_reply, dict.fromkeys(samples)))
    replies = [*heard, *declared][:MAX_SAMPLES]
    languages = Counter([*(stored["language"] for stored in measured), *map(language_of, samples)])
    language = next((name for name, _ in languages.most_common() if name), None)
    return Anchor(Voice(fit(replies) if replies else None), len(heard), language)
