"""The jobs that learn from a turn. They pass results between memory and affect."""

from dataclasses import dataclass

from ipse import affect
from ipse.affect.feelings import Feelings, FeltMessage
from ipse.agent.job_queue import JobKind, JobQueue, Step
from ipse.memory import cognition, engine_job, forget, learner
from ipse.memory.state import FORGET, LEARN, THINK, AgentMemory
from ipse.models.ask import Ask
from ipse.store import ingested, jobs
from ipse.store.conversations import Thread
from ipse.store.memories import Namespace
from ipse.store.turns import Turn
from ipse.text import hosts


@dataclass(frozen=True)
class MemoryJobs:
    """Every turn is read locally first, so that the next reply never waits for the engine."""

    memory: AgentMemory
    feelings: Feelings
    queue: JobQueue
    ask: Ask | None

    def kinds(self) -> list[JobKind]:
        kinds = [
            JobKind(LEARN, self._learn, is_due=lambda turn: True),
            JobKind(FORGET, self._forget, is_due=forget.is_asked),
        ]
        think = JobKind(THINK, self._think, calls_model=True, event="engine")
        return [*kinds, think] if self.ask else kinds

    def _learn(self, thread: Thread, turn: Turn) -> Step | None:
        if hosts.origin(turn.user_text) != "person":
            return None
        memory = self.memory
        appraisal, feeling = self._feel(thread, turn)
        found = learner.extract(memory, thread, turn, feeling)
        lesson = learner.draft(memory, thread, turn, found, feeling)
        message = FeltMessage(found.own_words, appraisal, found.disclosure, found.skill)

        def store() -> Step:
            learner.store(memory, lesson)
            self.feelings.record(thread, turn, message, memory.document().persona)
            if found.remarks and self.ask and not ingested.is_ingested(turn):
                jobs.add(memory.db, thread, THINK, turn.id)
            return sequel

        def sequel() -> None:
            memory.indexes.keep_up(Namespace.of(thread))
            self.queue.start([THINK])

        return store

    def _think(self, thread: Thread, turn: Turn) -> Step | None:
        assert self.ask
        _, feeling = self._feel(thread, turn)
        return engine_job.think(self.memory, self.ask, thread, turn, feeling)

    def _forget(self, thread: Thread, turn: Turn) -> None:
        forget.as_asked(self.memory, thread, turn)

    def _feel(self, thread: Thread, turn: Turn) -> tuple[affect.Appraisal, learner.Feeling]:
        felt = self.feelings.appraise(cognition.own_words(turn.user_text))
        intimacy = self.feelings.stored(thread.speaker).bond / 100
        return felt, learner.Feeling(felt.valence, felt.arousal, affect.is_felt(felt), intimacy)
