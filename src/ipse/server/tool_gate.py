"""Ask the fidelity gateway whether the tool calls in a proxied reply may be made."""

from typing import Any

from ipse.fidelity.gateway.gateway import check_relayed
from ipse.models import ModelRef
from ipse.server.served import ServedAgent
from ipse.turn.delivery import Gate


def gate(served: ServedAgent, requested: Any, fallback: str | None) -> Gate | None:
    gateway, settings = served.gateway, served.agent.settings
    if gateway is None:
        return None
    # A client's name must never be read as URL#NAME, or it could aim the probes.
    is_plain = isinstance(requested, str) and "://" not in requested and requested.strip()
    clients = requested if settings.upstream and is_plain else None
    asked_for = fallback or settings.model or clients

    def denial(tool: str, answered: str | None) -> str | None:
        named = ModelRef.parse(fallback).name if fallback else asked_for
        decision = check_relayed(gateway, tool, asked_for, answered or named)
        return None if decision.allowed else decision.reason

    return denial
