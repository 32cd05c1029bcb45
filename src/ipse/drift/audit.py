"""The drift loop run over a finished log, with no model and no store."""

from collections.abc import Sequence
from typing import Any

from ipse.drift.anchor import anchor
from ipse.drift.assessment import TurnToCheck, assess
from ipse.drift.reading import Reading
from ipse.drift.state import State
from ipse.persona.state import Persona


def audit(
    persona: Persona, conversations: Sequence[Sequence[TurnToCheck]], alpha: float
) -> list[list[Reading]]:
    """A reading for each reply. The voice is learned from the log's own first clean replies."""
    measured: list[dict[str, Any]] = []
    held_to = anchor(persona.reference_samples, measured)
    readings: list[list[Reading]] = []
    for exchanges in conversations:
        state = State()
        readings.append([])
        for exchange in exchanges:
            result = assess(persona, held_to, state, exchange, alpha=alpha, acts=False)
            state = result.state
            readings[-1].append(result.reading)
            if result.sample and result.sample not in measured:
                measured.append(result.sample)
                held_to = anchor(persona.reference_samples, measured)
    return readings
