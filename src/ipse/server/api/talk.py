"""The souls that are served, and taking a turn with one."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import Field

from ipse.drift.reading import Reading
from ipse.errors import InputError
from ipse.server.access import APPLICATIONS, CHATTING
from ipse.server.api.operation import Call, Events, Operations
from ipse.server.api.shapes import Given, Id, Person, Text
from ipse.server.request_checks import RefusalError
from ipse.store.access_keys import Scope
from ipse.turn.conversation import Conversation

operations = Operations()


@dataclass(frozen=True)
class ServedSoul:
    id: str
    name: str | None


@dataclass(frozen=True)
class Souls:
    """`scope` is that of the caller's key, and `keyless` is true if the server asks for none."""

    items: list[ServedSoul]
    scope: Scope
    keyless: bool


@operations.get("/api/souls", CHATTING)
def souls(call: Call, given: Given) -> Souls:
    """The souls that are served."""
    agents = call.proxy.souls.agents
    items = [ServedSoul(m.name, m.agent.identity.last_seen.persona.name) for m in agents]
    return Souls(items, call.grant.scope, call.grant.key is None)


class _InConversation(Person):
    conversation: Id | None = Field(None, description="Resumes it. Left out, a new one starts.")
    scope: Id | None = Field(None, description="A story or project, remembered apart.")


class Say(_InConversation):
    text: Text
    model: Id | None = Field(None, description="Another of the upstream's. Not for chat keys.")
    stream: bool = False


@dataclass(frozen=True)
class Said:
    """`reading` is null for a chat key or one user's."""

    conversation: str
    reply: str
    reading: Reading | None


@operations.post("say", CHATTING)
def say(call: Call, given: Say) -> Said | Events:
    """Take one whole turn.

    With `stream`, each event is {"text": PIECE}. The last is the usual answer, or an error.
    """
    if given.model and call.grant.scope not in APPLICATIONS:
        raise RefusalError(403, "wrong_scope", "This key cannot choose the model; leave it out.")
    if given.model and not call.agent.settings.upstream:
        # The name would be read as a file to load, or a model to download.
        raise InputError("There is no upstream to choose a model from; leave `model` out.")
    chat = _conversation(call, given, given.model)

    def said(reply: str) -> Said:
        return Said(chat.id, reply, chat.reading if call.grant.scope in APPLICATIONS else None)

    def events() -> Generator[Any, None, None]:
        reply = ""
        with closing(chat.stream(given.text)) as pieces:
            for piece in pieces:
                reply += piece
                yield {"text": piece}
        yield said(reply)

    return Events(events()) if given.stream else said(chat.say(given.text))


class Prepare(_InConversation):
    messages: list[dict[str, Any]] = Field(description="The whole history, in OpenAI's style.")


@dataclass(frozen=True)
class Prepared:
    conversation: str
    messages: list[dict[str, Any]]


@operations.post("prepare", APPLICATIONS)
def prepare(call: Call, given: Prepare) -> Prepared:
    """What to send to your own model: the history with the persona, recall and corrections."""
    chat = _conversation(call, given)
    return Prepared(chat.id, chat.prepare(given.messages))


class Observe(_InConversation):
    user_text: Text
    reply_text: Text | None
    model: Id | None = Field(None, description="Who answered.")
    tool_calls: list[Any] | None = None
    turn: Id | None = Field(None, description="The same id again replaces that turn.")
    at: datetime | None = None


@dataclass(frozen=True)
class Observed:
    conversation: str
    reading: Reading


@operations.post("observe", APPLICATIONS)
def observe(call: Call, given: Observe) -> Observed:
    """Record a turn that your own model answered."""
    chat = _conversation(call, given)
    more = {name: getattr(given, name) for name in ("model", "tool_calls", "turn", "at")}
    return Observed(chat.id, chat.observe(given.user_text, given.reply_text, **more))


def _conversation(call: Call, given: _InConversation, model: str | None = None) -> Conversation:
    user = call.user(given)
    return call.soul.conversation(user=user, id=given.conversation, scope=given.scope, model=model)
