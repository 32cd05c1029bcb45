"""Running a cognitive engine, which is async, from any thread."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from ipse.models.chat import ChatModel

_Result = TypeVar("_Result")
_TIMEOUT_SECONDS = 300
_ANSWER_TOKENS = 600


class ChatEngine:
    """A chat model as a `CognitiveEngine`. It blocks, which is harmless on the loop below."""

    def __init__(self, model: Callable[[], ChatModel]) -> None:
        self._model = model

    async def think(self, prompt: str) -> str:
        messages = [{"role": "user", "content": prompt}]
        pieces = self._model().stream(messages, max_tokens=_ANSWER_TOKENS, temperature=0)
        return "".join(piece.text for piece in pieces)


class EngineLoop:
    """One event loop for the agent's whole life, because async clients bind to their first."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def run(self, call: Coroutine[Any, Any, _Result]) -> _Result:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_serve, args=(self._loop,), daemon=True).start()
            future = asyncio.run_coroutine_threadsafe(call, self._loop)
        try:
            return future.result(_TIMEOUT_SECONDS)
        finally:
            future.cancel()

    def close(self) -> None:
        with self._lock:
            if self._loop:
                self._loop.call_soon_threadsafe(self._loop.stop)
                self._loop = None


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()
