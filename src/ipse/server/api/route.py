"""FastAPI's route, with the keys that may call it, strict arguments and threads of its own."""

from collections.abc import Callable, Coroutine, Sequence
from functools import partial, wraps
from typing import Any
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from ipse.errors import InputError
from ipse.server.api.threads import WorkerThreads
from ipse.server.request_checks import RefusalError
from ipse.store.access_keys import Scope
from ipse.wire.values import dumped

_SCOPES = "x-key-scopes"


def api_router(prefix: str = "/api/souls/{soul}") -> APIRouter:
    """A router whose operationIds are the names of its functions."""
    return APIRouter(
        prefix=prefix,
        route_class=ApiRoute,
        default_response_class=_JsonResponse,
        generate_unique_id_function=lambda route: route.name,
    )


def keys(scopes: Sequence[Scope]) -> dict[str, Any]:
    """The `openapi_extra` that every operation must give: the scopes of key that may call it."""
    return {_SCOPES: scopes}


class ApiRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        self.scopes: Sequence[Scope] = (options["openapi_extra"] or {}).get(_SCOPES, ())
        if not self.scopes:
            raise TypeError(f"Say who may call {path}, with openapi_extra=keys(...).")
        super().__init__(path, _in_own_threads(endpoint), **options)
        self.summary = self.description.partition("\n")[0]
        self.description += f"\n\nKeys: {', '.join(self.scopes)}."

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        model: Any = self.body_field.field_info.annotation if self.body_field else None

        async def handle_strictly(received: Request) -> Response:
            request = _StrictRequest(received.scope, received.receive)
            try:
                await request.read(model)
                return await handle(request)
            except RequestValidationError as error:
                # FastAPI starts each location with "query" or "body".
                fault = error.errors()[0]
                raise _invalid(fault["loc"][1:], fault["msg"]) from None

        return handle_strictly


class _StrictRequest(Request):
    """FastAPI alone would take "yes" for true, and the last of two values for one argument."""

    async def read(self, model: type[BaseModel] | None) -> None:
        self._raw: bytes = await self.app.state.proxy.checks.body_of(self)
        try:
            unquote_to_bytes(self.scope["query_string"]).decode()
        except UnicodeError:
            raise InputError("The query is not UTF-8; encode it as that.") from None
        if len(self.query_params) < len(self.query_params.multi_items()):
            raise InputError("The query gives an argument twice; give each once.")
        if model is None:
            return
        # No form on another site can send this type.
        kind = self.headers.get("content-type", "").partition(";")[0]
        if kind.strip().lower() != "application/json":
            raise RefusalError(415, "wrong_type", "Send Content-Type: application/json.")
        if self.query_params:
            raise InputError("This operation takes its arguments in the body, not the URL.")
        try:
            self._arguments = model.model_validate_json(self._raw, strict=True)
        except ValidationError as error:
            fault = error.errors()[0]
            raise _invalid(fault["loc"], fault["msg"]) from None

    async def body(self) -> bytes:
        return self._raw

    async def json(self) -> BaseModel:
        return self._arguments


class _JsonResponse(JSONResponse):
    """An old or imported tool call may hold half a surrogate pair, which FastAPI cannot write."""

    def render(self, content: Any) -> bytes:
        return dumped(content)


def _invalid(location: Sequence[int | str], cause: str) -> InputError:
    """Names the argument and never its value, which may be a user's words."""
    place = ".".join(map(str, location)) or "The body"
    return InputError(f"{place:.80}: {cause}; see /openapi.json.")


def _in_own_threads(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    threads = WorkerThreads()

    @wraps(endpoint)
    async def run(**arguments: Any) -> Any:
        return await threads.run(partial(endpoint, **arguments))

    return run
