"""The proxy: which requests are turns, whose they are, and which are only relayed."""

import asyncio
import re
from collections.abc import Awaitable
from dataclasses import dataclass, field, replace
from typing import cast
from urllib.parse import quote, unquote

import httpx2
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from ipse.errors import InputError, IpseError
from ipse.guard.policy import Policy
from ipse.server import callers, confinement, side_requests, upstream
from ipse.server.access import CHATTING, Access, Grant
from ipse.server.client_request import ClientRequest
from ipse.server.proxied_turn import ProxiedTurn
from ipse.server.request_checks import RefusalError, RequestChecks, as_refusal
from ipse.server.served import ServedAgent, ServedAgents
from ipse.server.upstream import ForwardedRequest, Upstreams
from ipse.speaker import OWNER, Speaker
from ipse.store import access_keys
from ipse.wire import chat, messages, responses
from ipse.wire.formats import Format
from ipse.wire.values import Json, dumped, parse

# Anthropic's clients add /v1 to a base URL, also to one that ends in it.
_PATH = re.compile(
    r"(?:/souls/(?P<soul>[^/]+))?(?:/scopes/(?P<scope>[^/]+))?(?:/v1/?)?/v1/(?P<route>.*)"
)
_CANCEL_AGAIN_SECONDS = 2
_TURNS = {"chat/completions": chat, "messages": messages, "responses": responses}
_COUNTS = {"messages/count_tokens": messages, "responses/input_tokens": responses}


@dataclass
class Proxy:
    souls: ServedAgents
    checks: RequestChecks
    policy: Policy | None
    single_user: bool = False
    upstreams: Upstreams = field(default_factory=Upstreams)

    def __post_init__(self) -> None:
        self.access = Access(self.checks, self.souls.agents[0].agent.db)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        found = _PATH.fullmatch(scope["path"])
        route = "/".join(filter(None, found["route"].split("/"))) if found else ""
        known = (_TURNS | _COUNTS).get(route)
        is_anthropic = "anthropic-version" in request.headers
        wire = cast(Format, known or (messages if is_anthropic else chat))
        request.state.route = f"/v1/{route if known else '*'}"
        try:
            self.checks.check_origin(request.headers)
            grant = await self.access.admit(request, CHATTING)
            if not found or ".." in route.split("/"):
                raise RefusalError(404, "not_found", "The base URL must end in /v1.")
            raw, sent = await self.checks.body_of(request), self._forwarded(request, route)
            name = found["soul"] or callers.header(request.headers, "x-ipse-soul")
            chosen = self.souls.chosen(name) if name else None
            if known and request.method == "POST":
                turn = self._turn(request, grant, wire, sent, raw, chosen, found["scope"])
                work = self._take(send, grant, turn)
            else:
                work = self._relay(send, grant, chosen or self.souls.agents[0], sent, raw)
            await _until_hang_up(work, receive)
        except (RefusalError, IpseError) as error:
            refusal = as_refusal(error)
            request.state.error = refusal.code
            body = wire.error(refusal.status, refusal.code, str(error))
            await JSONResponse(body, refusal.status, refusal.headers)(scope, receive, send)
        except ClientDisconnect:
            return

    def _forwarded(self, request: Request, route: str) -> ForwardedRequest:
        query, headers = request.scope["query_string"].decode("latin-1"), request.scope["headers"]
        if access_keys.SHAPE.search(unquote(f"{route}?{query}")):
            raise InputError("A key in the URL would go upstream; send it in a header.")
        kept = upstream.passed_on(headers, self.access.carriers(headers))
        return ForwardedRequest(request.method, quote(route, safe="/:@"), query, kept)

    def _turn(
        self,
        request: Request,
        grant: Grant,
        wire: Format,
        sent: ForwardedRequest,
        raw: bytes,
        chosen: ServedAgent | None,
        scope: str | None,
    ) -> ProxiedTurn:
        body = _parsed(raw)
        if body.get("background") and (self.policy or self.souls.agents[0].gateway):
            raise InputError("A background response would pass the guard unseen; stream instead.")
        history = wire.messages(body)
        fixed = Speaker.of(grant.user) if grant.user else None
        fixed = OWNER if self.single_user and not grant.is_confined else fixed
        caller = callers.identify(request.headers, body, scope, fixed)
        if caller.speaker.role != "stranger":
            self.access.count(grant, caller.speaker.key)
        if isinstance(body.get("conversation"), str | dict) and not caller.follows:
            caller = replace(caller, follows=caller.conversation)
        served = chosen or self.souls.pick(caller.speaker.key, body.get("model"), history)
        is_side = side_requests.is_side_request(request.headers, body, history)
        asked = ClientRequest(
            served, wire, body, history, caller, is_side, counts=sent.path in _COUNTS
        )
        # Written afresh, or a field given twice could be read otherwise upstream.
        raw = dumped(body) if grant.is_confined else raw
        return ProxiedTurn(asked, sent, raw, self.policy, self.upstreams)

    async def _take(self, send: Send, grant: Grant, turn: ProxiedTurn) -> None:
        if grant.is_confined:
            agents, asked = self.souls.agents, turn.request
            await run_in_threadpool(confinement.check_turn, agents, asked.caller, asked.body)
        await turn.run(send)

    async def _relay(
        self, send: Send, grant: Grant, served: ServedAgent, sent: ForwardedRequest, raw: bytes
    ) -> None:
        if grant.user:
            self.access.count(grant, grant.user)
        if grant.is_confined:
            agents = self.souls.agents
            await run_in_threadpool(confinement.check_relay, agents, grant, sent.method, sent.path)
        target = await run_in_threadpool(served.target)
        async with self.upstreams.open(sent, target, raw) as response:
            await upstream.begin(send, response)
            try:
                async for chunk in response.aiter_bytes():
                    await upstream.write(send, chunk)
            except httpx2.HTTPError:
                return  # With no last chunk the client sees the same broken connection.
            await upstream.write(send, b"", more=False)


async def _until_hang_up(work: Awaitable[None], receive: Receive) -> None:
    """The body has been read, so the next message from the client can only be its leaving."""
    task, leaving = asyncio.ensure_future(work), asyncio.ensure_future(receive())
    try:
        await asyncio.wait([task, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        leaving.cancel()
        # One cancellation can be lost, if it meets a timeout's own inside the HTTP client.
        while task.cancel():
            await asyncio.wait([task], timeout=_CANCEL_AGAIN_SECONDS)
    if not task.cancelled():
        task.result()


def _parsed(raw: bytes) -> Json:
    if not isinstance(body := parse(raw), dict):
        raise InputError("The request body is not a JSON object.")
    return body
