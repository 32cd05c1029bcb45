"""Send an upstream's answer to the client, whole or as a stream."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import httpx2
from starlette.concurrency import run_in_threadpool
from starlette.types import Send

from ipse.errors import ModelError
from ipse.server import upstream
from ipse.turn.delivery import Delivery
from ipse.wire import chat, sse, values
from ipse.wire.formats import Format
from ipse.wire.sse import Frame

# Clients give up on a stream that is silent for long, and a held call can be.
_KEEP_ALIVE_SECONDS = 10
_DIED = "The upstream stopped before its reply was complete."


@dataclass
class AnswerSender:
    """Sends one answer. `record` runs before its end, so the next request finds the turn."""

    wire: Format
    delivery: Delivery
    record: Callable[[], Awaitable[None]]

    async def send_whole(self, send: Send, response: httpx2.Response, content: bytes) -> None:
        if response.is_success and isinstance(body := values.parse(content), dict):
            if changed := await run_in_threadpool(self.delivery.whole, body):
                content = values.dumped(changed)
            await self._record_once()
        await upstream.begin(send, response, len(content))
        await upstream.write(send, content, more=False)

    async def send_stream(self, send: Send, response: httpx2.Response) -> None:
        await upstream.begin(send, response)
        try:
            last = await self._pass_on(send, response)
            if self.delivery.reply.finished or self.delivery.reply.failed:
                last += await run_in_threadpool(self.delivery.end)
                await self._record_once()
            else:
                last.append(Frame(self.wire.error_event(_DIED)))
        except ModelError as error:
            last = [Frame(self.wire.error_event(str(error)))]
        await upstream.write(send, self._encoded(last), more=False)

    async def _pass_on(self, send: Send, response: httpx2.Response) -> list[Frame]:
        """Returns the frames that are ready but not yet sent when the stream ends."""
        splitter, spoke_at = sse.Splitter(), time.monotonic()
        try:
            async for chunk in response.aiter_bytes():
                ready = self._encoded(self._read(splitter.feed(chunk)))
                await self._record_once()
                if ready or time.monotonic() - spoke_at > _KEEP_ALIVE_SECONDS:
                    await upstream.write(send, ready or b": held\n\n")
                    spoke_at = time.monotonic()
        except httpx2.HTTPError:
            return []
        # Only a whole event can be the last frame: the piece of one would spoil the error after it.
        return self._read([frame for frame in splitter.end() if _is_event(frame)])

    def _read(self, frames: list[Frame]) -> list[Frame]:
        return [ready for frame in frames for ready in self.delivery.feed(frame)]

    def _encoded(self, frames: list[Frame]) -> bytes:
        named = self.wire.NAMES_EVENTS
        return b"".join(frame.source or sse.encoded(frame.event, named=named) for frame in frames)

    async def _record_once(self) -> None:
        if self.delivery.claim_record():
            await self.record()


def _is_event(frame: Frame) -> bool:
    return isinstance(frame.event, dict) or frame.event == chat.DONE
