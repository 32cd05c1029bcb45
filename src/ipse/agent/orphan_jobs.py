"""Taking over the jobs of a process that died, even while no request comes."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ipse.agent.agent import Agent
from ipse.drift import judge_jobs
from ipse.memory import forget, learner
from ipse.turn import compaction

SECONDS = 15.0


@contextmanager
def sweeping(agents: Iterable[Agent]) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_sweep, args=(list(agents), stop), name="ipse-sweep")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _sweep(agents: list[Agent], stop: threading.Event) -> None:
    while not stop.wait(SECONDS):
        for agent in agents:
            for kind in (learner, forget, compaction, judge_jobs):
                kind.start(agent)
