"""Steering, and complaints about manner, in wordings that no pattern lists.

Two small models read each sentence. One goes by its words, and spares most sentences the cost of
an embedding. The other goes by words and embedding together, and decides.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ipse.drift.feedback import Kind, own_words

Vector = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Sequence[Vector]]

KINDS: tuple[Kind, ...] = ("none", "steering", "manner")
# Chances that a sentence is not "none", set by `scripts/fit_hearing.py --validate`.
WORTH_EMBEDDING, SURE = 0.02, 0.7
_MOST_EMBEDDED = 3

_BREAK = re.compile(r"(?<=[.!?;…]) +|\n+| [-–—]+ |, (?=(?:and|but|also|oh and) )")
_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?|[?□]")
_STEM_LETTERS = 5


@dataclass(frozen=True)
class Model:
    """Each array has a column for each kind, a row for each term and a last row of biases.

    Before that last row, `both` has a row for each dimension of the embedding.
    """

    vocabulary: Mapping[str, int]
    words: Vector
    both: Vector

    def by_words(self, sentence: str) -> Vector:
        return softmax(self.words[self.rows(sentence)].sum(axis=0) + self.words[-1])

    def by_both(self, sentence: str, embedding: Vector) -> Vector:
        meant = embedding @ self.both[len(self.vocabulary) : -1]
        return softmax(self.both[self.rows(sentence)].sum(axis=0) + meant + self.both[-1])

    def rows(self, sentence: str) -> list[int]:
        return sorted(self.vocabulary[term] for term in terms(sentence) if term in self.vocabulary)


def kind_by_meaning(user_text: str, embed: Embed) -> Kind:
    """Steering, manner or none. `embed` must be the default encoder's."""
    none, steering, manner = chances(user_text, embed, _shipped())
    return "none" if 1 - none < SURE else "steering" if steering >= manner else "manner"


def chances(user_text: str, embed: Embed, model: Model) -> Vector:
    """The chance of each kind, for the sentence that is least likely to be "none"."""
    suspicion = {each: 1 - model.by_words(each)[0] for each in sentences(user_text)}
    ranked = sorted(suspicion, key=lambda each: -suspicion[each])[:_MOST_EMBEDDED]
    suspects = [each for each in ranked if suspicion[each] >= WORTH_EMBEDDING]
    if not suspects:
        return np.array([1, 0, 0], np.float32)
    return min(map(model.by_both, suspects, embed(suspects)), key=lambda each: each[0])


def sentences(user_text: str) -> list[str]:
    """The user's own sentences, less those of one word, which mean little alone."""
    parts = map(str.strip, _BREAK.split(own_words(user_text)))
    return [part for part in parts if len(_WORD.findall(part.rstrip("?"))) > 1]


def terms(sentence: str) -> set[str]:
    """Stems and pairs of stems. The ends count, since an order begins with its verb."""
    stems = [word.replace("'", "")[:_STEM_LETTERS] for word in _WORD.findall(sentence)]
    return {*stems, *map(" ".join, pairwise(["^", *stems, "$"]))}


def softmax(scores: Vector) -> Vector:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


@cache
def _shipped() -> Model:
    shipped = files("ipse.drift").joinpath("weights", "meaning.npz")
    with shipped.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        listed = arrays["terms"].tobytes().decode().split("\n")
        words, both = (arrays[name].astype(np.float32) for name in ("words", "both"))
    return Model({term: row for row, term in enumerate(listed)}, words, both)
