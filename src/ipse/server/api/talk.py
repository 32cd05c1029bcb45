"""Taking a turn with a soul: whole, or in two halves around the caller's own model."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import Field

from ipse.drift.reading import Reading
from ipse.errors import InputError
from ipse.server.access import APPLICATIONS, CHATTING
from ipse.server.api.arguments import Id, Person, Text
from ipse.server.api.context import Context
from ipse.server.api.events import EventStream
from ipse.server.api.route import api_router, keys
from ipse.server.request_checks import RefusalError
from ipse.turn.conversation import Conversation

router = api_router()


class TurnArguments(Person):
    conversation: Id | None = Field(None, description="Resumes it. Left out, a new one starts.")
    scope: Id | None = Field(None, description="A story or project, remembered apart.")


class Say(TurnArguments):
    text: Text
    model: Id | None = Field(None, description="Another of the upstream's. Not for chat keys.")
    stream: bool = False


@dataclass(frozen=True)
class Said:
    """`reading` is null for a chat key or one user's."""

    conversation: str
    reply: str
    reading: Reading | None


@router.post(
    "/say",
    openapi_extra=keys(CHATTING),
    response_model=Said,
    responses={200: {"content": {"text/event-stream": {}}}},
)
def say(context: Context, given: Say) -> Said | EventStream:
    """Take one whole turn.

    With `stream`, each event is {"text": PIECE}. The last is the usual answer, or an error.
    """
    if given.model and context.grant.scope not in APPLICATIONS:
        raise RefusalError(403, "wrong_scope", "This key cannot choose the model; leave it out.")
    if given.model and not context.agent.settings.upstream:
        # The name would be read as a file to load, or a model to download.
        raise InputError("There is no upstream to choose a model from; leave `model` out.")
    chat = _conversation(context, given, given.model)

    def said(reply: str) -> Said:
        return Said(chat.id, reply, chat.reading if context.grant.scope in APPLICATIONS else None)

    def events() -> Generator[Any, None, None]:
        reply = ""
        with closing(chat.stream(given.text)) as pieces:
            for piece in pieces:
                reply += piece
                yield {"text": piece}
        yield said(reply)

    return EventStream(events()) if given.stream else said(chat.say(given.text))


class Prepare(TurnArguments):
    messages: list[dict[str, Any]] = Field(description="The whole history, in OpenAI's style.")


@dataclass(frozen=True)
class Prepared:
    conversation: str
    messages: list[dict[str, Any]]


@router.post("/prepare", openapi_extra=keys(APPLICATIONS))
def prepare(context: Context, given: Prepare) -> Prepared:
    """What to send to your own model: the history with the persona, recall and corrections."""
    chat = _conversation(context, given)
    return Prepared(chat.id, chat.prepare(given.messages))


class Observe(TurnArguments):
    user_text: Text
    reply_text: Text | None
    model: Id | None = Field(None, description="Who answered.")
    tool_calls: list[Any] | None = None
    turn: Id | None = Field(None, description="The same id again replaces that turn.")
    at: datetime | None = None


@dataclass(frozen=True)
class Observed:
    """`reply` is the reply as it may be shown: without reasoning or ipse's notes."""

    conversation: str
    reading: Reading
    reply: str


@router.post("/observe", openapi_extra=keys(APPLICATIONS))
def observe(context: Context, given: Observe) -> Observed:
    """Record a turn that your own model answered."""
    chat = _conversation(context, given)
    more = {name: getattr(given, name) for name in ("model", "tool_calls", "turn", "at")}
    reading = chat.observe(given.user_text, given.reply_text, **more)
    return Observed(chat.id, reading, chat.clean(given.reply_text or ""))


def _conversation(context: Context, given: TurnArguments, model: str | None = None) -> Conversation:
    user = context.user(given)
    return context.soul.conversation(
        user=user, id=given.conversation, scope=given.scope, model=model
    )
