"""A response of server-sent events, drawn from a generator that blocks."""

import asyncio
import threading
from collections.abc import Generator
from contextlib import closing
from typing import Any

from anyio import CapacityLimiter, from_thread, to_thread
from fastapi import Response
from pydantic_core import to_jsonable_python
from starlette.types import Message, Receive, Scope, Send

from ipse.errors import IpseError
from ipse.server.api.route import THREADS
from ipse.server.protected_route import problem
from ipse.server.request_checks import as_refusal
from ipse.wire.sse import encoded

_HEADERS = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]
_BODY: dict[str, Any] = {"type": "http.response.body"}
_THREADS = CapacityLimiter(THREADS)


class EventStream(Response):
    """A failure before the first event is an ordinary refusal, and after it the last event.

    FastAPI's own streams send the status first, and may take each event in another thread. The
    store's locks belong to a thread, so here one thread runs the generator and closes it.
    """

    def __init__(self, events: Generator[Any, None, None]) -> None:
        super().__init__()
        self._events, self._gone = events, threading.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The body has been read, so the next message from the client can only be its leaving.
        leaving = asyncio.ensure_future(receive())
        leaving.add_done_callback(lambda _: self._gone.set())
        try:
            await to_thread.run_sync(self._send_all, send, abandon_on_cancel=True, limiter=_THREADS)
        finally:
            leaving.cancel()
        await send(_BODY)

    def _send_all(self, send: Send) -> None:
        async def pass_on(message: Message) -> None:
            await send(message)

        def write(event: Any) -> None:
            data = encoded(to_jsonable_python(event), named=False)
            from_thread.run(pass_on, _BODY | {"body": data, "more_body": True})

        start: Message = {"type": "http.response.start", "status": 200, "headers": [*_HEADERS]}
        with closing(self._events) as events:
            event = next(events)
            from_thread.run(pass_on, start)
            try:
                while event is not None and not self._gone.is_set():
                    write(event)
                    event = next(events, None)
            except IpseError as error:
                write(problem(as_refusal(error)))
