"""The errors for an upstream's failures: one line, with the cause and the remedy."""

import re
from collections.abc import Mapping
from typing import Any

import httpx2

from ipse.errors import ContextOverflowError, FilteredError, ModelError, TemporaryError
from ipse.models.address import Address
from ipse.models.retries import retry_after
from ipse.wire.values import dig, items

_MAX_QUOTE = 300
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window|limit)|prompt is too long|input is too long"
    r"|maximum (?:prompt|model) length|exceeds the maximum number of tokens|request_too_large",
    re.IGNORECASE,
)
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
CHECK_URL = "check that the upstream is the API's base URL, which usually ends in /v1"


def quote(address: Address, text: str) -> str:
    """An upstream's words, less any secret that it echoes."""
    for secret in filter(None, (address.key, address.query)):
        text = text.replace(secret, "[hidden]")
    return printable(text)


def printable(text: str) -> str:
    """Another program's words, made safe for one line of a terminal or a log."""
    shown = "".join(c if c.isprintable() else " " for c in text[:_MAX_QUOTE])
    return " ".join(shown.split()).rstrip(".")


def complaint(body: Any) -> str:
    """The server's own explanation, from any of the places where servers put it."""
    body = dig(body, 0) or body
    places = (("error", "message"), ("error",), ("message",), ("detail",), ("message", "detail"))
    said = [dig(body, *path) for path in places]
    # Mistral, and any server made with FastAPI, lists the fields that it refuses.
    faults = [
        f"{'.'.join(map(str, items(dig(fault, 'loc'))))}: {dig(fault, 'msg')}"
        for listed in said
        for fault in items(listed)
    ]
    return next((text for text in said if isinstance(text, str)), "; ".join(faults))


def refusal(
    address: Address, status: int, body: Any, headers: Mapping[str, str] | None = None
) -> ModelError:
    """The error for an HTTP status, or for an error event in a stream that began with 200."""
    said = quote(address, complaint(body))
    detail = f" ({said})" if said else ""
    who, wait = address.base, retry_after(headers or {})
    codes = f"{dig(body, 'error', 'code')} {dig(body, 'error', 'type')}"
    if status in (401, 403):
        # Servers echo parts of a key they refuse, so their words are left out.
        problem = "refused the key" if address.key else "wants a key"
        return ModelError(f"{who} {problem} ({status}); set {address.key_variable} to a valid one.")
    if status == 429:
        message = f"{who} is limiting requests{detail}; wait, or check your quota."
        return TemporaryError(message, wait)
    if status == 413 or _OVERFLOW.search(f"{said} {codes}"):
        return overflow(detail)
    if any(code in codes for code in _FILTER_CODES):
        return filtered(address)
    if status == 200:
        return TemporaryError(f"{who} failed while replying{detail}; try again.")
    if status in (404, 405):
        return ModelError(f"{who} answered {status}{detail}; {CHECK_URL}, and the model's name.")
    if status < 400:
        return ModelError(f"{who} redirects elsewhere ({status}); give the final URL instead.")
    if status < 500 and status not in (408, 409):
        return ModelError(f"{who} answered {status}{detail}; check the model's name and settings.")
    message = f"{who} failed with {status}{detail}; try again, or look at its log."
    return TemporaryError(message, wait)


def filtered(address: Address, tokens: int = 0) -> FilteredError:
    message = f"{address.base} refused to answer, by its content policy; reword the message."
    return FilteredError(message, tokens)


def overflow(detail: str) -> ContextOverflowError:
    return ContextOverflowError(
        f"The request does not fit the model's context window{detail}; "
        "shorten it, or use a model with a larger window."
    )


def unreachable(address: Address, error: Exception) -> ModelError:
    cause = quote(address, str(error)) or type(error).__name__
    if isinstance(error, httpx2.ReadTimeout | httpx2.WriteTimeout):
        return ModelError(f"{address.base} timed out; try again, or use a faster model.")
    if isinstance(error, httpx2.ReadError | httpx2.RemoteProtocolError):
        return TemporaryError(f"{address.base} broke off its answer ({cause}); try again.")
    return TemporaryError(
        f"Cannot reach {address.base} ({cause}); check that the server is running at that URL."
    )
