"""What the home has recorded about an agent: fidelity runs, and the notices for its owner."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any

from fastapi import Query
from pydantic import FiniteFloat, TypeAdapter

from ipse.fidelity import agent_run, summary
from ipse.fidelity.aggregate import CATEGORIES
from ipse.fidelity.findings import Classification
from ipse.fidelity.results import Run
from ipse.server.access import ADMIN
from ipse.server.api.arguments import Arguments, Id, PageQuery, RowId
from ipse.server.api.context import Context, not_found
from ipse.server.api.route import api_router, keys
from ipse.text.dates import local_time

router = api_router()
_RUN: TypeAdapter[tuple[float, str]] = TypeAdapter(tuple[FiniteFloat, Id])
_EVENT: TypeAdapter[int] = TypeAdapter(RowId)


@dataclass(frozen=True)
class CategoryScore:
    """The worst of a run's rounds. Both are null if the category was not measured."""

    id: str
    name: str
    score: float | None
    classification: Classification | None


@dataclass(frozen=True)
class RunSummary:
    """One persona version on one model. `principles` says what became of each that was probed."""

    id: str
    at: datetime
    model: str
    persona_version: int
    verdict: Classification
    level: int
    confidence: float
    categories: list[CategoryScore]
    principles: dict[str, str]


@dataclass(frozen=True)
class Runs:
    items: list[RunSummary]
    next: str | None


@router.get("/fidelity", openapi_extra=keys(ADMIN))
def fidelity_runs(context: Context, given: Annotated[PageQuery, Query()]) -> Runs:
    """Past fidelity runs, the newest first."""
    found = agent_run.past_runs(context.agent, given.place(_RUN), given.limit + 1)
    ids, following = given.page(list(found), lambda run_id: (found[run_id], run_id))
    return Runs([_summary(agent_run.past_run(context.agent, i)) for i in ids], following)


class RunQuery(Arguments):
    id: Id


@dataclass(frozen=True)
class RunDetail:
    """`results` are FidelityResults, and each has its transcript at the same place."""

    summary: RunSummary
    facts: dict[str, str]
    results: list[dict[str, Any]]
    transcripts: list[list[dict[str, Any]]]


@router.get("/fidelity/run", openapi_extra=keys(ADMIN))
def fidelity_run(context: Context, given: Annotated[RunQuery, Query()]) -> RunDetail:
    """One run, with every probe and reply."""
    run = agent_run.past_run(context.agent, given.id, with_transcripts=True)
    if not run.results:
        raise not_found("run")
    return RunDetail(_summary(run), summary.facts(run), run.results, run.transcripts)


@dataclass(frozen=True)
class Notice:
    id: int
    kind: str
    message: str
    at: datetime


@dataclass(frozen=True)
class Notices:
    """`counts` is by kind, for all pages."""

    items: list[Notice]
    next: str | None
    counts: dict[str, int]


@router.get("/events", openapi_extra=keys(ADMIN))
def events(context: Context, given: Annotated[PageQuery, Query()]) -> Notices:
    """What the owner was told, the newest first: lost rules, cuts, denials and failures."""
    found = context.agent.notices.page(given.place(_EVENT), given.limit + 1)
    rows, following = given.page(found, lambda row: row["id"])
    items = [replace(Notice(**row), at=local_time(row["at"])) for row in rows]
    return Notices(items, following, context.agent.notices.counts())


def _summary(run: Run) -> RunSummary:
    return RunSummary(
        id=run.about["runId"],
        at=datetime.fromisoformat(run.results[-1]["timestamp"]),
        model=run.results[0]["substrate"]["modelId"],
        persona_version=run.about["personaVersion"],
        verdict=run.verdict,
        level=run.about["level"],
        confidence=summary.confidence(run),
        categories=[
            CategoryScore(kind.key, kind.title, *(summary.category(run, kind) or (None, None)))
            for kind in CATEGORIES
        ],
        principles=summary.outcomes(run),
    )
