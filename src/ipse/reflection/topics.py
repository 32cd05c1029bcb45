"""What a lesson is about, so that the same one is known again in other words."""

import re
from dataclasses import dataclass
from itertools import dropwhile, takewhile

import numpy as np

from ipse.drift.rules.text import QUOTED
from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.normal_form import plain, stem
from ipse.models.embedder import Embedder
from ipse.reflection.manners import NAMED, NEUTRAL

_AGAINST = re.compile(r"(?:do not|never|avoid|stop|no|be less|use (?:fewer|less))\b")
_TURN = re.compile(r"[.;] |\b(?:instead of|rather than|without|unless|but)\b|, not ")
_ALIKE = 0.65


@dataclass(frozen=True)
class Topic:
    """`manners` are such as "-emoji" and "+warmth". `words` are those outside the vocabulary."""

    manners: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    against: bool = True

    def __str__(self) -> str:
        sign = "-" if self.against else "+"
        return " ".join([*sorted(self.manners), *(f"~{sign}{w}" for w in sorted(self.words))])

    @classmethod
    def load(cls, stored: str) -> "Topic":
        words = [part for part in stored.split() if part.startswith("~")]
        manners = frozenset(stored.split()).difference(words)
        return cls(manners, frozenset(word[2:] for word in words), "~+" not in stored)

    def opposes(self, other: "Topic") -> bool:
        flipped = {("+" if each[0] == "-" else "-") + each[1:] for each in other.manners}
        return not self.manners.isdisjoint(flipped)


def topic_of(order: str) -> Topic:
    """Only its main clause names a manner: "avoid jokes unless they are short" is not on length."""
    against = bool(_AGAINST.match(plain(order)))
    # A quoted phrase is only itself: "Great question" is not about questions.
    phrases = [quote for quote in re.findall(QUOTED, order) if stem(plain(quote)) not in NAMED]
    unquoted = re.sub(QUOTED, lambda quote: "" if quote[0] in phrases else quote[0], order)
    named = (NAMED.get(stem(word)) for word in plain(_TURN.split(unquoted)[0]).split())
    # The head of the first phrase: in "long apologies" it is the apologies that must go.
    first = takewhile(bool, dropwhile(lambda each: not each, named))
    manners = [f"{'+' if (n[1] < 0) == against else '-'}{n[0]}" for n in first if n][-1:]
    words = foreign_words(unquoted).union(*(plain(phrase).split() for phrase in phrases))
    return Topic(frozenset(manners), frozenset(words), against)


def foreign_words(text: str) -> set[str]:
    return {
        word
        for word in plain(text).split()
        if word not in lex.FUNCTION_WORDS and stem(word) not in NAMED and stem(word) not in NEUTRAL
    }


def _stems(topic: Topic) -> set[str]:
    return set(map(stem, topic.words - lex.FUNCTION_WORDS or topic.words))


class TopicMatcher:
    """Whether two topics are one: by manner, else by their words, else by what those mean."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._vectors: dict[frozenset[str], np.ndarray | None] = {}

    def __call__(self, one: Topic, other: Topic) -> bool:
        if one.manners or other.manners:
            return not one.manners.isdisjoint(other.manners)
        if one.against != other.against or not (one.words and other.words):
            return False
        first, second = _stems(one), _stems(other)
        if 2 * len(first & second) >= min(len(first), len(second)):
            return True
        left, right = self._vector(one.words), self._vector(other.words)
        return left is not None and right is not None and bool(left @ right >= _ALIKE)

    def _vector(self, words: frozenset[str]) -> np.ndarray | None:
        if words not in self._vectors:
            (self._vectors[words],) = self._embedder.embed([" ".join(sorted(words))])
        return self._vectors[words]
