"""One open agent: its store, persona, settings and models, and the subjects wired to them."""

import os
import threading
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any

from ipse import affect, models
from ipse.affect.feelings import Feelings
from ipse.agent import settings
from ipse.agent.identity import Identity
from ipse.agent.job_queue import JobKind, JobQueue
from ipse.agent.memory_jobs import MemoryJobs
from ipse.agent.readers import READERS
from ipse.context import summarizer, tokens
from ipse.context.budget import Budget
from ipse.context.compaction import Compactor
from ipse.context.pinned import Pinned, pin
from ipse.context.present import lacking
from ipse.drift import judge
from ipse.drift.monitor import Monitor
from ipse.memory.cognition import CognitiveEngine
from ipse.memory.engines import ChatEngine, EngineLoop
from ipse.memory.indexes import Indexes
from ipse.memory.state import AgentMemory
from ipse.models.chat import ChatModel
from ipse.models.embedder import Embedder
from ipse.persona import Document
from ipse.store import archive_kept, erasure, souls
from ipse.store.database import Database
from ipse.store.homes import locate
from ipse.store.notices import Notices
from ipse.store.souls import SoulRecord
from ipse.store.transcripts import Transcripts

Home = str | os.PathLike[str] | None

# For a model that does not state its window. A refusal for length shrinks it.
ASSUMED_WINDOW = 128_000


class Agent:
    def __init__(
        self, home: Home, find: Callable[[Database], SoulRecord], options: Mapping[str, Any]
    ) -> None:
        given = settings.checked(options)
        self._models: dict[tuple[str | None, str | None], ChatModel] = {}
        self._lock = threading.Lock()
        self._pin = lru_cache(maxsize=8)(pin)
        self.db = Database(locate(home))
        try:
            self.id = find(self.db).id
            self.settings = settings.Settings(**souls.settings(self.db, self.id) | given)
            self.notices = Notices(self.db, self.id)
            self.identity = Identity(self.db, self.id, self.notices)
            self.identity.current()
            # Only arguments are tried now: a bad stored name must not lock `ipse config` out.
            named = [
                given.get("engine"),
                given.get("judge"),
                given.get("summarizer"),
                *given.get("fallback_models", ()),
            ]
            for name in named:
                if isinstance(name, str) and name != "local":
                    self.other_model(name)
        except BaseException:
            self.db.close()
            raise
        self.transcripts = Transcripts(self.db)
        self.jobs = JobQueue(self.db, self.id, self.notices)
        self.embedder = Embedder(
            self.settings.embedding_model, partial(self.notices.tell_once, "recall")
        )
        self.engine_loop = EngineLoop()
        self.memory = self._memory()
        self.monitor = self._monitor()
        self.feelings = Feelings(self.db, self.id, self.embedder)
        self.compactor = Compactor(self.transcripts, self.id, READERS)
        self.jobs.register(*self._job_kinds())

    @property
    def handle(self) -> str:
        """Its name in `ipse list`, by which commands take it."""
        return souls.get(self.db, self.id).handle

    @cached_property
    def engine(self) -> CognitiveEngine | None:
        chosen = self.settings.engine
        if not isinstance(chosen, str):
            return chosen
        return None if chosen == "local" else ChatEngine(lambda: self.other_model(chosen))

    def model(self, name: str | None = None) -> ChatModel:
        return self._connect(self.settings.upstream, name or self.settings.model)

    def other_model(self, reference: str) -> ChatModel:
        """A model by name at the upstream, URL#NAME elsewhere, or "chat" for the speaker."""
        if "://" in reference:
            url, _, name = reference.partition("#")
            return self._connect(url, name or None)
        return self.model(None if reference == "chat" else reference)

    def window(self, model: ChatModel) -> int:
        """The window of a model that ipse calls itself."""
        return self.settings.context_window or model.context_window() or ASSUMED_WINDOW

    def callers_window(self, name: str | None = None) -> int:
        """The window of a model that the caller asks itself."""
        if self.settings.upstream:
            return self.window(self.model(name))
        return self.settings.context_window or ASSUMED_WINDOW

    def budget(self, window: int) -> Budget:
        return Budget(window, self.settings.persona_share)

    def pinned(self, document: Document, limit: int, sent: str = "") -> Pinned:
        """What `sent` lacks of the persona, within `limit` tokens. The owner hears of any cut."""
        pinned = self._pin(lacking(document.sections, sent) if sent else document.sections, limit)
        if pinned.cut:
            room = f"its budget of {limit:,} tokens" if limit else "the room that a message left"
            self.notices.tell_once(
                "budget",
                f"Version {document.persona.version} of the persona is over {room}. Its identity"
                " and hard rules are sent, but other text is left out of"
                f" {pinned.describe_cut()}. Shorten it, or raise context_window or persona_share.",
            )
        return pinned

    def close(self) -> None:
        self.jobs.close()
        try:
            if not self.db.closed:
                archive_kept.drop_compromised(self.db)
            if not self.db.closed and not erasure.wipe(self.db):
                self.notices.tell(
                    "erasure",
                    "Another process is reading the home, so deleted text stays in its log file"
                    " until the next time that a soul is closed.",
                )
        finally:
            for db in self.transcripts:
                db.close()
            self.engine_loop.close()
            with self._lock:
                for model in self._models.values():
                    model.close()
                self._models.clear()

    def _memory(self) -> AgentMemory:
        return AgentMemory(
            db=self.db,
            soul_id=self.id,
            transcripts=self.transcripts,
            notices=self.notices,
            embedder=self.embedder,
            indexes=Indexes(self.db, self.embedder, self.notices, affect.feeling_sought),
            keep_transcripts_days=self.settings.keep_transcripts_days,
            document=lambda: self.identity.last_seen,
            owner_notes=self.identity.owner_notes,
            finish_jobs=self.jobs.finish,
        )

    def _monitor(self) -> Monitor:
        return Monitor(
            db=self.db,
            soul_id=self.id,
            notices=self.notices,
            embedder=self.embedder,
            alpha=self.settings.alpha,
            observe_only=self.settings.observe_only,
            has_judge=bool(self.settings.judge),
            on_drift=self.settings.on_drift,
        )

    def _job_kinds(self) -> list[JobKind]:
        kinds = MemoryJobs(
            self.memory, self.feelings, self.jobs, self.engine, self.engine_loop
        ).kinds()
        if name := self.settings.summarizer:
            writer = summarizer.Summarizer(
                self.compactor, self.notices, partial(self.other_model, name)
            )
            kinds.append(JobKind(summarizer.JOB, writer.draft, writer.is_due, calls_model=True))
        if name := self.settings.judge:
            asked = judge.Judge(
                self.monitor,
                lambda: self.identity.last_seen,
                partial(self.other_model, name),
                self.settings.judge_tokens_per_day,
                tokens.estimate,
            )
            kinds.append(JobKind(judge.JOB, asked.probe, judge.is_due, calls_model=True))
        return kinds

    def _connect(self, upstream: str | None, name: str | None) -> ChatModel:
        is_speaker = upstream == self.settings.upstream
        with self._lock:
            if (upstream, name) not in self._models:
                self._models[upstream, name] = models.connect(
                    upstream,
                    name,
                    context_window=self.settings.context_window if is_speaker else None,
                    key_variable="IPSE_API_KEY" if is_speaker else "IPSE_OTHER_API_KEY",
                )
            return self._models[upstream, name]
