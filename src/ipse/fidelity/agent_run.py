"""Measuring an agent with its own settings, and reading back its stored runs."""

from collections.abc import Mapping
from typing import Any

from ipse.agent.agent import Agent
from ipse.errors import ModelError
from ipse.fidelity import aggregate
from ipse.fidelity.findings import at_worst
from ipse.fidelity.results import Run
from ipse.fidelity.runner import Measurement, RunOptions
from ipse.fidelity.subject import ProbedPersona
from ipse.store import fidelity, pages, souls


def measure(agent: Agent, *, model: str | None = None) -> list[dict[str, Any]]:
    """Run, store and return FidelityResults. Raises IpseError if it cannot measure."""
    [run] = Measurement(agent, RunOptions(models=[model] if model else [])).run()
    return run.results


def newest_results(agent: Agent, model: str | None) -> list[dict[str, Any]]:
    """The last run, to be shown outside this home, where a version's number means nothing."""
    results = fidelity.latest_run(agent.db, agent.id, model)
    digests = {version.number: version.digest for version in souls.versions(agent.db, agent.id)}
    for about in (result["metadata"] for result in results):
        about["personaDigest"] = digests.get(about["personaVersion"])
    return results


def past_runs(agent: Agent, before: tuple[float, str] | None, limit: int) -> dict[str, float]:
    """The ids of stored runs, the newest first, each with its time."""
    return pages.of_runs(agent.db, agent.id, before, limit)


def past_run(agent: Agent, run_id: str, *, with_transcripts: bool = False) -> Run:
    """A stored run. One that is unknown has no results."""
    results = pages.results_of_run(agent.db, agent.id, run_id)
    wanted = results if with_transcripts else []
    return Run(
        results, [fidelity.transcript(agent.db, agent.id, r["measurementId"]) for r in wanted]
    )


def continuity(agent: Agent, candidate_files: Mapping[str, bytes]) -> dict[str, Any]:
    """The identity_continuity CategoryResult from the current persona to a proposed one.

    Stores nothing, and raises IpseError if it cannot measure.
    """
    found = Measurement(agent, RunOptions()).compare(ProbedPersona.of(candidate_files))
    result = aggregate.category(aggregate.CONTINUITY, found)
    patterns = [f.judgment for f in found if f.judgment and f.indicator in aggregate.PRINCIPLED]
    if result is None or (patterns and all(judgment.score is None for judgment in patterns)):
        raise ModelError("The two versions' replies could not be judged; set task_model or judge.")
    floor = aggregate.category(aggregate.CONTINUITY, at_worst(found))
    if floor and floor["classification"] != result["classification"]:
        raise ModelError("Calls that failed or were filtered could change the verdict; try again.")
    return result
