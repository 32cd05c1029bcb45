"""Which model does each job beside the reply, and within what daily budgets."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from ipse.agent.settings import Settings
from ipse.errors import BudgetError
from ipse.models import ChatModel
from ipse.models.ask import Ask
from ipse.models.engine import CognitiveEngine, EngineModel
from ipse.speaker import OWNER
from ipse.store import task_tokens
from ipse.store.database import Database

Job = Literal["memory", "judge", "summary", "reflection"]
# The setting that overrides `task_model` for each job.
OVERRIDES: dict[Job, str] = {
    "memory": "engine",
    "judge": "judge",
    "summary": "summarizer",
    "reflection": "engine",
}
SETTINGS = ("task_model", "engine", "judge", "summarizer")
_OFF = ("none", "local")


def chosen(settings: Settings, job: Job) -> str | CognitiveEngine | None:
    """A model's reference or the caller's engine; None if the job has no model."""
    own = getattr(settings, OVERRIDES[job])
    choice = settings.task_model if own is None else own
    return None if is_off(choice) else choice


def is_off(choice: object) -> bool:
    return choice is None or (isinstance(choice, str) and choice.lower() in _OFF)


def references(settings: Settings) -> dict[str, list[Job]]:
    """Each model that is named for a job, with its jobs."""
    found: dict[str, list[Job]] = {}
    for job in OVERRIDES:
        if isinstance(choice := chosen(settings, job), str):
            found.setdefault(choice, []).append(job)
    return found


class Budgets:
    """The ledger of one job, kept in the store so that all processes share it."""

    def __init__(self, db: Database, soul_id: str, job: str, settings: Settings | None) -> None:
        """Without `settings`, tokens are counted and nothing is capped."""
        self._db, self._soul_id, self._job, self._settings = db, soul_id, job, settings

    def allowance(self, user: str | None, needed: int) -> int:
        if self._settings is None:
            return 10**12
        own = "judge_tokens_per_day" if self._job == "judge" else "job_tokens_per_day"
        spent = {own: task_tokens.by_job(self._db, self._soul_id).get(self._job, 0)}
        if user not in (None, OWNER.key):
            spent["user_tokens_per_day"] = task_tokens.of_user(self._db, self._soul_id, str(user))
        left, name = min((getattr(self._settings, n) - used, n) for n, used in spent.items())
        if left < needed:
            who = f"The {self._job} job" if name == own else "A user"
            message = f"{who} has used up {name}; wait, or raise that setting."
            raise BudgetError(message, of_user=name != own)
        return int(left)

    def charge(self, user: str | None, tokens: int) -> Callable[[int], None]:
        entry = task_tokens.add(self._db, self._soul_id, self._job, user, tokens)
        return partial(task_tokens.correct, self._db, entry)


class TaskModels:
    """`connect` gives the model that a reference names."""

    def __init__(
        self, db: Database, soul_id: str, settings: Settings, connect: Callable[[str], ChatModel]
    ) -> None:
        self._engine: EngineModel | None = None
        self._db, self._soul_id, self._connect = db, soul_id, connect
        self._asks = {
            job: Ask(self._source(choice), Budgets(db, soul_id, job, settings))
            for job in OVERRIDES
            if (choice := chosen(settings, job)) is not None
        }

    def ask(self, job: Job) -> Ask | None:
        return self._asks.get(job)

    def spent(self) -> dict[str, int]:
        """Each job's tokens in the last 24 hours."""
        return task_tokens.by_job(self._db, self._soul_id)

    def close(self) -> None:
        if self._engine:
            self._engine.close()

    def _source(self, choice: str | CognitiveEngine) -> Callable[[], ChatModel]:
        if isinstance(choice, str):
            return partial(self._connect, choice)
        self._engine = engine = self._engine or EngineModel(choice)
        return lambda: engine
