"""Calls to chat models. Each reply is kept until its run ends, so that a run can be resumed."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ipse.agent.agent import Agent
from ipse.agent.task_models import Budgets
from ipse.errors import AnswerError, FilteredError, TemporaryError
from ipse.models import ChatModel
from ipse.models.ask import Ask
from ipse.models.catalog import DEFAULT_MODEL
from ipse.models.prompt import Prompt
from ipse.models.reference import CHAT, ModelRef
from ipse.models.retries import LONGEST_WAIT_SECONDS, with_retries
from ipse.store import fidelity as store

_RESUMABLE_SECONDS = 7 * 86_400
_FAILURES_IN_A_ROW = 3
_CODE_TOKENS = 32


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
        """The server's host. The rest of its URL may hold a secret."""
        return urlsplit(self.upstream).netloc if self.upstream else "embedded"

    @property
    def label(self) -> str | None:
        is_file = not self.upstream and self.name and self.name.lower().endswith(".gguf")
        return Path(self.name).stem if is_file and self.name else self.name


@dataclass(frozen=True)
class CallResult:
    """A call's result. `cut` means that it reached its cap, and `model` is who answered.

    If the call failed, there is no `text`, and `failure` says why.
    """

    text: str
    cut: bool = False
    model: str | None = None
    seconds: float = 0
    at: float = 0
    failure: str = ""


@dataclass(frozen=True)
class Vote:
    code: int


class Calls:
    """A run's calls to models. `done` counts them, reused ones too; `on_call` is told each count.

    One call that fails leaves its reply unmeasured. A server that keeps failing ends the run.
    """

    def __init__(self, agent: Agent, *, resume: bool) -> None:
        self._agent = agent
        self._resume = resume
        self._made: dict[str, CallResult] = {}
        self._failures = Counter[tuple[Substrate, str]]()
        self.done = 0
        self.on_call: Callable[[int], object] = lambda _: None
        self.answers: list[CallResult] = []
        self.served: dict[Substrate, str] = {}

    def reply(
        self,
        substrate: Substrate,
        messages: Sequence[Mapping[str, Any]],
        *,
        tokens: int,
        seed: int,
        key: object,
    ) -> CallResult:
        """A reply of the agent under test. `key` identifies the messages, whose bytes can vary."""

        def call() -> CallResult:
            pieces = list(substrate.model.stream(messages, max_tokens=tokens, seed=seed))
            last = pieces[-1]
            used = last.usage.reply_tokens if last.usage else 0
            is_cut = last.ending == "length" or used >= tokens
            return CallResult("".join(piece.text for piece in pieces), is_cut, last.model)

        answer = self._once(substrate, "reply", [tokens, seed, key], lambda: with_retries(call))
        if answer.model:
            self.served[substrate] = answer.model
        return answer

    def vote(self, judge: Substrate, prompt: Prompt, codes: Sequence[int], seed: int) -> CallResult:
        """A judge's choice among `codes`, as the answer's text."""
        ask = Ask(lambda: judge.model, Budgets(self._agent.db, self._agent.id, "fidelity", None))

        def check(vote: Vote) -> None:
            if vote.code not in codes:
                raise ValueError(f"The code must be one of {list(codes)}.")

        def call() -> CallResult:
            vote = ask(prompt, Vote, check=check, answer_tokens=_CODE_TOKENS, seed=seed)
            return CallResult(str(vote.code))

        return self._once(judge, "vote", [seed, prompt.data], call)

    def finish(self) -> None:
        stale = time.time() - _RESUMABLE_SECONDS
        store.drop_replies(self._agent.db, self._agent.id, self._made, stale)

    def _once(
        self, substrate: Substrate, role: str, request: list[Any], call: Callable[[], CallResult]
    ) -> CallResult:
        described = json.dumps([substrate.upstream, substrate.name, *request])
        digest = hashlib.sha256(described.encode()).hexdigest()
        if digest not in self._made:
            db, soul_id = self._agent.db, self._agent.id
            kept = store.kept_reply(db, soul_id, digest) if self._resume else None
            answer = CallResult(**json.loads(kept)) if kept else None
            if answer is None or answer.at < time.time() - _RESUMABLE_SECONDS:
                started = time.monotonic()
                answer = self._tried(substrate, role, call)
                answer = replace(answer, seconds=time.monotonic() - started, at=time.time())
                if not answer.failure:
                    store.keep_reply(db, soul_id, digest, json.dumps(vars(answer)))
            self._made[digest] = answer
            self.answers.append(answer)
        self.done += 1
        self.on_call(self.done)
        return self._made[digest]

    def _tried(self, substrate: Substrate, role: str, call: Callable[[], CallResult]) -> CallResult:
        try:
            answer = call()
        except FilteredError:
            return CallResult("", failure=f"the provider filtered the {role}")
        except AnswerError:
            if role == "vote":
                return CallResult("", failure="the judge gave no usable answer")
            if self._keeps_failing(substrate, role):
                raise
            return CallResult("", failure="the reply was empty")
        except TemporaryError as error:
            is_long = (error.retry_after or 0) > LONGEST_WAIT_SECONDS
            if is_long or not self.answers or self._keeps_failing(substrate, role):
                raise
            return CallResult("", failure="the server failed")
        del self._failures[substrate, role]
        return answer

    def _keeps_failing(self, substrate: Substrate, role: str) -> bool:
        self._failures[substrate, role] += 1
        return self._failures[substrate, role] >= _FAILURES_IN_A_ROW
