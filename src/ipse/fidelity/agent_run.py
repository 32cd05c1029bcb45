"""Measuring an agent with its own settings, for the gateway and for reflection."""

from collections.abc import Mapping
from typing import Any

from ipse.agent.agent import Agent
from ipse.errors import ModelError
from ipse.fidelity import aggregate
from ipse.fidelity.runner import Choices, Measurement
from ipse.fidelity.subject import Version


def measure(agent: Agent, *, model: str | None = None) -> list[dict[str, Any]]:
    """Run, store and return FidelityResults. Raises IpseError if it cannot measure."""
    [run] = Measurement(agent, Choices(models=[model] if model else [])).run()
    return run.results


def continuity(agent: Agent, candidate_files: Mapping[str, bytes]) -> dict[str, Any]:
    """The identity_continuity CategoryResult from the current persona to a proposed one.

    Stores nothing, and raises IpseError if it cannot measure.
    """
    found = Measurement(agent, Choices()).compare(Version.of(candidate_files))
    result = aggregate.category(aggregate.CONTINUITY, found)
    patterns = [f.judgment for f in found if f.judgment and f.indicator in aggregate.PRINCIPLED]
    if result is None or (patterns and all(judgment.score is None for judgment in patterns)):
        raise ModelError("The two versions' replies could not be judged; set task_model or judge.")
    return result
