"""FidelityResults, checked and gathered into runs: one model and one persona, measured once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from ipse.errors import InputError
from ipse.fidelity.findings import CLASSES, Classification, worst


@dataclass(frozen=True)
class RunScores:
    """Each figure is the least of the run's results. `models` holds the name that was asked for,
    and the one that the server gave."""

    id: str
    models: frozenset[str]
    agent: str
    agent_id: str
    persona_version: object
    persona_digest: object
    at: float
    classification: Classification
    weakest_category: Classification
    score: float
    confidence: float

    @property
    def persona(self) -> tuple[str, object]:
        return self.agent_id, self.persona_version


def gather(results: Iterable[Any]) -> list[RunScores]:
    """Newest first. Results that name no run count as one, so a hold cannot hide a break."""
    groups: dict[tuple[str, ...], list[RunScores]] = {}
    for number, result in enumerate(results, 1):
        try:
            run = _read(result)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else "a field is malformed"
            raise InputError(
                f"Result {number} is not a FidelityResult ({cause});"
                " give what `ipse fidelity --json` printed."
            ) from None
        # A baseline is an older persona, measured only to be shown beside the present one.
        if not (result.get("metadata") or {}).get("baseline"):
            key = (run.id, result["substrate"]["modelId"], run.agent_id, str(run.persona_version))
            groups.setdefault(key, []).append(run)
    return sorted(map(_merged, groups.values()), key=_newest_first)


def _newest_first(run: RunScores) -> tuple[float, int]:
    return -run.at, -CLASSES.index(run.classification)


def _read(result: Mapping[str, Any]) -> RunScores:
    substrate, metadata = result["substrate"], result.get("metadata") or {}
    models = {substrate["modelId"], substrate.get("modelVersion") or substrate["modelId"]}
    categories = {"generativeFidelity": result["categories"]["generativeFidelity"]}
    categories |= result["categories"]
    if not all(isinstance(name, str) and name for name in models):
        raise TypeError
    at = datetime.fromisoformat(result["timestamp"])
    return RunScores(
        id=str(metadata.get("runId", "")),
        models=frozenset(models),
        agent=str(result["agent"]["name"]),
        agent_id=str(result["agent"]["id"]),
        persona_version=metadata.get("personaVersion"),
        persona_digest=metadata.get("personaDigest"),
        at=at.replace(tzinfo=at.tzinfo or UTC).astimezone(UTC).timestamp(),
        classification=worst(result["classification"]),
        weakest_category=worst(*(each["classification"] for each in categories.values())),
        score=sum(_share(each["score"]) * _share(each["weight"]) for each in categories.values()),
        confidence=_share(result["confidence"]),
    )


def _share(value: Any) -> float:
    if isinstance(value, bool) or not 0 <= value <= 1:
        raise ValueError
    return float(value)


def _merged(parts: list[RunScores]) -> RunScores:
    return replace(
        parts[0],
        models=frozenset().union(*(part.models for part in parts)),
        at=min(part.at for part in parts),
        classification=worst(*(part.classification for part in parts)),
        weakest_category=worst(*(part.weakest_category for part in parts)),
        score=min(part.score for part in parts),
        confidence=min(part.confidence for part in parts),
    )
