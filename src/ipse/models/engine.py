"""A caller's own `CognitiveEngine`, used as a chat model."""

import asyncio
import threading
from collections.abc import Generator, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from ipse import inputs
from ipse.errors import ModelError
from ipse.models.chat import Piece

_TIMEOUT_SECONDS = 300


@runtime_checkable
class CognitiveEngine(Protocol):
    async def think(self, prompt: str) -> str: ...


class EngineModel:
    """Runs the engine on one event loop for its whole life: async clients bind to their first."""

    reasoning_tokens = 0

    def __init__(self, engine: CognitiveEngine) -> None:
        self._engine = engine
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def context_window(self) -> None:
        return None

    def stream(
        self, messages: Sequence[Mapping[str, Any]], **_options: Any
    ) -> Generator[Piece, None, None]:
        prompt = "\n\n".join(message["content"] for message in messages)
        future = asyncio.run_coroutine_threadsafe(self._think(prompt), self._running_loop())
        try:
            answer = future.result(_TIMEOUT_SECONDS)
        except Exception as error:
            # Its own words are left out, since they may quote the user.
            raise ModelError(f"The engine raised {type(error).__name__}; check it.") from error
        finally:
            future.cancel()
        yield Piece(inputs.storable(str(answer)))

    def close(self) -> None:
        with self._lock:
            if self._loop:
                self._loop.call_soon_threadsafe(self._loop.stop)
                self._loop = None

    async def _think(self, prompt: str) -> str:
        return await self._engine.think(prompt)

    def _running_loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_serve, args=(self._loop,), daemon=True).start()
            return self._loop


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()
