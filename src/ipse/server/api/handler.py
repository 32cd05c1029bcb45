"""Running an operation: its arguments read and checked, and its answer sent."""

import asyncio
import threading
from contextlib import closing
from typing import Any
from urllib.parse import parse_qsl, quote

from anyio import CapacityLimiter, from_thread, to_thread
from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from ipse.errors import InputError, IpseError
from ipse.server.api.operation import Call, Download, Events, Operation
from ipse.server.protected_route import problem
from ipse.server.proxy import Proxy
from ipse.server.request_checks import RefusalError, as_refusal
from ipse.server.upstream import write
from ipse.wire.sse import encoded
from ipse.wire.values import dumped

# A turn holds its thread while the model writes, so each operation has threads of its own.
_THREADS = 200
_CHUNK = 1 << 18
_ANY: TypeAdapter[Any] = TypeAdapter(Any)


class Endpoint:
    def __init__(self, operation: Operation, proxy: Proxy) -> None:
        self._operation, self._proxy = operation, proxy
        self._threads = CapacityLimiter(_THREADS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, souls = Request(scope, receive), self._proxy.souls
        name = request.path_params.get("soul")
        served = souls.chosen(name) if name else souls.agents[0]
        call, given = Call(self._proxy, request.state.grant, served), await self._given(request)
        gone = threading.Event()
        # The body has been read, so the next message from the client can only be its leaving.
        leaving = asyncio.ensure_future(receive())
        leaving.add_done_callback(lambda _: gone.set())
        try:
            body = await to_thread.run_sync(
                self._run, call, given, send, gone, abandon_on_cancel=True, limiter=self._threads
            )
        finally:
            leaving.cancel()
        if body is not None:
            await Response(body, media_type="application/json")(scope, receive, send)

    async def _given(self, request: Request) -> BaseModel:
        model, raw = self._operation.takes, await self._proxy.checks.body_of(request)
        query = _arguments(request.scope["query_string"])
        try:
            if self._operation.method == "GET":
                return model.model_validate(query)
            # No form on another site can send this type.
            kind = request.headers.get("content-type", "").partition(";")[0]
            if kind.strip().lower() != "application/json":
                raise RefusalError(415, "wrong_type", "Send Content-Type: application/json.")
            if query:
                raise InputError("This operation takes its arguments in the body, not the URL.")
            return model.model_validate_json(raw, strict=True)
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
            place = ".".join(map(str, fault["loc"])) or "The body"
            raise InputError(f"{place:.80}: {fault['msg']}; see /openapi.json.") from None

    def _run(self, call: Call, given: BaseModel, send: Send, gone: threading.Event) -> bytes | None:
        """In one thread from start to end, since the store's locks belong to a thread."""
        answer = self._operation.run(call, given)
        if isinstance(answer, Events):
            _send_events(answer, send, gone)
        elif isinstance(answer, Download):
            _send_file(answer, send, gone)
        else:
            assert self._operation.gives
            return dumped(self._operation.gives.dump_python(answer, mode="json"))
        return None


def _arguments(query: bytes) -> dict[str, str]:
    try:
        pairs = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise InputError("The query is not UTF-8; encode it as that.") from None
    if len(dict(pairs)) < len(pairs):
        raise InputError("The query gives an argument twice; give each once.")
    return dict(pairs)


def _send_events(events: Events, send: Send, gone: threading.Event) -> None:
    """A failure before the first event is an ordinary refusal, and after it the last event."""
    with closing(events.each):
        event = next(events.each)
        _begin(send, {"content-type": "text/event-stream", "x-accel-buffering": "no"})
        try:
            while event is not None and not gone.is_set():
                data = _ANY.dump_python(event, mode="json")
                from_thread.run(write, send, encoded(data, named=False))
                event = next(events.each, None)
        except IpseError as error:
            from_thread.run(write, send, encoded(problem(as_refusal(error)), named=False))
    _end(send)


def _send_file(download: Download, send: Send, gone: threading.Event) -> None:
    with download.file as file:
        saved_as = f"attachment; filename*=UTF-8''{quote(download.name, safe='')}"
        _begin(send, {"content-type": "application/zip", "content-disposition": saved_as})
        while not gone.is_set() and (chunk := file.read(_CHUNK)):
            from_thread.run(write, send, chunk)
    _end(send)


def _begin(send: Send, headers: dict[str, str]) -> None:
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    from_thread.run(_pass, send, {"type": "http.response.start", "status": 200, "headers": raw})


def _end(send: Send) -> None:
    from_thread.run(_pass, send, {"type": "http.response.body"})


async def _pass(send: Send, message: dict[str, Any]) -> None:
    await send(message)
