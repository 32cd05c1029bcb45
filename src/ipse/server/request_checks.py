"""What is checked before any key: the Host, the page that a request comes from, and its size."""

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import Request

from ipse.errors import ContextOverflowError, InputError, IpseError, StoreError

# Anthropic takes 32 MB and OpenAI 50 MB of images in one request.
MAX_BODY_BYTES = 64_000_000
KEY_HEADERS = ("authorization", "x-api-key")
_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class RefusalError(Exception):
    """A request that the server itself answers, in the form of error of the API that was called."""

    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, headers


def as_refusal(error: RefusalError | IpseError) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, InputError):
        return RefusalError(400, "invalid_request", str(error))
    if isinstance(error, ContextOverflowError):
        return RefusalError(400, "context_length_exceeded", str(error))
    if isinstance(error, StoreError):
        return RefusalError(503, "store_unavailable", str(error), {"retry-after": "5"})
    return RefusalError(502, "upstream_error", str(error))


@dataclass(frozen=True)
class RequestChecks:
    """The limits that a server puts on requests. `key` is IPSE_SERVE_KEY.

    Only a server that `is_local` may ever run without keys. A rate of 0 is no limit.
    """

    key: str | None = None
    origins: tuple[str, ...] = ()
    is_local: bool = True
    max_body_bytes: int | None = None
    key_requests_per_minute: int = 0
    user_requests_per_minute: int = 0

    def check_origin(self, headers: Mapping[str, str]) -> None:
        origin = headers.get("origin")
        if origin and origin not in self.origins:
            message = "Requests from web pages are refused; start the proxy with --allow-origin."
            raise RefusalError(403, "origin_refused", message)

    async def body_of(self, request: Request) -> bytes:
        limit = self.max_body_bytes or MAX_BODY_BYTES
        declared = request.headers.get("content-length", "0")
        too_large = RefusalError(
            413, "request_too_large", f"The request is over {limit:,} bytes; send less."
        )
        if declared.isdecimal() and int(declared) > limit:
            raise too_large
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
        return bytes(body)


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def check_host(headers: Mapping[str, str]) -> None:
    """With no keys, refuse another Host: a web page can rebind its own name to loopback."""
    if not is_loopback(_hostname(headers.get("host", ""))):
        message = "With no key it answers only to localhost; set IPSE_SERVE_KEY or see `ipse keys`."
        raise RefusalError(403, "host_refused", message)


def check_direct(headers: Mapping[str, str]) -> None:
    """With no keys, refuse a forwarded request: behind a proxy, everyone seems to be local."""
    if any(name in headers for name in _FORWARDING):
        message = "A forwarded request needs a key; make one with `ipse keys create --scope admin`."
        raise RefusalError(403, "host_refused", message)


def check_own_page(headers: Mapping[str, str]) -> None:
    """Refuse a request that the browser says is from another site's page."""
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    is_own = not origin or origin.partition("://")[2] == headers.get("host")
    # A reverse proxy may rewrite the Host, and then only the browser's own word tells.
    if not (site == "same-origin" or (site in (None, "none") and is_own)):
        message = "Only the dashboard may call this from a browser; call it from your own server."
        raise RefusalError(403, "origin_refused", message)


def _hostname(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
