"""Send a request to the upstream, and pass its answer back."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2
from starlette.types import Send

from ipse.models.embedded import DEFAULT_REPLY_TOKENS
from ipse.server.request_checks import KEY_HEADERS, RefusalError
from ipse.server.served import Target
from ipse.wire.values import Json, each_text

_HOP_BY_HOP = {
    "connection",
    "content-length",
    "expect",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
}
_NOT_SENT = {*_HOP_BY_HOP, "host", "origin", "accept-encoding", "cookie"}
_NOT_RETURNED = {*_HOP_BY_HOP, "content-encoding", "date", "server"}
_KEYLESS = {"accept", "anthropic-beta", "anthropic-version", "content-type", "user-agent"}
_SILENCE_SECONDS = 600


class Upstreams:
    """The HTTP clients. Loopback has one of its own, which no proxy variable can divert."""

    def __init__(self) -> None:
        self._clients = {local: _client(trust_env=not local) for local in (True, False)}

    @asynccontextmanager
    async def open(
        self, sent: "ForwardedRequest", target: Target, body: bytes
    ) -> AsyncIterator[httpx2.Response]:
        address = target.address
        headers = [(k, v) for k, v in sent.headers if _may_see(target, k.decode())]
        if address.key and (address.anthropic or any(k == b"x-api-key" for k, _ in sent.headers)):
            headers.append((b"x-api-key", address.key.encode()))
        if address.key and not address.anthropic:
            headers.append((b"authorization", f"Bearer {address.key}".encode()))
        query = "&".join(filter(None, [address.query, "" if target.is_elsewhere else sent.query]))
        url = f"{address.base}/{sent.path}{'?' * bool(query)}{query}"
        client = self._clients[address.is_loopback]
        try:
            request = client.build_request(sent.method, url, headers=headers, content=body or None)
            response = await client.send(request, stream=True)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise failure(target, error) from error
        try:
            yield response
        finally:
            await response.aclose()

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()


@dataclass(frozen=True)
class ForwardedRequest:
    """A client's request, less its body and whatever was meant for the proxy alone."""

    method: str
    path: str
    query: str
    headers: list[tuple[bytes, bytes]]


def passed_on(
    headers: list[tuple[bytes, bytes]], ours: Collection[str]
) -> list[tuple[bytes, bytes]]:
    dropped = {name.encode() for name in (*_NOT_SENT, *ours)}
    return [(k, v) for k, v in headers if k not in dropped and not k.startswith(b"x-ipse-")]


def for_target(body: Json, target: Target, cap: str | None) -> Json:
    """The body for this target. The embedded model's gets a reply cap and no control tokens."""
    if target.embedded:
        model = target.embedded
        capped = not cap or any(key.startswith("max_") for key in body)
        return dict(
            each_text(body if capped else body | {cap: DEFAULT_REPLY_TOKENS}, model.defused)
        )
    return body | {"model": target.model} if target.model else body


def failure(target: Target, error: Exception) -> RefusalError:
    # An HTTP library's own message can quote a header, and so a key.
    slow = isinstance(error, httpx2.TimeoutException)
    message = (
        f"ipse could not get a whole answer from {target.address.base} ({type(error).__name__})."
    )
    return RefusalError(504 if slow else 502, "upstream_error", message)


async def begin(send: Send, response: httpx2.Response, length: int | None = None) -> None:
    headers = [
        (k.lower(), v) for k, v in response.headers.raw if k.decode().lower() not in _NOT_RETURNED
    ]
    if length is not None:
        headers.append((b"content-length", str(length).encode()))
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})


async def write(send: Send, data: bytes, *, more: bool = True) -> None:
    await send({"type": "http.response.body", "body": data, "more_body": more})


def _may_see(target: Target, header: str) -> bool:
    """Whether a header may be sent. Another provider gets only those that cannot hold a key."""
    if target.is_elsewhere:
        return header in _KEYLESS
    return not (target.address.key and header in KEY_HEADERS)


def _client(*, trust_env: bool) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(_SILENCE_SECONDS, connect=15),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=50),
        # One caller's cookies must not be sent for the next.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        trust_env=trust_env,
    )
