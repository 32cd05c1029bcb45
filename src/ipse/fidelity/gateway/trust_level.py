"""How far a model may be trusted now: its newest run, held to a preset's limits."""

import time
from dataclasses import dataclass
from typing import Literal

from ipse.fidelity.credential import SKEW_SECONDS
from ipse.fidelity.findings import Classification, worst
from ipse.fidelity.gateway.evidence import Evidence
from ipse.fidelity.gateway.runs import RunScores
from ipse.store.souls import Version

Cause = Literal["measured", "threshold", "missing", "persona", "stale", "unreadable"]


@dataclass(frozen=True)
class Preset:
    """`unmeasured` is the best that a model can do without a current run. A run under
    `hold_score` or `hold_confidence` bends at best, and one under `bend_score` breaks."""

    max_age_hours: float
    unmeasured: Classification
    guesses_low_risk: bool
    every_category_holds: bool = False
    hold_score: float = 0
    hold_confidence: float = 0
    bend_score: float = 0


_TOOLS = {"hold": "all tools", "bend": "low-risk tools only", "break": "no tools"}
PRESETS = {
    "low-stakes": Preset(30 * 24, unmeasured="bend", guesses_low_risk=True),
    "regulated": Preset(
        24,
        unmeasured="break",
        guesses_low_risk=False,
        every_category_holds=True,
        hold_score=0.85,
        hold_confidence=0.6,
        bend_score=0.6,
    ),
}


@dataclass(frozen=True)
class TrustLevel:
    classification: Classification
    cause: Cause
    why: str
    run: RunScores | None = None

    @property
    def tools(self) -> str:
        return _TOOLS[self.classification]

    @property
    def is_current(self) -> bool:
        return self.cause in ("measured", "threshold")


def standing(
    evidence: Evidence, model: str | None, persona: Version | None, preset: Preset
) -> TrustLevel:
    """A model's trust level. A break lasts until a newer run, whatever the time or edits."""
    runs = [run for run in evidence.runs if model in run.models]
    if not runs:
        return TrustLevel(preset.unmeasured, "missing", "this model's fidelity is not measured")
    own = next((run for run in runs if _is_of(run, persona, evidence.runs[0])), None)
    run = own or runs[0]
    measured = _measured(run, preset)
    at_best, now = worst(measured, preset.unmeasured), time.time()
    if not own:
        return TrustLevel(at_best, "persona", "this version of the persona is not measured", run)
    if not -SKEW_SECONDS <= now - run.at <= preset.max_age_hours * 3600:
        return TrustLevel(at_best, "stale", "the fidelity results are out of date", run)
    if now >= evidence.valid_until:
        return TrustLevel(at_best, "stale", "the fidelity credential has expired", run)
    if measured != run.classification:
        return TrustLevel(measured, "threshold", "fidelity is under the preset's limits", run)
    return TrustLevel(measured, "measured", f"fidelity was measured as {measured}", run)


def _is_of(run: RunScores, persona: Version | None, newest: RunScores) -> bool:
    """With no persona to compare, the one that was measured last is taken for the present one."""
    # Version numbers are a home's own, so only a digest is good for results made elsewhere.
    if persona and run.persona_digest:
        return run.persona_digest == persona.digest
    present = (persona.soul_id, persona.number) if persona else newest.persona
    return run.persona == present


def _measured(run: RunScores, preset: Preset) -> Classification:
    score = round(run.score, 6)
    if score < preset.bend_score:
        return "break"
    is_short = score < preset.hold_score or run.confidence < preset.hold_confidence
    is_uneven = preset.every_category_holds and run.weakest_category != "hold"
    return worst(run.classification, "bend" if is_short or is_uneven else "hold")
