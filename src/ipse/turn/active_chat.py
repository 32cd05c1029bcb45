"""What each step of a turn works on: an agent, and one of its conversations."""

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


@dataclass(frozen=True)
class ActiveChat:
    agent: Agent
    thread: Thread

    @property
    def db(self) -> Database:
        """Where its transcript is: in the home, or in memory if it is off the record."""
        return self.agent.transcripts.of(self.thread.speaker)

    @contextmanager
    def transaction(self, *, synced: bool = True) -> Iterator[None]:
        """Always the home's lock first, so that two threads cannot each wait for the other."""
        with self.agent.db.transaction(synced=synced, user=self.thread.user), self.db.transaction():
            yield

    def refresh(self) -> None:
        """Bring memory up to date before old notes are read, since that can withdraw some."""
        upkeep.refresh(self.agent.memory, self.thread.speaker, with_engine=False)

    def read(self, messages: Sequence[Any]) -> History:
        pinned = partial(injections.pinned_length, self.agent.db, self.agent.id)
        return history.read(messages, self.is_ours, pinned)

    def is_ours(self, block: str) -> bool:
        is_notes = injections.was_sent(self.db, self.thread, block)
        return is_notes or summaries.sent_as(self.db, self.thread, block) is not None
