"""`ask(prompt, answer_type)`: the one way that ipse puts a question to a model.

pydantic is imported at the first question, so that an agent which asks none opens sooner.
"""

import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol, TypeVar

from ipse.errors import (
    AnswerError,
    BudgetError,
    ContextOverflowError,
    FilteredError,
    ModelError,
    TemporaryError,
)
from ipse.models.chat import ChatModel, Piece
from ipse.models.prompt import Prompt
from ipse.models.retries import LONGEST_WAIT_SECONDS, with_retries
from ipse.text.reasoning import without_reasoning
from ipse.text.tokens import estimate
from ipse.wire.reply import Ending, Usage
from ipse.wire.values import Json

T = TypeVar("T")
_log = logging.getLogger(__name__)

_MORE_ROOM = 4
_QUOTED_CHARACTERS = 4000
_CUT_OFF = "It was cut off for its length, so keep it shorter."


class Ledger(Protocol):
    """The daily budgets of one job. `user` is a speaker's key, or None for no one user."""

    def allowance(self, user: str | None, needed: int) -> int:
        """The tokens that are left. Raises BudgetError if they are fewer than `needed`."""

    def charge(self, user: str | None, tokens: int) -> Callable[[int], None]:
        """Count tokens before they are spent. Returns the function to set their true number."""


@dataclass
class Cost:
    """Adds up the tokens of the questions that it is passed to, those that failed included."""

    tokens: int = 0


@dataclass(frozen=True)
class _Request:
    schema: Json
    answer_tokens: int
    user: str | None
    seed: int | None
    cost: Cost


class Ask:
    """One model, for one job. It is safe to share between threads.

    `model` is called at each question, so that a bad setting fails the job and not the agent.
    """

    def __init__(self, model: Callable[[], ChatModel], ledger: Ledger | None = None) -> None:
        self.model = model
        self._ledger = ledger
        self._limited_until = -math.inf

    def __call__(
        self,
        prompt: Prompt,
        answer_type: type[T],
        *,
        user: str | None = None,
        check: Callable[[T], object] = lambda _: None,
        answer_tokens: int = 400,
        seed: int | None = None,
        cost: Cost | None = None,
    ) -> T:
        """The model's answer as `answer_type`, which is a pydantic model or a dataclass.

        `check` tests the answer against the material, and raises ValueError with what to mend. The
        model is told of a fault once. `answer_tokens` is the longest answer, reasoning apart.

        Raises AnswerError or ContextOverflowError if this question cannot be answered, BudgetError
        if it must wait, and another ModelError or an InputError if the model is of no use now.
        """
        from ipse.models import answers

        kind, model = answers.of(answer_type), self.model()
        request = _Request(kind.enforced, answer_tokens, user, seed, cost or Cost())
        messages, room = prompt.messages(kind.shown), model.reasoning_tokens
        for is_repair in (False, True):
            reply = self._reply(model, messages, request, room)
            try:
                if reply.ending == "length":
                    raise ValueError(_CUT_OFF)
                check(answer := kind.read(reply.text, prompt.texts(), is_repair=is_repair))
            except ValueError as fault:
                _log.debug("An answer could not be used: %s", fault)
                messages = [*messages, *_repair(reply.text, str(fault))]
                room *= _MORE_ROOM if reply.ending == "length" else 1
            else:
                return answer
        what = "ran out of tokens" if reply.ending == "length" else "gave no usable answer"
        raise AnswerError(f"The model {what} in two tries; if that goes on, name another.")

    def _reply(
        self, model: ChatModel, messages: Sequence[Json], request: _Request, room: int
    ) -> Piece:
        if (wait := self._limited_until - time.monotonic()) > 0:
            raise TemporaryError("The model's server has asked for a pause; wait.", wait)
        try:
            return with_retries(lambda: self._call(model, messages, request, room))
        except TemporaryError as error:
            self._limited_until = time.monotonic() + (error.retry_after or 0)
            raise
        except ContextOverflowError:
            # Some servers count the cap against a window that they do not state.
            if not room:
                raise
            return self._reply(model, messages, request, 0)

    def _call(
        self, model: ChatModel, messages: Sequence[Json], request: _Request, room: int
    ) -> Piece:
        """One request, charged to the ledger. `room` is the tokens allowed for reasoning."""
        sent = sum(estimate(message["content"]) for message in messages)
        least = sent + request.answer_tokens
        left = self._ledger.allowance(request.user, least) if self._ledger else least + room
        window = model.context_window() if room else None
        room = max(0, min(room, (window or least + room) - least))
        cap = request.answer_tokens + min(room, left - least)
        settle = self._ledger.charge(request.user, least) if self._ledger else lambda _: None
        pieces: list[Piece] = []
        try:
            pieces.extend(
                model.stream(
                    messages,
                    max_tokens=cap,
                    temperature=0,
                    seed=request.seed,
                    schema=request.schema,
                )
            )
        except AnswerError as error:
            ending: Ending = "length" if error.cut else "stop"
            pieces.append(Piece(usage=Usage(reply_tokens=error.tokens), ending=ending))
            if isinstance(error, FilteredError):
                raise
        finally:
            text = "".join(piece.text for piece in pieces)
            used = (_total(pieces[-1].usage) or sent + estimate(text)) if pieces else 0
            request.cost.tokens += used
            settle(used)
        if pieces[-1].ending == "length" and left < least + room and self._ledger:
            # The budget cut it short, which is no fault of the question.
            self._ledger.allowance(request.user, least + room)
        return Piece(text, ending=pieces[-1].ending)


def with_control(question: Callable[[], T], control: Callable[[], object]) -> T:
    """Ask `question`. If that fails, find out by the harmless `control` which is at fault.

    A server may refuse one text with any status and wording. If the question fails twice, and the
    control is answered after each time, this raises AnswerError. If not, the control's error.
    """
    for _ in range(2):
        try:
            return question()
        except (AnswerError, ContextOverflowError, BudgetError):
            raise
        except ModelError as error:
            _log.debug("A question failed: %s", error)
            if isinstance(error, TemporaryError) and (wait := error.retry_after):
                if wait > LONGEST_WAIT_SECONDS:
                    raise
                time.sleep(wait)
        with suppress(AnswerError):
            control()
    raise AnswerError("The model failed on it twice, while it answered other questions.")


def _total(usage: Usage | None) -> int:
    return usage.prompt_tokens + usage.reply_tokens if usage else 0


def _repair(reply: str, fault: str) -> list[Json]:
    """A model that wrote only reasoning, or nothing, is asked the same again."""
    if not (answer := without_reasoning(reply).strip()):
        return []
    mend = f"That answer cannot be used. {fault} Answer again, with the JSON object only."
    return [
        {"role": "assistant", "content": answer[:_QUOTED_CHARACTERS]},
        {"role": "user", "content": mend},
    ]
