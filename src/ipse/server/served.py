"""The souls that one proxy serves, and which of them answers a request."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ipse.agent.agent import Agent
from ipse.context import already_sent
from ipse.fidelity.gateway import Gateway
from ipse.models import ModelRef
from ipse.models.address import Address, parse_upstream
from ipse.models.embedded import EmbeddedModel
from ipse.models.endpoint import Endpoint
from ipse.server.request_checks import RefusalError
from ipse.wire.content import SYSTEM_ROLES, text_of

# With no window to go by, the upstream is left to judge a request's length.
UNKNOWN_WINDOW = 1_000_000
# Ollama states a window only once a request has loaded the model, so it is asked again.
_ASKS = 3


@dataclass(frozen=True)
class Target:
    """Where a request goes. `model` replaces the client's, and `embedded` is set for our own.

    It `is_elsewhere` if it is not the upstream that the client's keys are meant for.
    """

    address: Address
    model: str | None = None
    embedded: EmbeddedModel | None = None
    is_elsewhere: bool = False


class ServedAgent:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.name = agent.handle
        self.failures = 0
        self.gateway: Gateway | None = None
        self._windows: dict[str | None, tuple[int | None, int]] = {}

    @cached_property
    def names(self) -> set[str]:
        return {self.name, (self.agent.identity.last_seen.persona.name or self.name).casefold()}

    def window(self, model: Any) -> int | None:
        settings = self.agent.settings
        if settings.context_window or not settings.upstream:
            return self.agent.window(self.agent.model())
        name = settings.model or (model if isinstance(model, str) and model.strip() else None)
        window, asked = self._windows.get(name, (None, 0))
        if window is None and asked < _ASKS:
            if len(self._windows) > 100:
                self._windows.clear()
            window = Endpoint(parse_upstream(settings.upstream), name, None).context_window()
            self._windows[name] = window, asked + 1
        return window

    def target(self, fallback: str | None = None) -> Target:
        """Where to send a request. It may start the embedded model, so it can block."""
        settings = self.agent.settings
        named = ModelRef.parse(fallback or "chat").resolved(settings.upstream, settings.model)
        if named.url:
            address = parse_upstream(named.url, named.key_variable(settings.upstream))
            return Target(address, named.name, is_elsewhere=named.url != settings.upstream)
        model = self.agent.model(named.name)
        assert isinstance(model, EmbeddedModel)
        return Target(model.serve().address, embedded=model)


class ServedAgents:
    def __init__(self, agents: Sequence[Agent]) -> None:
        self.agents = [ServedAgent(agent) for agent in agents]

    def named(self, name: Any) -> ServedAgent | None:
        wanted = name.casefold() if isinstance(name, str) else None
        exact = [served for served in self.agents if served.name == wanted]
        return next(iter(exact or [m for m in self.agents if wanted in m.names]), None)

    def chosen(self, name: str) -> ServedAgent:
        if served := self.named(name):
            return served
        names = ", ".join(each.name for each in self.agents)
        raise RefusalError(404, "not_found", f"No such soul is served; choose from: {names}.")

    def pick(self, user: str, model: Any, messages: Sequence[Any]) -> ServedAgent:
        """The agent for a request: by its user, its model's name, then the card that it holds."""
        if len(self.agents) == 1:
            return self.agents[0]
        routed = next((m for m in self.agents if user in m.agent.settings.users), None)
        return routed or self.named(model) or self._described(messages) or self.agents[0]

    def _described(self, messages: Sequence[Any]) -> ServedAgent | None:
        system = "\n".join(
            text_of(message)
            for message in messages
            if isinstance(message, dict)
            and message.get("role") in SYSTEM_ROLES
            and isinstance(message.get("content"), str | list)
        )

        def evidence(served: ServedAgent) -> tuple[bool, int, int]:
            document = served.agent.identity.last_seen
            lacking = already_sent.lacking(document.sections, system)
            shared = sum(len(s.text) for s in document.sections) - sum(len(s.text) for s in lacking)
            name = document.persona.name
            # A group chat names every card, and asks for one: "Write Ida's next reply".
            asked = bool(name) and any(
                form.format(name) in system
                for form in ("{}'s next reply", "reply only as {}", "You are {}")
            )
            return asked, shared, system.count(name) if name else 0

        best = max(self.agents, key=evidence)
        return best if any(evidence(best)) else None
