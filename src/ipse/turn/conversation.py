"""The public face of a conversation: whole turns, or the two halves around a caller's model."""

import uuid
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from ipse import inputs
from ipse.agent.agent import ASSUMED_WINDOW, Agent
from ipse.context import history, markup, pinned
from ipse.drift.reading import Reading
from ipse.errors import InputError
from ipse.note import Kind, Note
from ipse.speaker import NO_SCOPE, Speaker, User
from ipse.store import conversations, injections, turns
from ipse.store.conversations import Thread
from ipse.store.turns import Turn
from ipse.text import hosts
from ipse.turn import after, before
from ipse.turn.active_chat import ActiveChat
from ipse.turn.alignment import align
from ipse.turn.own_model import OwnModel


class Conversation:
    """One user's conversation with a soul. `Soul.conversation` makes it."""

    def __init__(
        self,
        agent: Agent,
        *,
        user: User,
        id: str | None,
        model: str | None,
        scope: str | None,
        off_the_record: bool,
    ) -> None:
        name = uuid.uuid4().hex[:12] if id is None else inputs.identifier(id, "id")
        self._agent = agent
        self._thread = Thread(
            agent.id, Speaker.of(user, scope, off_the_record=off_the_record), name
        )
        self._model = None if model is None else inputs.text(model, "model")
        self._reading: Reading | None = None

    @property
    def id(self) -> str:
        """Pass this as `id=`, with the same user, to resume the conversation."""
        return self._thread.id

    @property
    def reading(self) -> Reading | None:
        """The reading of the last turn taken or observed through this object."""
        return self._reading

    def say(self, text: str) -> str:
        """Take one whole turn, and return the reply. Once it returns, the turn is on disk."""
        return "".join(self.stream(text))

    def stream(self, text: str) -> Generator[str, None, None]:
        """Yield the reply in pieces. The turn is kept only if it is read to its end."""
        return self._answer(markup.escape(inputs.text(text, "The message")))

    def prepare(self, messages: Sequence[Any]) -> list[dict[str, Any]]:
        """The whole history in, and out what to send: with the persona, recall and corrections."""
        chat, settings = self._chat, self._agent.settings
        size = settings.context_window or ASSUMED_WINDOW
        if settings.upstream:
            size = self._agent.window(self._speaker.model)
        given = chat.read(messages)
        chat.refresh()
        request = before.compose(chat, align(chat.db, chat.thread, given), size)
        injections.note_pinned(self._agent.db, self._agent.id, request.persona)
        before.keep_summary(chat, request)
        if request.injection:
            before.keep(chat, request.injection)
        return request.messages

    def observe(
        self,
        user_text: str,
        reply_text: str | None,
        *,
        model: str | None = None,
        tool_calls: Sequence[Any] | None = None,
        turn: str | int | None = None,
        at: datetime | None = None,
    ) -> Reading:
        """Record a turn that your own model answered, and say how well it kept the persona."""
        said = inputs.text(user_text, "user_text", may_be_empty=True)
        reply = "" if reply_text is None else reply_text
        observed = Turn(
            user_text=hosts.without_envelope(history.own_text(said, self._chat.is_ours)),
            reply_text=inputs.text(reply, "reply_text", may_be_empty=True),
            at=inputs.moment(at),
            model=None if model is None else inputs.identifier(model, "model"),
            tool_calls=inputs.tool_calls(tool_calls),
            client_id=None if turn is None else inputs.identifier(str(turn), "turn"),
        )
        if not (said.strip() or reply.strip() or observed.tool_calls):
            raise InputError("There is nothing to observe; give a message, a reply or tool calls.")
        self._reading = reading = after.record(self._chat, observed)
        return reading

    @cached_property
    def _chat(self) -> ActiveChat:
        thread = self._thread
        db = self._agent.transcripts.of(thread.speaker)
        scope = conversations.stored_scope(db, thread)
        if scope is not None:
            if thread.scope not in (scope, NO_SCOPE):
                raise InputError(f"Conversation {thread.id} has another scope; use a new id.")
            thread = replace(thread, speaker=replace(thread.speaker, scope=scope))
        return ActiveChat(self._agent, thread)

    @cached_property
    def _speaker(self) -> OwnModel:
        return OwnModel(self._chat, self._model)

    def _preview(self, said: str) -> tuple[before.Request, int]:
        """What `say` would send, and for what size of window."""
        size = self._speaker.window(self._speaker.model)
        return self._speaker.request(said, size), size

    def _warm_up(self) -> None:
        """Fetch and load the models, and let the embedded one read the persona, ahead of need."""
        self._agent.embedder.embed(["ready"])
        if not self._agent.settings.upstream:
            messages = self._preview("Hi")[0].messages
            with closing(self._speaker.model.stream(messages)) as pieces:
                next(pieces)

    def _greet(self) -> str:
        """A card's first message, if nothing was said yet. The model is told that it said it."""
        greeting = pinned.address(self._agent.identity.current().greeting, self._thread.user)
        if not greeting or turns.head(self._chat.db, self._chat.thread):
            return ""
        # As a note, because many chat templates refuse a history that the assistant opens.
        self._speaker.opening = [Note(Kind.LORE, f"You opened with: {greeting}", "the greeting")]
        return greeting

    def _answer(self, said: str) -> Generator[str, None, None]:
        self._reading = yield from self._speaker.answer(said)
