"""A whole turn with a model that ipse calls itself, in a window found by refusal if need be."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime

from ipse import inputs
from ipse.drift.reading import Reading
from ipse.errors import ContextOverflowError, ModelError
from ipse.models.chat import ChatModel
from ipse.note import Note
from ipse.store.turns import Turn
from ipse.turn import after, before
from ipse.turn.active_chat import ActiveChat
from ipse.turn.alignment import place_stored
from ipse.turn.attempts import Attempts

# Token counts are estimates and a window may be unknown, so a refusal for length is tried again.
_SHRINK = 0.6
_SMALLEST_WINDOW = 256


@dataclass
class _Draft:
    request: before.Request | None = None
    text: str = ""
    model: str | None = None


class OwnModel:
    """Takes whole turns in one conversation. `opening` goes with the next one only."""

    def __init__(self, chat: ActiveChat, model: str | None) -> None:
        self._chat = chat
        self._agent = chat.agent
        self.model = chat.agent.model(model)
        self._proven_windows: dict[ChatModel, int] = {}
        self.opening: list[Note] = []

    def window(self, model: ChatModel) -> int:
        return self._proven_windows.get(model) or self._agent.window(model)

    def request(self, said: str, size: int, extra: Sequence[Note] = ()) -> before.Request:
        placed = place_stored(self._chat, said)
        return before.compose(self._chat, placed, size, [*extra, *self.opening])

    def answer(self, said: str) -> Generator[str, None, Reading]:
        started = datetime.now().astimezone()
        attempts: Attempts[_Draft] = Attempts(self._chat)
        chosen = None
        while not chosen:
            chosen = yield from self._attempt(said, attempts)
        assert chosen.request
        turn = Turn(said, chosen.text, started, chosen.model)
        reading = after.record(self._chat, turn, chosen.request.injection)
        self.opening = []
        if attempts.holds:
            yield chosen.text
        return reading

    def _attempt(
        self, said: str, attempts: Attempts[_Draft]
    ) -> Generator[str, None, _Draft | None]:
        """A fallback takes over only before the first piece, so no reply is made of two."""
        draft = _Draft()
        try:
            model = self._agent.other_model(attempts.fallback) if attempts.fallback else self.model
            with closing(self._from(model, said, attempts.notes(), draft)) as pieces:
                yield from (piece for piece in pieces if not attempts.holds)
        except ModelError as error:
            if attempts.can_fall_back and not draft.text:
                attempts.fall_back(error)
                return None
            if best := attempts.give_up():
                return best
            raise
        return attempts.judge(draft, said, draft.text)

    def _from(
        self, model: ChatModel, said: str, extra: Sequence[Note], draft: _Draft
    ) -> Generator[str, None, None]:
        size = assumed = self.window(model)
        while True:
            draft.request = self.request(said, size, extra)
            before.keep_summary(self._chat, draft.request)
            try:
                with closing(model.stream(draft.request.messages)) as pieces:
                    for piece in pieces:
                        draft.model = piece.model or draft.model
                        if text := inputs.text(piece.text, "The reply", may_be_empty=True):
                            draft.text += text
                            yield text
                break
            except ContextOverflowError:
                size = int(size * _SHRINK)
                if draft.text or size < _SMALLEST_WINDOW:
                    raise
        if size < assumed:
            self._proven_windows[model] = size
            self._agent.notices.tell_once(
                "budget",
                f"The model refused a request as too long, so {size:,} tokens are used;"
                " set context_window to its real window.",
            )
