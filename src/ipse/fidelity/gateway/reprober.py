"""Measuring again at intervals, one model at a time, in a thread of its own."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from ipse.agent.agent import Agent
from ipse.errors import IpseError
from ipse.fidelity.gateway.trust_level import TrustLevel
from ipse.store.notices import log

# Clients choose models, and probes are paid for by the owner.
_MOST_MODELS = 4
_LOOK_SECONDS = 60
_RETRY_SECONDS = 900


@dataclass
class _Watched:
    """`model` is the name that answers, and `version` the persona's at the last probe."""

    model: str
    tried_at: float = -math.inf
    version: int | None = None


class Reprober:
    def __init__(
        self,
        agent: Agent,
        hours: float,
        standing: Callable[[str | None], TrustLevel],
        measured: Callable[[str | None], None],
    ) -> None:
        self._agent = agent
        self._seconds = hours * 3600
        self._standing = standing
        self._measured = measured
        self._watched: dict[str | None, _Watched] = {}
        self._lock = threading.Lock()
        self._woken = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="ipse-reprobe", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def watch(self, reference: str | None, model: str) -> None:
        """`reference` is what to ask for to get `model`; None is the agent's own."""
        with self._lock:
            if reference in self._watched:
                self._watched[reference].model = model
            elif len(self._watched) < _MOST_MODELS:
                self._watched[reference] = _Watched(model)
                self._woken.set()

    def close(self) -> None:
        """A run that is under way is not waited for; it ends when the soul is closed."""
        self._closed = True
        self._woken.set()
        self._thread.join(2)

    def _run(self) -> None:
        while not (self._closed or self._agent.db.closed):
            self._woken.clear()
            with self._lock:
                watched = list(self._watched.items())
            for reference, each in watched:
                try:
                    if not self._closed and self._is_due(each):
                        self._probe_unless_claimed(reference, each)
                except Exception as error:  # noqa: BLE001 (results go stale, so this fails closed)
                    self._failed(error)
            self._woken.wait(min(_LOOK_SECONDS, self._seconds / 4))

    def _is_due(self, watched: _Watched) -> bool:
        now = self._standing(watched.model)
        if now.is_current and now.run and time.time() - now.run.at < self._seconds:
            return False
        # A probe that failed, or a persona since edited, need not wait for the whole interval.
        is_settled = watched.version == self._agent.identity.last_seen.persona.version
        wait = self._seconds if is_settled else min(self._seconds, _RETRY_SECONDS)
        return time.monotonic() - watched.tried_at >= wait

    def _probe_unless_claimed(self, reference: str | None, watched: _Watched) -> None:
        """Another replica may be probing this model, or have just finished."""
        with self._agent.db.lock("reprobe", self._agent.id, watched.model, wait=False) as is_ours:
            if is_ours and self._is_due(watched):
                self._probe(reference, watched)

    def _probe(self, reference: str | None, watched: _Watched) -> None:
        from ipse.fidelity import agent_run  # It loads the judge, which most gateways never need.

        watched.tried_at, watched.version = time.monotonic(), None
        # In full: a quick run would lift a break that shows only late in a session.
        results = agent_run.measure(self._agent, model=reference)
        watched.version = results[0]["metadata"]["personaVersion"]
        self._measured(watched.model)

    def _failed(self, error: Exception) -> None:
        log.debug("Re-probing failed", exc_info=error)
        if not (self._closed or self._agent.db.closed):
            cause = str(error) if isinstance(error, IpseError) else f"{type(error).__name__}."
            self._agent.notices.tell_once("gateway", f"Fidelity was not measured again: {cause}")
