"""Reflecting once a night, for as long as a server runs."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from ipse.agent.agent import Agent
from ipse.errors import IpseError
from ipse.store import reflection
from ipse.store.notices import log

_HOUR = 3
_CHECK_SECONDS = 600
_PARTING_SECONDS = 5


@contextmanager
def nightly(agents: Iterable[Agent]) -> Iterator[None]:
    """Each agent reflects after 03:00 local time. A night that was missed is made up for."""
    stop = threading.Event()
    # A daemon, since leaving must not wait for a model's answer.
    thread = threading.Thread(target=_watch, args=(list(agents), stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_PARTING_SECONDS)


def reflect_if_due(agent: Agent, now: datetime, stop: threading.Event) -> bool:
    """Of all the processes that share a home, the first to claim a night does its work."""
    db, night = agent.db, (now - timedelta(hours=_HOUR)).toordinal()
    with db.lock("night", agent.id, wait=False) as is_ours:
        if not is_ours:
            return False
        is_new = reflection.advance(db, agent.id, "night", night, below=night)
        # In a shared home, a night that is unfinished and was not locked has lost its process.
        if not (is_new or (db.is_shared and reflection.mark(db, agent.id, "night ended") < night)):
            return False
        try:
            _reflect(agent, stop)
        finally:
            if not stop.is_set():
                reflection.advance(db, agent.id, "night ended", night, below=night)
    return True


def _reflect(agent: Agent, stop: threading.Event) -> None:
    from ipse.reflection.cycle import reflect

    report = reflect(agent, stop)
    for failure in report.failures:
        agent.notices.tell("failure", f"In the nightly reflection: {failure}")
    if waiting := len(set(report.proposed) - set(report.applied)):
        see = f"See: ipse proposals list {agent.handle}"
        agent.notices.tell("evolution", f"Reflection made {waiting} new proposal(s). {see}")


def _watch(agents: list[Agent], stop: threading.Event) -> None:
    while not stop.wait(_CHECK_SECONDS):
        for agent in agents:
            try:
                if not stop.is_set():
                    reflect_if_due(agent, datetime.now(), stop)
            except Exception as error:  # noqa: BLE001 (one bad night must not end all others)
                log.debug("Reflection failed", exc_info=True)
                cause = str(error) if isinstance(error, IpseError) else f"{type(error).__name__}."
                if not stop.is_set():
                    agent.notices.tell("failure", f"The nightly reflection failed: {cause}")
