"""The methods that replace an SDK's own, blocking and async."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from typing import Any

from ipse.integrations.sdk.calls import Binding, Call
from ipse.integrations.sdk.stand_ins import AsyncStream, Stream
from ipse.wire.values import Json

# Where Anthropic's stream helper keeps the events that it builds its message from.
_RAW = "_raw_stream"


def sync_methods(resource: Any, binding: Binding) -> dict[str, Callable[..., Any]]:
    def ask(given: Json, send: Callable[[Json], Any], streams: bool) -> Call:
        call = Call(binding, given)
        while request := call.next_request():
            with call.attempt():
                response = send(request)
                held = list(_events(response)) if streams and call.holds else None
                call.answered(response, held)
        return call

    def create(**given: Any) -> Any:
        streams = bool(given.get("stream"))
        call = ask(given, lambda request: resource.create(**request), streams)
        return _stream(call) if streams else call.whole()

    @contextmanager
    def stream(**given: Any) -> Iterator[Any]:
        with ExitStack() as opened:
            call = ask(given, lambda body: opened.enter_context(resource.stream(**body)), True)
            setattr(helper := call.response[0], _RAW, _stream(call))
            yield helper

    return {"create": create, "stream": stream} if binding.is_anthropic else {"create": create}


def async_methods(resource: Any, binding: Binding) -> dict[str, Callable[..., Any]]:
    async def ask(given: Json, send: Callable[[Json], Awaitable[Any]], streams: bool) -> Call:
        call = Call(binding, given)
        while request := await asyncio.to_thread(call.next_request):
            with call.attempt():
                response = await send(request)
                held = [e async for e in _events(response)] if streams and call.holds else None
                call.answered(response, held)
        return call

    async def create(**given: Any) -> Any:
        streams = bool(given.get("stream"))
        call = await ask(given, lambda request: resource.create(**request), streams)
        return _async_stream(call) if streams else await asyncio.to_thread(call.whole)

    @asynccontextmanager
    async def stream(**given: Any) -> AsyncIterator[Any]:
        async with AsyncExitStack() as opened:
            enter = opened.enter_async_context
            call = await ask(given, lambda body: enter(resource.stream(**body)), True)
            setattr(helper := call.response[0], _RAW, _async_stream(call))
            yield helper

    return {"create": create, "stream": stream} if binding.is_anthropic else {"create": create}


def _events(response: Any) -> Any:
    return getattr(response, _RAW, response)


def _stream(call: Call) -> Stream:
    """The reply is recorded before its last event is handed over, as callers often stop there."""
    response, held = call.response
    original = _events(response)

    def delivered() -> Iterator[Any]:
        for event in original if held is None else held:
            ready = call.feed(event)
            if call.claim_record():
                call.record()
            yield from ready
        last = call.end()
        if call.claim_record():
            call.record()
        yield from last

    return Stream(original, _ipse_events=delivered())


def _async_stream(call: Call) -> AsyncStream:
    response, held = call.response
    original = _events(response)

    async def replayed() -> AsyncIterator[Any]:
        for event in held or ():
            yield event

    async def delivered() -> AsyncIterator[Any]:
        async for event in original if held is None else replayed():
            ready = call.feed(event)
            if call.claim_record():
                await asyncio.to_thread(call.record)
            for each in ready:
                yield each
        last = await asyncio.to_thread(call.end)
        if call.claim_record():
            await asyncio.to_thread(call.record)
        for each in last:
            yield each

    return AsyncStream(original, _ipse_events=delivered())
