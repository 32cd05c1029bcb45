"""One open agent: its store, persona, settings and models, shared by all its conversations."""

import math
import os
import threading
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any

from ipse import models
from ipse.agent import settings
from ipse.agent.backlog import Backlog
from ipse.agent.identity import Identity
from ipse.context.budget import Budget
from ipse.context.pinned import Pinned, pin
from ipse.context.present import lacking
from ipse.memory.cognition import CognitiveEngine
from ipse.memory.embedder import Embedder
from ipse.memory.engines import ChatEngine, EngineLoop
from ipse.memory.indexes import Indexes
from ipse.models.chat import ChatModel
from ipse.persona import Document, OwnerNote
from ipse.store import archive_kept, erasure, souls
from ipse.store.database import Database
from ipse.store.homes import locate
from ipse.store.notices import Notices
from ipse.store.souls import SoulRecord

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
        self.transcripts = [self.db]
        self.backlog = Backlog(self.db, self.id, self.notices)
        self.embedder = Embedder(self.settings.embedding_model, self.notices)
        self.indexes = Indexes(self.db, self.embedder, self.notices)
        self.engine_loop = EngineLoop()
        self.imported_notes: list[OwnerNote] | None = None
        self.tidy_at = -math.inf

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

    def scratch(self) -> Database:
        """Where conversations that are off the record are kept, in memory only."""
        with self._lock:
            if len(self.transcripts) == 1:
                self.transcripts.append(Database(None))
            return self.transcripts[1]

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
        self.backlog.close()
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
