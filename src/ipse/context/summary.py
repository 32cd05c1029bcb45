"""Summaries of turns that have left the view (Identity Persistence §4.2 and A.2)."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ipse.text.sentences import sentences
from ipse.text.terms import terms
from ipse.text.tokens import estimate

# The weights of losing facts and of losing the voice.
_LAMBDA_INFO, _LAMBDA_PERSONA = 0.6, 0.4
USER, AGENT = "[user] ", "[you] "

_LONGEST_SENTENCE = 300  # characters
# Signs of a fact: a number or a name, a time, and someone speaking of themselves.
_SPECIFIC = re.compile(r"\d|(?<=[a-z] )[\"“A-Z](?![ '’])")
_WHEN = re.compile(r"\b(?:yesterday|tomorrow|ago|last|next|since|just|recently)\b", re.IGNORECASE)
_OWN = re.compile(r"\b(?:i|my|we|our)\b", re.IGNORECASE)
_READ_PER_MESSAGE, _MAX_CANDIDATES = 6000, 3000
_LONGEST_EDGE = 20  # tokens
# Weighing a passage's voice takes a millisecond, and a turn is waiting.
_MAX_HEARD = 150
_REPLY_LENGTH = 100  # characters

# How much of the agent's voice a text has lost, from 0 to 1.
Lost = Callable[[str], float]


@dataclass(frozen=True)
class SummaryTurn:
    """One turn to summarise. A reply that was not `in_voice` is no model of how to speak."""

    user: str
    agent: str
    in_voice: bool = True


@dataclass(frozen=True, eq=False)
class _Sentence:
    message: int
    label: str
    text: str
    words: frozenset[str]
    in_voice: bool

    @property
    def cost(self) -> int:
        return estimate(f"{self.text} ")

    @property
    def shows_voice(self) -> bool:
        return self.label == AGENT and self.in_voice

    @property
    def weight(self) -> float:
        is_own = self.in_voice and bool(_OWN.search(self.text))
        signs = is_own + bool(_SPECIFIC.search(self.text)) + bool(_WHEN.search(self.text))
        # What the agent said of itself it must stand by. The rest it could say again.
        weight = 0.5 if self.label == AGENT and not is_own else 1
        return weight * (0.3 if self.text.endswith(("?", "？")) else 1) * (1 + signs / 2)


def extract(
    earlier: str, turns: Sequence[SummaryTurn], limit: int, lost: Lost | None = None
) -> str:
    """The sentences that say most for their length, in their own words and their own order.

    `earlier` is the summary so far, whose lines compete with the new ones. With `lost`, the voice
    is kept: a reply's manner is mostly in how it starts and ends, so those come with its facts,
    and passages that sound like the agent go first.
    """
    candidates = _candidates(earlier, turns)
    counts = Counter(word for sentence in candidates for word in sentence.words)
    rarity = {word: math.log(1 + len(candidates) / count) ** 2 for word, count in counts.items()}
    told = {
        each: each.weight * math.fsum(map(rarity.__getitem__, each.words)) for each in candidates
    }
    first = {sentence.message: sentence for sentence in reversed(candidates)}
    last = {sentence.message: sentence for sentence in candidates}

    def passage(core: _Sentence) -> list[_Sentence]:
        if not (lost and core.shows_voice):
            return [core]
        parts = dict.fromkeys((first[core.message], core, last[core.message]))
        return [part for part in parts if part is core or part.cost <= _LONGEST_EDGE]

    passages = {sentence: passage(sentence) for sentence in candidates}
    worth = {
        core: sum(map(told.__getitem__, parts)) / (sum(part.cost for part in parts) + 6)
        for core, parts in passages.items()
    }
    if lost:
        spoken = sorted((each for each in worth if each.shows_voice), key=lambda each: -worth[each])
        for place, core in enumerate(spoken):
            is_heard = place < min(_MAX_HEARD, limit // 8)
            text = " ".join(part.text for part in passages[core])
            # A usual passage loses a third, and so keeps its rank among the user's.
            worth[core] *= 1.5 * (1 - (lost(text) if is_heard else 0.5))
    chosen = _filled(
        {core: passages[core] for core in sorted(worth, key=lambda c: -worth[c])}, limit
    )
    lines: dict[int, list[str]] = {}
    for sentence in filter(chosen.__contains__, candidates):
        lines.setdefault(sentence.message, []).append(sentence.text)
    return "\n".join(first[message].label + " ".join(texts) for message, texts in lines.items())


def _candidates(earlier: str, turns: Sequence[SummaryTurn]) -> list[_Sentence]:
    messages = [(*_labelled(line), True) for line in earlier.splitlines()]
    for turn in turns:
        user, agent = turn.user[:_READ_PER_MESSAGE], turn.agent[:_READ_PER_MESSAGE]
        messages += [(USER, user, True), (AGENT, agent, turn.in_voice)]
    found = [
        (place, label, sentence, in_voice)
        for place, (label, text, in_voice) in enumerate(messages)
        for sentence in _split(text)
    ]
    return [
        _Sentence(place, label, text, frozenset(terms(text)), in_voice)
        for place, label, text, in_voice in found[-_MAX_CANDIDATES:]
    ]


def _filled(ranked: Mapping[_Sentence, Sequence[_Sentence]], room: int) -> set[_Sentence]:
    """The best passages that fit. The agent's get half of the room, then what the user's leave."""
    chosen: set[_Sentence] = set()
    begun: set[int] = set()
    covered: set[str] = set()
    for agents_room in (room // 2, room):
        for core, passage in ranked.items():
            cost = sum(part.cost for part in passage if part not in chosen)
            cost += 0 if core.message in begun else estimate(core.label)
            agents = cost if core.label == AGENT else 0
            if cost <= room and agents <= agents_room and not core.words <= covered:
                chosen.update(passage)
                begun.add(core.message)
                covered.update(*(part.words for part in passage))
                room, agents_room = room - cost, agents_room - agents
    return chosen


def _labelled(line: str) -> tuple[str, str]:
    """A line's label and text. A summary from an earlier release may hold unlabelled lines."""
    label = next(label for label in (USER, AGENT, "") if line.startswith(label))
    return label, line.removeprefix(label)


def _split(text: str) -> list[str]:
    return [" ".join(sentence.split()) for sentence in sentences(text, _LONGEST_SENTENCE)]


def gate(write: Callable[[bool], str], turns: Sequence[SummaryTurn], lost: Lost) -> str:
    """Write a summary, and again in voice if it `lost` that. The lower dual loss wins.

    Losses of voice are compared, not read off: even a poor likeness of a marked voice scores well.
    """
    plain = write(False)
    spoken = "\n".join(AGENT + " ".join(turn.agent.split()) for turn in turns if turn.in_voice)
    if lost(plain) <= lost(spoken):
        return plain
    styled = write(True)
    source = {term for turn in turns for term in terms(f"{turn.user}\n{turn.agent}")}
    worst = max(lost(plain), lost(styled))

    def loss(text: str) -> float:
        missing = len(source - set(terms(text))) / max(len(source), 1)
        return _LAMBDA_INFO * missing + _LAMBDA_PERSONA * lost(text) / worst

    return min(plain, styled, key=loss)


def own_words(summary: str) -> list[str]:
    """What stands in the agent's voice, in pieces as long as a short reply.

    Read as one text, any summary would be out of voice for its length alone.
    """
    pieces, current = [], ""
    for label, text in map(_labelled, summary.splitlines()):
        if label != USER and len(current := f"{current} {text}".strip()) > _REPLY_LENGTH:
            pieces.append(current)
            current = ""
    return pieces or [current] * bool(current)


def side(label: str, earlier: str, turns: Sequence[SummaryTurn]) -> list[str]:
    """All that one speaker said. Shown both, a small model gives one's life to the other."""
    before = [text for by, text in map(_labelled, earlier.splitlines()) if (by or USER) == label]
    said = [turn.user if label == USER else turn.agent for turn in turns]
    return [*before, *(text[:_READ_PER_MESSAGE] for text in said if text.strip())]


def as_line(text: str, label: str, limit: int) -> str:
    """A model's summary as one line within the limit; "" if it wrote none."""
    written = _split(text)
    kept = [each for each in dict.fromkeys(written) if any(map(str.isalnum, each))]
    while kept and estimate(label + " ".join(kept)) >= limit:
        kept.pop()
    return label + " ".join(kept) if kept else ""


def catchphrases(turns: Sequence[SummaryTurn]) -> list[str]:
    """Ways of opening or closing a reply that have become a habit with this user."""
    edges: Counter[str] = Counter()
    for turn in turns:
        parts = (part for each in sentences(turn.agent) for part in re.split("[,，]", each))
        pieces = [piece for part in parts if (piece := part.strip(" .!?。！？"))]
        if turn.in_voice and len(pieces) > 1:
            edges.update(edge for edge in dict.fromkeys((pieces[0], pieces[-1])) if len(edge) <= 30)
    return [edge for edge, count in edges.most_common(3) if count >= max(3, len(turns) // 4)]
