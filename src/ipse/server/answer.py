"""An upstream's answer on its way back: read, held if need be, guarded, and observed."""

import json
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2
from starlette.concurrency import run_in_threadpool
from starlette.types import Send

from ipse.guard.policy import Policy
from ipse.server import upstream
from ipse.server.request_checks import RefusalError
from ipse.server.tool_gate import Gate
from ipse.server.wire.base import Call, Reply, Wire, data_of, dumped, split_frames

# Clients give up on a stream that is silent for long, and a held call can be.
_KEEP_ALIVE_SECONDS = 10
_DIED = "The upstream stopped before its reply was complete."


class _MalformedReplyError(RefusalError):
    def __init__(self) -> None:
        super().__init__(502, "upstream_error", "The upstream's reply is not in its API's form.")


@contextmanager
def _well_formed() -> Iterator[None]:
    """A list for an index, say. Its calls cannot be told apart, so such a reply must not pass."""
    try:
        yield
    except (TypeError, AttributeError, KeyError) as error:
        raise _MalformedReplyError from error


def read_ahead(wire: Wire, content: bytes, *, is_stream: bool) -> Reply:
    """The reply in an answer that has come to its end."""
    reply = Reply()
    events = map(data_of, split_frames(content + b"\n\n")[0]) if is_stream else [_json(content)]
    with _well_formed():
        for event in events:
            wire.read(reply, event)
    return reply


def _json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


@dataclass
class Answer:
    """`observe` is awaited before the client sees the end, so its next request finds this turn."""

    wire: Wire
    policy: Policy | None
    observe: Callable[[Reply], Awaitable[None]]
    gate: Gate | None = None
    reply: Reply = field(default_factory=Reply)
    _observed: bool = False

    async def send_whole(self, send: Send, response: httpx2.Response, content: bytes) -> None:
        if response.is_success and isinstance(whole := _json(content), dict):
            with _well_formed():
                self.wire.read(self.reply, whole)
            if reasons := await self._denials():
                with _well_formed():
                    content = dumped(self.wire.denied(whole, reasons, self.reply))
            await self._finish()
        await upstream.begin(send, response, len(content))
        await upstream.write(send, content, more=False)

    async def send_stream(self, send: Send, response: httpx2.Response) -> None:
        """Text goes through at once. From the first call on, all waits for the policy's word."""
        await upstream.begin(send, response)
        try:
            ending = await self._ending(await self._passed_on(send, response))
        except _MalformedReplyError as error:
            ending = self.wire.error_frame(str(error))
        await upstream.write(send, ending, more=False)

    async def _passed_on(self, send: Send, response: httpx2.Response) -> list[tuple[bytes, Any]]:
        """Returns the frames that were held, each with its event."""
        held: list[tuple[bytes, Any]] = []
        rest, spoke_at = b"", time.monotonic()
        try:
            async for chunk in response.aiter_bytes():
                frames, rest = split_frames(rest + chunk)
                ready = b""
                for raw in frames:
                    event = self._read(raw)
                    if (self.policy or self.gate) and self.reply.calls:
                        held.append((raw, event))
                    else:
                        ready += raw
                if not held:
                    await self._finish()
                if ready or time.monotonic() - spoke_at > _KEEP_ALIVE_SECONDS:
                    await upstream.write(send, ready or b": held\n\n")
                    spoke_at = time.monotonic()
        except httpx2.HTTPError:
            rest = b""
        if rest.strip():  # A last frame may lack its blank line.
            held.append((rest, self._read(rest)))
        return held

    def _read(self, raw: bytes) -> Any:
        with _well_formed():
            self.wire.read(self.reply, event := data_of(raw))
        return event

    async def _ending(self, held: list[tuple[bytes, Any]]) -> bytes:
        if self.reply.failed:
            # Upstream's own error, without the unfinished call before it.
            return b"".join(raw for raw, event in held if self._is_error(event))
        if not self.reply.finished:
            return self.wire.error_frame(_DIED)
        reasons = await self._denials()
        await self._finish()
        if not reasons:
            return b"".join(raw for raw, _ in held)
        events = [event for _, event in held if isinstance(event, dict)]
        with _well_formed():
            return self.wire.denied_frames(events, reasons, self.reply)

    def _is_error(self, event: Any) -> bool:
        self.wire.read(alone := Reply(), event)
        return alone.failed and not alone.calls

    async def _denials(self) -> dict[Any, str]:
        reasons = {
            key: f"The call to {call.name} was not made. {reason}"
            for key, call in self.reply.calls.items()
            if (reason := await run_in_threadpool(self._objection, call))
        }
        self.reply.denials = list(reasons.values())
        return reasons

    def _objection(self, call: Call) -> str | None:
        if self.policy and (reason := self.policy.denial(call.name, call.arguments)):
            return f"The policy denies it: {reason}"
        return self.gate(call.name, self.reply.model) if self.gate else None

    async def _finish(self) -> None:
        if self.reply.finished and not self.reply.failed and not self._observed:
            self._observed = True
            await self.observe(self.reply)
