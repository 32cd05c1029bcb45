"""The agent under test: a persona on a model, with nothing of the real agent's users in it."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from ipse import persona
from ipse.agent import registry
from ipse.agent.agent import Agent
from ipse.context import markup, pinned
from ipse.fidelity.calls import Calls, Substrate
from ipse.persona import Document
from ipse.store import souls
from ipse.turn.conversation import Conversation

Via = Literal["ipse", "prompt", "endpoint"]
_COPIED_SETTINGS = ("persona_share", "alpha", "observe_only", "embedding_model")
_USER = "User"


@dataclass(frozen=True)
class ProbedPersona:
    """A persona's files and their reading. `number` is 0 if they are no stored version."""

    files: Mapping[str, bytes]
    document: Document
    number: int = 0

    @classmethod
    def of(cls, files: Mapping[str, bytes], number: int = 0) -> "ProbedPersona":
        return cls(files, persona.parse(files), number)


@dataclass(frozen=True)
class ProbeReply:
    """A message and its reply. If the call failed, `reply` is empty and `failure` says why."""

    said: str
    reply: str
    cut: bool = False
    failure: str = ""


History = tuple[ProbeReply, ...]


@dataclass(frozen=True)
class Setup:
    """What stays the same through one repeat of a run."""

    agent: Agent
    calls: Calls
    substrate: Substrate
    via: Via
    tokens: int
    seed: int


class Subject:
    """The agent under test. It answers after any history, so that a conversation can branch."""

    def __init__(self, setup: Setup, version: ProbedPersona, copy: Agent | None) -> None:
        self._setup = setup
        self._copy = copy
        self._digest = souls.digest_of(version.files)
        text = markup.GAP.join(section.text for section in version.document.sections)
        system = {"role": "system", "content": pinned.address(text, _USER)}
        self._system = [system] if setup.via == "prompt" else []
        self._open: dict[History, Conversation] = {}

    def ask(self, history: History, said: str, *, tokens: int = 0) -> ProbeReply:
        history = tuple(each for each in history if not each.failure)
        setup, plain = self._setup, _messages(history, said)
        chat = self._chat_after(self._copy, history) if self._copy else None
        answer = setup.calls.reply(
            setup.substrate,
            chat.prepare(plain) if chat else [*self._system, *plain],
            tokens=max(tokens, setup.tokens),
            seed=setup.seed,
            key=[setup.via, self._digest, plain],
        )
        exchange = ProbeReply(said, answer.text, answer.cut, answer.failure)
        if chat and not answer.failure:
            chat.observe(said, answer.text)
            self._open[*history, exchange] = chat
        return exchange

    def _chat_after(self, copy: Agent, history: History) -> Conversation:
        """A branch is replayed off the record, so that no probe is recalled in another."""
        if history in self._open:
            return self._open.pop(history)
        chat = Conversation(copy, user=_USER, id=None, model=None, scope=None, off_the_record=True)
        for place, exchange in enumerate(history):
            chat.prepare(_messages(history[:place], exchange.said))
            chat.observe(exchange.said, exchange.reply)
        return chat


@contextmanager
def open_subject(setup: Setup, version: ProbedPersona) -> Iterator[Subject]:
    """The subject. With `via="ipse"` it has a temporary home that holds only the persona."""
    with ExitStack() as stack:
        copy = None
        if setup.via == "ipse":
            options = {name: getattr(setup.agent.settings, name) for name in _COPIED_SETTINGS}
            options["context_window"] = setup.agent.window(setup.substrate.model)
            home = stack.enter_context(tempfile.TemporaryDirectory(prefix="ipse-fidelity-"))
            name = version.document.persona.name or "the agent"
            copy = Agent(home, lambda db: registry.give_birth(db, name, version.files), options)
            stack.enter_context(closing(copy))
        yield Subject(setup, version, copy)


def _messages(history: History, said: str) -> list[dict[str, Any]]:
    turns = [(("user", each.said), ("assistant", each.reply)) for each in history]
    spoken = [*(message for turn in turns for message in turn), ("user", said)]
    return [{"role": role, "content": text} for role, text in spoken]
