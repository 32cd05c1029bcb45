"""Calls to chat models. Each reply is kept until its run ends, so that a run can be resumed."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ipse.agent.agent import Agent
from ipse.models import ChatModel
from ipse.models.catalog import DEFAULT_MODEL
from ipse.models.reference import CHAT, ModelRef
from ipse.store import fidelity as store

_RESUMABLE_SECONDS = 7 * 86_400


@dataclass(frozen=True)
class Substrate:
    """A model and where it runs. `name` is None if the upstream serves one that was not named."""

    model: ChatModel
    upstream: str | None
    name: str | None

    @classmethod
    def of(cls, agent: Agent, reference: str | None) -> "Substrate":
        """`reference` is a model's name, URL#NAME, or None for the agent's own model."""
        named = ModelRef.parse(reference).resolved(agent.settings.upstream, agent.settings.model)
        name = named.name or (None if named.url else DEFAULT_MODEL)
        return cls(agent.other_model(reference or CHAT), named.url, name)

    @property
    def provider(self) -> str:
        """Only the host, since the rest of a URL may hold a secret."""
        return urlsplit(self.upstream).netloc if self.upstream else "embedded"

    @property
    def label(self) -> str | None:
        is_file = not self.upstream and self.name and self.name.lower().endswith(".gguf")
        return Path(self.name).stem if is_file and self.name else self.name


@dataclass(frozen=True)
class Answer:
    """`cut` says that the reply ran into its cap, and `model` is who the server says answered."""

    text: str
    cut: bool
    model: str | None
    seconds: float
    at: float


class Calls:
    """`done` counts the calls so far, kept replies too, and `on_call` is told each count."""

    def __init__(self, agent: Agent, *, resume: bool) -> None:
        self._agent = agent
        self._resume = resume
        self._made: dict[str, Answer] = {}
        self.done = 0
        self.on_call: Callable[[int], object] = lambda _: None
        self.answers: list[Answer] = []
        self.served: dict[Substrate, str | None] = {}

    def ask(
        self,
        substrate: Substrate,
        messages: Sequence[Mapping[str, Any]],
        *,
        tokens: int,
        seed: int,
        temperature: float | None = None,
        key: object = None,
    ) -> Answer:
        """`key` stands for messages that would not be the same bytes another time."""
        request = [substrate.upstream, substrate.name, tokens, seed, key or messages]
        digest = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        if digest not in self._made:
            db, soul_id = self._agent.db, self._agent.id
            kept = store.kept_reply(db, soul_id, digest) if self._resume else None
            answer = Answer(**json.loads(kept)) if kept else None
            if answer is None or answer.at < time.time() - _RESUMABLE_SECONDS:
                answer = _answer(substrate.model, messages, tokens, seed, temperature)
                store.keep_reply(db, soul_id, digest, json.dumps(vars(answer)))
            self._made[digest] = answer
            self.answers.append(answer)
            self.served[substrate] = answer.model
        self.done += 1
        self.on_call(self.done)
        return self._made[digest]

    def finish(self) -> None:
        stale = time.time() - _RESUMABLE_SECONDS
        store.drop_replies(self._agent.db, self._agent.id, self._made, stale)


def _answer(
    model: ChatModel,
    messages: Sequence[Mapping[str, Any]],
    tokens: int,
    seed: int,
    temperature: float | None,
) -> Answer:
    started = time.monotonic()
    with closing(
        model.stream(messages, max_tokens=tokens, temperature=temperature, seed=seed)
    ) as stream:
        pieces = list(stream)
    used = max((piece.usage.reply_tokens for piece in pieces if piece.usage), default=0)
    return Answer(
        text="".join(piece.text for piece in pieces),
        # A server that reports no usage sends about a token a piece.
        cut=(used or len(pieces)) >= tokens,
        model=next((piece.model for piece in reversed(pieces) if piece.model), None),
        seconds=time.monotonic() - started,
        at=time.time(),
    )
