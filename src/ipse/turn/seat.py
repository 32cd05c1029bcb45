"""One conversation's place at an agent."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from ipse.agent.agent import Agent
from ipse.context import history
from ipse.context.history import History
from ipse.memory import upkeep
from ipse.store import injections, summaries
from ipse.store.conversations import Thread
from ipse.store.database import Database
from ipse.store.memories import Namespace


@dataclass(frozen=True)
class Seat:
    """`db` holds this conversation's transcript: the home, or memory if it is off the record."""

    agent: Agent
    thread: Thread
    db: Database

    @property
    def namespace(self) -> Namespace:
        return Namespace.of(self.thread)

    @property
    def on_the_record(self) -> bool:
        return self.db is self.agent.db

    @contextmanager
    def transaction(self, *, synced: bool = True) -> Iterator[None]:
        """Always the home's lock first, so that two threads cannot each wait for the other."""
        with self.agent.db.transaction(synced=synced, user=self.thread.user), self.db.transaction():
            yield

    def refresh(self) -> None:
        """Bring memory up to date before old notes are read, since that can withdraw some."""
        upkeep.refresh(self.agent, self.thread.user, with_engine=False)

    def read(self, messages: Sequence[Any]) -> History:
        pinned = partial(injections.pinned_length, self.agent.db, self.agent.id)
        return history.read(messages, self.is_ours, pinned)

    def is_ours(self, block: str) -> bool:
        is_notes = injections.was_sent(self.db, self.thread, block)
        return is_notes or summaries.sent_as(self.db, self.thread, block) is not None
