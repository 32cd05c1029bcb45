"""The interface of a chat model."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ipse.wire.reply import Ending, Usage
from ipse.wire.values import Json


@dataclass(frozen=True)
class Piece:
    """Part of a streamed reply. `model` is who the server says answered.

    The last piece has the `usage`, and says why the reply ended.
    """

    text: str = ""
    model: str | None = None
    usage: Usage | None = None
    ending: Ending = "stop"


class ChatModel(Protocol):
    reasoning_tokens: int
    """How many tokens to allow for reasoning, ahead of an answer."""

    def context_window(self) -> int | None:
        """The window in tokens, if it can be known. Downloads and loads nothing."""

    def stream(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        seed: int | None = None,
        schema: Json | None = None,
    ) -> Generator[Piece, None, None]:
        """Answer OpenAI-style messages. Ends only on a whole reply; closing it cancels.

        The reply is held to the JSON Schema `schema`, if the model's server can do that.
        """

    def close(self) -> None: ...
