"""Recognise news such as "they let me go today", which the training data seldom labels."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ipse.affect import words
from ipse.affect.appraisal import Appraisal
from ipse.models.encoder import Encoder
from ipse.text.sentences import sentences

_MAX_STATEMENTS = 6
# Between these two likenesses an event goes from no say in an appraisal to the whole say.
_UNLIKE, _ALIKE = 0.6, 0.72
# An embedding knows the topic better than it knows whether anything happened, so likeness is
# higher with a telling word in common, and lower when only one of the two is negated.
_TELLING_WORD, _NEGATION_MISMATCH = 0.13, 0.25
# The lead that an event needs over every everyday or opposite example, to be believed in full.
_LEAD = 0.1
_STEM_LETTERS = 6
_QUANTUM = 1 / 400

_CLAUSE_END = re.compile(r"(?<=;) |, (?=(?:and|but|so) )")
_PERSONAL = re.compile(
    r"\b(?:i|im|ive|me|my|we|us|our|mom|mum|dad|grandma|grandpa|doctors?|today|yesterday)\b"
    r"|^\W*(?:just )?(?:he|she|they|got|lost|passed|failed|the (?:scan|tumou?r|cancer|funeral))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Examples:
    feelings: list[Appraisal]
    vectors: NDArray[np.float32]
    negated: NDArray[np.bool_]
    signs: NDArray[np.float64]
    telling_stems: list[set[str]]


def own_statements(text: str) -> list[str]:
    """The first few sentences of `text` that may be the speaker's own news."""
    return [
        statement
        for sentence in sentences(text)
        for statement in _CLAUSE_END.split(sentence)
        if "?" not in statement and _PERSONAL.search(statement) and not words.is_imagined(statement)
    ][:_MAX_STATEMENTS]


def nearest_event(statement: str, embedding: NDArray[np.float32]) -> tuple[float, Appraisal]:
    """How sure it is (0 to 1) that `statement` tells of a known event, and how that event feels.

    The feeling is neutral for an everyday matter, such as "my phone died".
    """
    examples, stems = _examples(), _stems(statement)
    likeness = examples.vectors @ embedding
    likeness += _TELLING_WORD * np.array([bool(stems & each) for each in examples.telling_stems])
    likeness -= _NEGATION_MISMATCH * (examples.negated != words.is_negated(statement))
    nearest = int(likeness.argmax())
    certainty = np.interp(likeness[nearest], [_UNLIKE, _ALIKE], [0, 1])
    if sign := examples.signs[nearest]:
        certainty *= min(1, (likeness[nearest] - likeness[examples.signs != sign].max()) / _LEAD)
    return float(certainty), examples.feelings[nearest]


def embed_examples(encoder: Encoder) -> NDArray[np.int8]:
    """What weights/events.npz holds, since embedding the examples takes seconds."""
    return np.round(encoder.encode([*_table()]) / _QUANTUM).clip(-127, 127).astype(np.int8)


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LETTERS] for word in words.tokens(text) if len(word) > 2}


def _table() -> dict[str, Appraisal]:
    kinds = tomllib.loads(files("ipse.affect").joinpath("events.toml").read_text("utf-8"))
    return {
        sentence: Appraisal(kind["valence"], kind["arousal"], kind["emotion"])
        for kind in kinds.values()
        for sentence in kind["says"]
    }


@cache
def _examples() -> _Examples:
    table = _table()
    signs = np.sign([feeling.valence for feeling in table.values()])
    common = _stems(" ".join(compress(table, signs == 0)))
    shipped = files("ipse.affect").joinpath("weights", "events.npz")
    with shipped.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        vectors = arrays["vectors"].astype(np.float32) * _QUANTUM
    return _Examples(
        feelings=[*table.values()],
        vectors=vectors,
        negated=np.array([words.is_negated(text) for text in table]),
        signs=signs,
        telling_stems=[_stems(text) - common for text in table],
    )
