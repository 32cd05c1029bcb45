"""The JSON API. One list of operations gives its routes, its validation and its description."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ipse.server.access import CHATTING
from ipse.server.api import conversations, memories, openapi, people, persona, records, talk
from ipse.server.api.handler import Endpoint
from ipse.server.protected_route import ProtectedRoute
from ipse.server.proxy import Proxy
from ipse.server.request_checks import RefusalError

_OPERATIONS = [
    operation
    for module in (talk, memories, people, conversations, persona, records)
    for operation in module.operations
]


def routes(proxy: Proxy) -> list[ProtectedRoute]:
    def described(_: Request) -> Response:
        return JSONResponse(openapi.document(_OPERATIONS))

    async def unknown(_: Request) -> Response:
        raise RefusalError(404, "not_found", "There is no such operation; see /openapi.json.")

    served = [
        (Route(each.path, Endpoint(each, proxy), methods=[each.method]), each.scopes)
        for each in _OPERATIONS
    ]
    return [
        *(ProtectedRoute(route, proxy.access, scopes) for route, scopes in served),
        ProtectedRoute(
            Route("/api/{rest:path}", unknown, methods=["GET", "POST"]), proxy.access, CHATTING
        ),
        ProtectedRoute(Route("/openapi.json", described), proxy.access, "anyone"),
    ]
