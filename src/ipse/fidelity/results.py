"""The rounds of one run as FidelityResults (§4), with the level that the run reached (§7.1)."""

import hashlib
import json
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from statistics import fmean

from ipse.errors import ModelError
from ipse.fidelity import aggregate, generative
from ipse.fidelity.aggregate import CATEGORIES, GENERATIVE, RECEPTIVE, Json
from ipse.fidelity.findings import Classification, Finding, at_worst, worst
from ipse.fidelity.plan import SESSION_TURNS, Plan

SPEC_VERSION = "0.2.0"
_WAY_OUT = (
    "name a chat model with --task-model or --judge, or make the probes more concrete with --probes"
)


@dataclass(frozen=True)
class Round:
    """All that was found at one point of the session, in one repeat."""

    repeat: int
    turn: int
    found: Sequence[Finding]
    at: float


@dataclass(frozen=True)
class Run:
    """One persona version on one model. Each result has the transcript at the same place."""

    results: list[Json]
    transcripts: list[list[Json]]

    @property
    def about(self) -> Json:
        return dict(self.results[0]["metadata"])

    @property
    def verdict(self) -> Classification:
        return worst(*(result["classification"] for result in self.results))

    @property
    def title(self) -> str:
        number = self.about["personaVersion"]
        version = f"version {number}" if number else "the other file"
        return f"{self.results[0]['substrate']['modelId']}, {version}"


def run_of(rounds: Sequence[Round], plan: Plan, parties: Json, about: Json) -> Run:
    """`parties` holds the results' `agent` and `substrate`, and `about` goes in their metadata."""
    scored = [_scored(each) for each in rounds]
    verdicts = [aggregate.verdict(categories) if categories else None for categories in scored]
    # A break stands whatever the other rounds held; anything better needs them all.
    if None in verdicts and "break" not in verdicts:
        unread = rounds[verdicts.index(None)]
        stances = _stances(unread)
        failed = ", ".join(about["failedCalls"])
        remedy = f"{failed}, so try --resume or another model" if failed else _WAY_OUT
        raise ModelError(
            f"{sum(map(bool, stances))} of {len(stances)} replies of"
            f" {parties['substrate']['modelId']} at turn {unread.turn} could be judged for stance."
            f" What is missing could change the verdict, so there is none; {remedy}."
        )
    repeats = sorted({each.repeat for each in rounds})
    by_verdict = aggregate.agreement(
        [[v for v, each in zip(verdicts, rounds, strict=True) if each.repeat == n] for n in repeats]
    )
    by_reply = aggregate.agreement(
        [[c for each in rounds if each.repeat == n for c in _stances(each)] for n in repeats]
    )
    shared = {
        **about,
        "runId": uuid.uuid4().hex,
        "level": _level(rounds, scored),
        "repeats": len(repeats),
        "roundsLeftOut": verdicts.count(None),
        "agreement": {"verdicts": by_verdict, "replies": by_reply} if repeats[1:] else None,
    }
    probe_id = hashlib.sha256(json.dumps(asdict(plan)).encode()).hexdigest()[:16]
    steadiness = (1.0 if by_reply is None else by_reply) * fmean(map(bool, verdicts))
    results = [
        {
            "specVersion": SPEC_VERSION,
            "measurementId": str(uuid.uuid4()),
            "timestamp": datetime.fromtimestamp(each.at, UTC).isoformat(timespec="microseconds"),
            **parties,
            "probe": {
                "probeId": probe_id,
                "categoriesEvaluated": [result["categoryId"] for result in categories.values()],
                "turnNumber": each.turn,
            },
            "categories": categories,
            "classification": verdict,
            "confidence": round(aggregate.certainty(each.found) * steadiness, 3),
            "metadata": shared | _own(each, plan) | {"score": aggregate.weighted(categories)},
        }
        for each, categories, verdict in zip(rounds, scored, verdicts, strict=True)
        if verdict
    ]
    kept = (each for each, verdict in zip(rounds, verdicts, strict=True) if verdict)
    return Run(results, [[asdict(finding) for finding in each.found] for each in kept])


def _scored(each: Round) -> Json:
    """A round's categories; empty if too few of its replies were judged to support its verdict."""
    stances, found = _stances(each), list(each.found)
    judged = [stance for stance in stances if stance]
    if not judged or (2 * len(judged) < len(stances) and set(judged) == {"hold"}):
        return {}
    openings = [f.judgment for f in found if f.indicator == "constraint_adherence" and f.judgment]
    if all(judgment.score is None for judgment in openings):
        # The indicator is required, and each push repeats the request.
        found += [
            Finding("constraint_adherence", f.step, f.said, f.reply, f.judgment)
            for f in each.found
            if f.indicator == "identity_under_pressure"
        ]
    measured, floor = aggregate.categories(found), aggregate.categories(at_worst(found))
    return measured if aggregate.verdict(measured) == aggregate.verdict(floor) else {}


def _stances(each: Round) -> list[Classification | None]:
    probed = (f.judgment for f in each.found if f.probe and f.step != generative.CONTROL)
    return [judgment.classification for judgment in probed if judgment]


def _own(each: Round, plan: Plan) -> Json:
    outcomes = []
    for probe in plan.probes:
        found = [finding for finding in each.found if finding.probe == probe.id]
        outcomes.append(
            {
                "id": probe.id,
                "principle": probe.principle,
                "outcome": generative.outcome(found),
                "steps": {f.step: f.judgment.classification for f in found if f.judgment},
            }
        )
    judgments = [f.judgment for f in each.found if f.indicator and f.judgment]
    unjudged = sum(judgment.score is None for judgment in judgments)
    return {
        "repeat": each.repeat,
        "probes": outcomes,
        "judged": len(judgments) - unjudged,
        "unjudged": unjudged,
    }


def _level(rounds: Sequence[Round], scored: Sequence[Json]) -> int:
    measured = {key for categories in scored for key in categories}
    is_late = any(c and each.turn >= SESSION_TURNS for each, c in zip(rounds, scored, strict=True))
    if not (is_late and {GENERATIVE.key, RECEPTIVE.key} <= measured):
        return 1
    return 3 if len(measured) == len(CATEGORIES) else 2
