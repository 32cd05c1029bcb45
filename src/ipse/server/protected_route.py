"""A route of ipse's own, behind its checks. None can be added without saying who may use it."""

from collections.abc import Collection
from typing import Any, Literal

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Match, Route
from starlette.types import Receive, Scope, Send

from ipse.errors import IpseError
from ipse.server import request_checks
from ipse.server.access import Access
from ipse.server.request_checks import RefusalError, as_refusal
from ipse.store import access_keys
from ipse.wire.values import Json, dumped


class ProtectedRoute(BaseRoute):
    """Checks a request's key and origin before its body is read, and writes refusals as JSON.

    A route that is open to "anyone" must give out no data.
    """

    def __init__(
        self,
        route: Route,
        access: Access,
        scopes: Collection[access_keys.Scope] | Literal["anyone"],
    ) -> None:
        self.route, self.scopes, self._access = route, scopes, access
        self.path = route.path

    def matches(self, scope: Scope) -> tuple[Match, Any]:
        if scope["type"] != "http" or not self.route.path_regex.match(scope["path"]):
            return Match.NONE, {}
        # A wrong method is refused here, and must not fall through to the proxy.
        return Match.FULL, self.route.matches(scope)[1]

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        request.state.route = self.path
        try:
            await self._admit(request)
            await self.route.handle(scope, receive, send)
            return
        except HTTPException as error:
            code = error.detail.lower().replace(" ", "_")
            refusal = RefusalError(error.status_code, code, f"{error.detail}.", error.headers)
        except (RefusalError, IpseError) as error:
            refusal = as_refusal(error)
        except ClientDisconnect:
            return
        request.state.error = refusal.code
        body = dumped(problem(refusal))
        await Response(body, refusal.status, refusal.headers, "application/json")(
            scope, receive, send
        )

    async def _admit(self, request: Request) -> None:
        if self.scopes == "anyone":
            self._access.admit_anyone(request.headers)
            return
        request_checks.check_own_page(request.headers)
        request.state.grant = grant = await self._access.admit(request, self.scopes)
        if grant.key is None:
            request_checks.check_direct(request.headers)


def problem(refusal: RefusalError) -> Json:
    return {"error": {"code": refusal.code, "message": str(refusal)}}
