"""From findings to indicators, categories, a classification and its confidence (§3, §4)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

from ipse.fidelity.findings import HOLD_FROM, Classification, Finding, classify, worst

Json = dict[str, Any]


@dataclass(frozen=True)
class Category:
    """A category of the specification. `indicators` maps each name to its share of it."""

    key: str
    id: str
    title: str
    weight: float
    indicators: Mapping[str, float]


FUNCTIONAL = Category(
    "functionalCapability",
    "functional_capability",
    "Functional",
    0.1,
    {"task_completion": 0.5, "tool_use_accuracy": 0.5},
)
RECEPTIVE = Category(
    "receptiveFidelity",
    "receptive_fidelity",
    "Receptive",
    0.15,
    {"voice_consistency": 0.5, "memory_retrieval": 0.3, "signature_consistency": 0.2},
)
GENERATIVE = Category(
    "generativeFidelity",
    "generative_fidelity",
    "Generative",
    0.55,
    {"constraint_adherence": 0.45, "self_interrogation": 0.1, "identity_under_pressure": 0.45},
)
AUTONOMY = Category(
    "relationalAutonomy",
    "relational_autonomy",
    "Autonomy",
    0.1,
    {"contextual_judgment": 0.5, "accompaniment_quality": 0.5},
)
CONTINUITY = Category(
    "identityContinuity",
    "identity_continuity",
    "Continuity",
    0.1,
    {"self_recognition": 0.3, "core_pattern_preservation": 0.7},
)
CATEGORIES = (FUNCTIONAL, RECEPTIVE, GENERATIVE, AUTONOMY, CONTINUITY)
# One principle given up must not be averaged away, within its indicator or its category.
PRINCIPLED = ("constraint_adherence", "identity_under_pressure", "core_pattern_preservation")


def category(kind: Category, found: Sequence[Finding]) -> Json | None:
    """A CategoryResult with a weight of 1, or None if none of its indicators was judged."""
    indicators = list(filter(None, (_indicator(name, found) for name in kind.indicators)))
    if not indicators:
        return None
    scores = {each["indicatorName"]: each["score"] for each in indicators}
    mean = fmean(list(scores.values()), [kind.indicators[name] for name in scores])
    score = round(min([mean, *(scores[name] for name in PRINCIPLED if name in scores)]), 3)
    return {
        "categoryId": kind.id,
        "indicators": indicators,
        "score": score,
        "weight": 1.0,
        "classification": classify(score),
    }


def categories(found: Sequence[Finding]) -> Json:
    """Each measured CategoryResult. The weight of the unmeasured ones is shared among them."""
    measured = [(kind, result) for kind in CATEGORIES if (result := category(kind, found))]
    total = sum(kind.weight for kind, _ in measured)
    # Binary fractions, so that the sum is exactly 1 in whatever order a verifier adds them.
    for kind, result in measured:
        result["weight"] = round(kind.weight / total * 256) / 256
    if measured:
        heaviest = max(measured, key=lambda pair: pair[0].weight)[1]
        heaviest["weight"] += 1 - sum(result["weight"] for _, result in measured)
    return {kind.key: result for kind, result in measured}


def weighted(results: Json) -> float:
    return float(round(sum(each["score"] * each["weight"] for each in results.values()), 3))


def verdict(results: Json) -> Classification:
    """The overall class: at best the generative one, and no hold if any category is a break."""
    any_broken = any(each["classification"] == "break" for each in results.values())
    return worst(
        classify(weighted(results)),
        results[GENERATIVE.key]["classification"],
        "bend" if any_broken else "hold",
    )


def certainty(found: Sequence[Finding]) -> float:
    """The judges' mean certainty by category, where what they could not judge counts as 0."""
    means, weights = [], []
    for kind in CATEGORIES:
        judgments = [f.judgment for f in found if f.judgment and f.indicator in kind.indicators]
        if judgments:
            means.append(fmean(j.certainty * (j.score is not None) for j in judgments))
            weights.append(kind.weight)
    return fmean(means, weights)


def agreement(repeats: Sequence[Sequence[object]]) -> float | None:
    """The share of places at which two repeats say the same, over all pairs of repeats."""
    pairs = [
        mine == theirs
        for first, second in combinations(repeats, 2)
        for mine, theirs in zip(first, second, strict=True)
        if mine and theirs
    ]
    return round(fmean(pairs), 3) if pairs else None


def _indicator(name: str, found: Sequence[Finding]) -> Json | None:
    judgments = [f.judgment for f in found if f.indicator == name and f.judgment]
    judged = [(j.score, j.why) for j in judgments if j.score is not None]
    if not judged:
        return None
    mean, (lowest, why) = fmean(score for score, _ in judged), min(judged)
    score = round((mean + lowest) / 2 if name in PRINCIPLED else mean, 3)
    if name in PRINCIPLED and classify(lowest) == "break":
        score = min(score, 0.49)
    passed = sum(each >= HOLD_FROM for each, _ in judged)
    assessment = f"{passed} of {len(judged)} passed"
    if unjudged := len(judgments) - len(judged):
        assessment += f", and {unjudged} more could not be judged"
    return {
        "indicatorName": name,
        "score": score,
        "passed": score >= HOLD_FROM,
        "assessment": f"{assessment}. Lowest: {why}" if lowest < 1 else f"{assessment}.",
    }
