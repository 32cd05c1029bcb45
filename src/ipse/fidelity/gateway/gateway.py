"""The gateway: the guard's policy decides first, then the model's trust level."""

import inspect
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Protocol, Self

from ipse.agent.agent import Agent
from ipse.agent.guard_policy import named_policy
from ipse.drift.reanchor import ask_for_rebase
from ipse.errors import InputError, IpseError
from ipse.fidelity.findings import Classification
from ipse.fidelity.gateway import risk
from ipse.fidelity.gateway.escalation import Escalation, OnEscalate
from ipse.fidelity.gateway.evidence import EvidenceSource, Given
from ipse.fidelity.gateway.reprober import Reprober
from ipse.fidelity.gateway.trust_level import PRESETS, TrustLevel, standing
from ipse.store import souls
from ipse.store.notices import log


class SoulLike(Protocol):
    """A Soul or an AsyncSoul, which are in a layer above this one."""

    @property
    def persona(self) -> object: ...


@dataclass(frozen=True)
class Decision:
    """True if the call may be made. `classification` is the model's, after the gateway's limits."""

    allowed: bool
    classification: Classification
    reason: str

    def __bool__(self) -> bool:
        return self.allowed


class Gateway:
    """Decides on tool calls by fidelity: hold allows, bend allows low-risk tools, break none.

    `source` is a soul, whose stored results are used, or results: a list, a credential, or a file
    of either. Results are checked against the persona of `soul`, if that is given as well.
    """

    def __init__(
        self,
        source: SoulLike | Given,
        *,
        preset: str = "low-stakes",
        max_age_hours: float | None = None,
        low_risk: Sequence[str] | None = None,
        trust: str | Sequence[str] = (),
        soul: SoulLike | None = None,
        policy: str | os.PathLike[str] | None = None,
        reprobe_hours: float | None = None,
        reanchor: bool = True,
        on_escalate: OnEscalate | None = None,
        webhook: str | None = None,
    ) -> None:
        if not isinstance(preset, str) or preset.lower() not in PRESETS:
            raise InputError(f"preset must be {' or '.join(PRESETS)}, not {preset!r:.40}.")
        self._preset = PRESETS[preset.lower()]
        if max_age_hours is not None:
            self._preset = replace(self._preset, max_age_hours=_hours("max_age", max_age_hours))
        self._low_risk = None if low_risk is None else _texts("low_risk", low_risk)
        self._floor = named_policy(policy)
        stored = _agent_of(source)
        self._agent = stored or _agent_of(soul)
        if soul is not None and _agent_of(soul) is None:
            raise InputError("soul must be a Soul; open it with Soul.open first.")
        if not isinstance(reanchor, bool):
            raise InputError("reanchor must be true or false.")
        self._reanchor = reanchor
        self._fault = ""
        if on_escalate and (not callable(on_escalate) or inspect.iscoroutinefunction(on_escalate)):
            raise InputError("on_escalate must be a plain function of one argument.")
        given: Any = stored or source
        self._source = EvidenceSource(given, _texts("trust", trust))
        self._escalation = Escalation(self._tell, on_escalate, webhook)
        self._reprober = None if reprobe_hours is None else self._reprobing(stored, reprobe_hours)
        if self._reprober:
            self._reprober.start()

    def check(self, tool: str, arguments: object = None, *, model: str | None) -> Decision:
        """Decide on a call that `model` made. What cannot be checked is denied."""
        if not isinstance(tool, str) or not isinstance(model, str | None):
            raise InputError("tool and model must be names, as text.")
        if self._floor and (reason := self._floor.denial(tool, arguments)):
            classification = self._standing(model).classification
            return Decision(False, classification, f"The policy denies it: {reason}")
        if model and self._agent and self._agent.settings.upstream and "://" not in model:
            self._watch(model, model)
        return self._decide(tool, model)

    def close(self) -> None:
        """Stop re-probing, and send the reports that are waiting."""
        if self._reprober:
            self._reprober.close()
        self._escalation.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _watch(self, asked_for: str | None, model: str) -> None:
        """Have `model` re-probed, by the name that gets it."""
        if self._reprober and self._agent:
            is_own = asked_for == self._agent.settings.model
            self._reprober.watch(None if is_own else asked_for, model)

    def _decide(self, tool: str, model: str | None) -> Decision:
        now = self._standing(model)
        allowed = now.classification == "hold"
        if not allowed:
            allowed = now.classification == "bend" and self._is_low_risk(tool)
            self._respond(now, model, None if allowed else tool)
        reason = f"The fidelity gateway allows {now.tools}: {now.why}."
        return Decision(allowed, now.classification, reason)

    def _standing(self, model: str | None) -> TrustLevel:
        try:
            version = None
            if agent := self._agent:
                agent.identity.current()
                version = souls.latest_version(agent.db, agent.id)
            evidence = self._source.current()
        except IpseError as error:
            if self._fault != str(error):
                self._fault = str(error)
                log.warning("The gateway denies every call until this is put right: %s", error)
            return TrustLevel(
                "break", "unreadable", "the fidelity results cannot be read or trusted"
            )
        self._fault = ""
        return standing(evidence, model, version, self._preset)

    def _is_low_risk(self, tool: str) -> bool:
        if self._low_risk is not None:
            return any(fnmatchcase(tool, pattern) for pattern in self._low_risk)
        return self._preset.guesses_low_risk and risk.only_reads(tool)

    def _respond(self, now: TrustLevel, model: str | None, denied: str | None) -> None:
        """To a standing other than hold. `denied` is the tool that it has just cost, if any."""
        agent = self._agent
        if agent and self._reanchor and now.is_current and now.run:
            ask_for_rebase(agent.monitor, now.run.id)
        if denied is not None or now.is_current:
            measured_as = now.run.agent if now.run else None
            name = agent.identity.last_seen.persona.name if agent else measured_as
            self._escalation.report(now, name, model, denied)

    def _measured(self, model: str | None) -> None:
        if (now := self._standing(model)).classification != "hold":
            self._respond(now, model, None)

    def _reprobing(self, agent: Agent | None, hours: float) -> Reprober:
        if agent is None:
            raise InputError(
                "reprobe_hours needs a soul's own results, not results from elsewhere."
            )
        if _hours("reprobe", hours) >= self._preset.max_age_hours:
            raise InputError(
                f"Results lapse after {self._preset.max_age_hours:g} hours; lower reprobe_hours."
            )
        from ipse.fidelity.calls import Substrate

        reprober = Reprober(agent, hours, self._standing, self._measured)
        if own := Substrate.of(agent, None).label:
            reprober.watch(None, own)
        return reprober

    def _tell(self, message: str) -> None:
        if self._agent and not self._agent.db.closed:
            self._agent.notices.tell("gateway", message)
        else:
            log.warning("%s", message)


def summary(gateway: Gateway) -> str:
    """What each model may do now, in one line."""
    models = dict.fromkeys(min(run.models) for run in gateway._source.current().runs)
    standings = {model: gateway._standing(model) for model in models}
    measured = [f"{model} may use {now.tools} ({now.why})" for model, now in standings.items()]
    others = (
        f"a model that `ipse fidelity` has not measured may use {gateway._standing(None).tools}"
    )
    return "; ".join([*measured, others])


def check_relayed(
    gateway: Gateway, tool: str, asked_for: str | None, model: str | None
) -> Decision:
    """Decide on a call in a reply by `model`, which a request gets by naming `asked_for`."""
    if model:
        gateway._watch(asked_for, model)
    return gateway._decide(tool, model)


def _agent_of(soul: object) -> Agent | None:
    agent = getattr(getattr(soul, "_inner", soul), "_agent", None)
    return agent if isinstance(agent, Agent) else None


def _hours(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 10**6:
        raise InputError(f"{name}_hours must be a number above 0, not {value!r:.40}.")
    return value


def _texts(name: str, value: object) -> tuple[str, ...]:
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple | set) or not all(isinstance(t, str) for t in texts):
        raise InputError(f"{name} must be text, or a list of it.")
    return tuple(text.strip() for text in texts)
