"""A response of server-sent events, drawn from a generator that blocks."""

import asyncio
import threading
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any

from fastapi import Response
from pydantic_core import to_jsonable_python
from starlette.types import Message, Receive, Scope, Send

from ipse.errors import IpseError
from ipse.server.api.threads import WorkerThreads
from ipse.server.protected_route import problem
from ipse.server.request_checks import as_refusal
from ipse.wire.sse import encoded

_HEADERS = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]
_THREADS = WorkerThreads()


class EventStream(Response):
    """A failure before the first event is an ordinary refusal, and after it the last event.

    FastAPI's own streams send the status first, and may take each event in another thread. The
    store's locks belong to a thread, so here one thread runs the generator and closes it.
    """

    def __init__(self, events: Generator[Any, None, None]) -> None:
        super().__init__()
        self._events, self._gone = events, threading.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop = asyncio.get_running_loop()

        async def sending(message: Message) -> None:
            await send(message)

        def send_and_wait(message: Message) -> None:
            asyncio.run_coroutine_threadsafe(sending(message), loop).result()

        # The body has been read, so the next message from the client can only be its leaving.
        leaving = asyncio.ensure_future(receive())
        leaving.add_done_callback(lambda _: self._gone.set())
        try:
            await _THREADS.run(lambda: self._send_all(send_and_wait))
        finally:
            leaving.cancel()
        await send({"type": "http.response.body"})

    def _send_all(self, send: Callable[[Message], None]) -> None:
        with closing(self._events) as events:
            event = next(events)
            send({"type": "http.response.start", "status": 200, "headers": [*_HEADERS]})
            try:
                while event is not None and not self._gone.is_set():
                    send(_chunk(event))
                    event = next(events, None)
            except IpseError as error:
                send(_chunk(problem(as_refusal(error))))


def _chunk(event: Any) -> Message:
    body = encoded(to_jsonable_python(event), named=False)
    return {"type": "http.response.body", "body": body, "more_body": True}
