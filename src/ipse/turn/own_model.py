"""A turn with a model that ipse calls itself."""

from collections.abc import Generator, Iterator
from contextlib import closing
from weakref import WeakSet

from ipse.agent.agent import Agent
from ipse.context.echo import EchoFilter
from ipse.drift.reading import Reading
from ipse.errors import ModelError
from ipse.models.chat import ChatModel
from ipse.models.embedded import EmbeddedModel
from ipse.note import Note
from ipse.text.reasoning import ReasoningFilter
from ipse.turn.callers import Caller
from ipse.turn.composer import Request
from ipse.turn.driver import Attempt, Driver
from ipse.turn.reply_text import cleaned
from ipse.wire.reply import Reply

# Models whose last reasoning had no opening tag, so that their next would look like the reply.
_UNMARKED: WeakSet[ChatModel] = WeakSet()


class OwnModel:
    """Takes whole turns in one conversation. `opening` goes with the next one only."""

    def __init__(self, agent: Agent, caller: Caller, model: str | None) -> None:
        self._agent, self._caller = agent, caller
        self.model = agent.model(model)
        self.opening: list[Note] = []
        self._proven_windows: dict[ChatModel, int] = {}

    def window(self, model: ChatModel) -> int:
        return self._proven_windows.get(model) or self._agent.window(model)

    def preview(self, said: str) -> Request:
        """What `answer` would send. Nothing is stored."""
        driver = Driver(self._agent, self._caller, said, is_turn=False)
        return driver.prepare(Attempt(notes=self.opening), self.window(self.model))

    def preload(self, model: ChatModel, request: Request) -> None:
        if isinstance(model, EmbeddedModel):
            model.preload(request.messages, self._caller.speaker.name)

    def answer(self, said: str, *, streams: bool) -> Generator[str, None, Reading | None]:
        """Yields the reply, and returns its reading.

        Unless it `streams`, the pieces before the last are empty: each is a chance to cancel.
        """
        driver = Driver(self._agent, self._caller, said)
        for attempt in driver.attempts():
            has_begun = False
            try:
                with closing(self._pieces(driver, attempt)) as pieces:
                    for piece in pieces:
                        has_begun = not driver.holds
                        if not streams:
                            yield ""
                        elif has_begun:
                            yield piece
            except ModelError as error:
                if has_begun:  # No reply is made of two.
                    raise
                attempt.error = error
        chosen = driver.chosen
        assert chosen.reply
        reading = driver.record(chosen, chosen.reply)
        self.opening = []
        if not (streams and has_begun):
            yield cleaned(chosen.reply.text, chosen.added)[0]
        return reading

    def _pieces(self, driver: Driver, attempt: Attempt) -> Generator[str, None, None]:
        """What may be shown of one attempt's reply, which is set once it is whole."""
        model = self._agent.other_model(attempt.fallback) if attempt.fallback else self.model
        attempt.notes = attempt.notes + self.opening
        request = driver.prepare(attempt, self.window(model))
        self.preload(model, request)
        reply, notes = Reply(finished=True), EchoFilter(request.added)
        reasoning = ReasoningFilter(hold=model in _UNMARKED)

        def shown() -> Iterator[str]:
            for piece in stream:
                reply.add_text(piece.text)
                reply.set_model(piece.model)
                reply.set_ending(piece.ending)
                yield notes.feed(reasoning.feed(piece.text))
            yield notes.feed(reasoning.end()) + notes.end()

        with closing(model.stream(request.messages)) as stream:
            yield from _from_first_word(shown())
        (_UNMARKED.add if reasoning.unopened else _UNMARKED.discard)(model)
        if not reasoning.reply.strip():
            raise ModelError("The model reasoned, but gave no reply; allow it more tokens.")
        attempt.reply = reply
        self._note_window(model, attempt)

    def _note_window(self, model: ChatModel, attempt: Attempt) -> None:
        if attempt.largest_window < self.window(model):
            self._proven_windows[model] = size = int(attempt.largest_window)
            self._agent.notices.tell_once(
                "budget",
                f"The model refused a request as too long, so {size:,} tokens are used;"
                " set context_window to its real window.",
            )


def _from_first_word(pieces: Iterator[str]) -> Iterator[str]:
    """Blanks wait for the first word, since a reply that has none is asked for again."""
    blanks = []
    for piece in pieces:
        blanks.append(piece)
        if piece.strip():
            yield "".join(blanks)
            yield from filter(None, pieces)
