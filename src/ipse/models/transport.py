"""HTTP to an upstream: bounded bodies, and no key sent anywhere but to its own server."""

import functools
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from ipse.errors import ModelError
from ipse.models import failures
from ipse.models.address import Address
from ipse.wire import values

MAX_BODY_BYTES = 16 * 2**20
_CONNECT_SECONDS = 10


@contextmanager
def request(
    address: Address, url: str, body: Any = None, *, timeout: float | None
) -> Iterator[httpx2.Response]:
    """POST `body`, or GET without one. Leaving the block hangs up, which cancels a reply."""
    headers = address.headers() | {"Content-Type": "application/json"}
    content = None if body is None else values.dumped(body)
    limits = httpx2.Timeout(timeout, connect=min(timeout or _CONNECT_SECONDS, _CONNECT_SECONDS))
    try:
        with (
            _client(address) as client,
            client.stream(
                "POST" if content else "GET", url, content=content, headers=headers, timeout=limits
            ) as response,
        ):
            yield response
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise failures.unreachable(address, error) from None


def read_json(response: httpx2.Response) -> Any:
    """The body as JSON; None if it is something else, or too large."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return None
    return values.parse(body)


def _client(address: Address) -> httpx2.Client:
    try:
        # A proxy named in the environment could not reach our loopback, and must not see it.
        return httpx2.Client(verify=_tls(), trust_env=not address.is_loopback)
    except (ValueError, ImportError, OSError) as error:
        raise ModelError(
            "The proxy or certificate settings cannot be used; check HTTPS_PROXY, ALL_PROXY and "
            "SSL_CERT_FILE (a SOCKS proxy needs the package socksio)."
        ) from error


@functools.cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
