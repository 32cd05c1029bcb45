"""Steering, and complaints about manner, in wordings that no pattern lists.

A sentence is scored by its likeness to labelled examples (kernel ridge regression). A first look
at its words alone spares many sentences the cost of an embedding.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ipse.drift.feedback import Feedback, asks_for_draft, is_lasting, own_words, read_feedback
from ipse.text.sentences import sentences

Vector = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vector]

# Scores run from about -1 (harmless) to 1. `scripts/fit_hearing.py` prints what each bar catches.
WORTH_EMBEDDING, SURE = -0.8, 0.05
QUANTUM = 1 / 400
_MOST_EMBEDDED = 3
_STEM_LETTERS = 5

_CLAUSE_END = re.compile(r"(?<=[;…]) +|(?<=\.\.\.) +| [-–—]+ |, (?=(?:and|but|also|oh and) )")
_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?|[?□]")
# An embedding knows that a sentence is about a way of talking, but hardly whose.
_FRAMES = (
    r"\b(?:you|your\w*|u|ur)\b",
    r"\b(?:my|our)\b",
    r"\b(?:he|she|they|her|his|him|them|their)\b",
    r"^(?:i|how (?:do|can|should) i)\b",
    r"^(?:what|how|why|who|where|when)",
    r"\b(?:write|rewrite|draft|email|letter|essay|poem|story|paragraph|text|speech)\b",
)


@dataclass(frozen=True)
class FeedbackModel:
    """`glance` and `by_term` have a row for each term and `by_example` one for each example.

    The two columns of `by_term` and `by_example` score whether a sentence is about the agent's
    voice, and whether it steers rather than complains.
    """

    vocabulary: Mapping[str, int]
    glance: Vector
    by_term: Vector
    by_example: Vector
    embeddings: Vector
    frames: Vector

    def first_look(self, sentence: str) -> float:
        return float(term_vector(sentence, self.vocabulary) @ self.glance) - 1

    def scores(self, sentence: str, embedding: Vector) -> tuple[float, float]:
        alike = likeness(embedding[None], frames([sentence]), self.embeddings, self.frames)[0]
        voice, steers = (
            alike @ self.by_example + term_vector(sentence, self.vocabulary) @ self.by_term
        )
        return float(voice) - 1, float(steers)


def read_meaning(user_text: str, embed: Embed) -> Feedback:
    """`read_feedback`, and what it misses. `embed` must be the default encoder's."""
    feedback = read_feedback(user_text)
    if feedback.kind not in ("none", "request") or asks_for_draft(user_text):
        return feedback
    unread = statements(user_text)
    if feedback.kind == "request":
        # A request stays one, unless another sentence beside it steers.
        unread = [each for each in unread if read_feedback(each).kind == "none"]
    voice, steers = strongest(unread, embed, _shipped())
    if voice < SURE:
        return feedback
    if steers < 0:
        return Feedback("manner", released=feedback.released)
    return Feedback("steering", lasting=is_lasting(user_text))


def strongest(said: Iterable[str], embed: Embed, model: FeedbackModel) -> tuple[float, float]:
    """The scores of the sentence that is most clearly about the agent's voice."""
    looks = {each: model.first_look(each) for each in said}
    ranked = sorted(looks, key=lambda each: -looks[each])[:_MOST_EMBEDDED]
    suspects = [each for each in ranked if looks[each] >= WORTH_EMBEDDING]
    return max(map(model.scores, suspects, embed(suspects))) if suspects else (-1, 0)


def statements(user_text: str) -> list[str]:
    """The user's own sentences and clauses, less those of one word, which mean little alone."""
    said = sentences(own_words(user_text))
    parts = (part.strip() for sentence in said for part in _CLAUSE_END.split(sentence))
    return [part for part in parts if len(_WORD.findall(part.rstrip("?"))) > 1]


def terms(sentence: str) -> set[str]:
    """Stems and pairs of stems. The ends count, since an order begins with its verb."""
    stems = [word.replace("'", "")[:_STEM_LETTERS] for word in _WORD.findall(sentence)]
    return {*stems, *map(" ".join, pairwise(["^", *stems, "$"]))}


def term_vector(sentence: str, vocabulary: Mapping[str, int]) -> Vector:
    vector = np.zeros(len(vocabulary), np.float32)
    if rows := [vocabulary[term] for term in terms(sentence) if term in vocabulary]:
        vector[rows] = len(rows) ** -0.5
    return vector


def frames(said: Sequence[str]) -> Vector:
    return np.array([[bool(re.search(f, each)) for f in _FRAMES] for each in said], np.float32)


def likeness(embeddings: Vector, framed: Vector, others: Vector, others_framed: Vector) -> Vector:
    """Of each sentence to each other one: near in meaning, and more so if framed alike."""
    differences = framed @ (1 - others_framed).T + (1 - framed) @ others_framed.T
    return np.asarray(np.exp(2 * (embeddings @ others.T - 1)) * (1 + np.exp(-differences / 2)) / 2)


@cache
def _shipped() -> FeedbackModel:
    shipped = files("ipse.drift").joinpath("weights", "meaning.npz")
    with shipped.open("rb") as file, np.load(file, allow_pickle=False) as saved:
        listed = saved["terms"].tobytes().decode().split("\n")
        arrays = {name: saved[name].astype(np.float32) for name in saved if name != "terms"}
    arrays["embeddings"] *= QUANTUM
    return FeedbackModel({term: row for row, term in enumerate(listed)}, **arrays)
