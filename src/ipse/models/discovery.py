"""Ask an upstream which model it serves, and how large that model's window is."""

import re
import time
from typing import Any
from urllib.parse import quote, urlencode

from ipse.errors import ModelError
from ipse.models import failures, transport
from ipse.models.address import Address
from ipse.wire.values import count, dig, items

_LIST_SECONDS = 15
_PROBE_SECONDS = 3.0
_NAMES_SHOWN = 8
_NUM_CTX = re.compile(r"^num_ctx[ \t]{1,80}([0-9]{1,9})\b", re.MULTILINE)


def only_model(address: Address) -> str:
    with transport.request(address, address.url("/models"), timeout=_LIST_SECONDS) as response:
        body = transport.read_json(response)
    if not response.is_success and response.status_code not in (404, 405):
        raise failures.refusal(address, response.status_code, body)
    names = _names(body)
    if len(names) == 1:
        return names[0]
    if not names:
        raise ModelError(f"{address.base} lists no model; name one, or {failures.CHECK_URL}.")
    shown = failures.quote(address, ", ".join(names[:_NAMES_SHOWN]))
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    raise ModelError(f"{address.base} serves several models; name one of: {shown}{more}.")


def check_access(address: Address, model: str | None) -> None:
    """Raises ModelError if the server is down or refuses the key, or a model must be named."""
    if model is None:
        only_model(address)
        return
    with transport.request(address, address.url("/models"), timeout=_PROBE_SECONDS) as response:
        # A key that may not list models may still be allowed to call them, so 403 proves nothing.
        if response.status_code == 401:
            raise failures.refusal(address, 401, None)


def probe_window(address: Address, model: str | None) -> int | None:
    """The window that the server really serves. Raises ModelError if it cannot be asked."""
    deadline = time.monotonic() + _PROBE_SECONDS
    root = address.base.removesuffix("/v1")

    def ask(url: str, body: Any = None) -> Any:
        left = max(deadline - time.monotonic(), 0.1)
        with transport.request(address, url, body, timeout=left) as response:
            return transport.read_json(response) if response.is_success else None

    if address.anthropic and model:
        card = ask(address.url(f"/models/{quote(model, safe='', errors='replace')}"))
        if window := count(dig(card, "max_input_tokens")):
            return window

    listing = ask(address.url("/models"))
    if model is None and len(names := _names(listing)) == 1:
        model = names[0]
    for card in items(dig(listing, "data")):  # vLLM, Anthropic and OpenRouter, in that order.
        sizes = (dig(card, key) for key in ("max_model_len", "max_input_tokens", "context_length"))
        if dig(card, "id") == model and (window := count(next(filter(count, sizes), None))):
            return window

    props = ask(f"{root}/props?{urlencode({'model': model or ''}, errors='replace')}")
    if window := count(dig(props, "default_generation_settings", "n_ctx")):
        return window

    running = ask(f"{root}/api/ps")
    if model is None or not isinstance(running, dict):
        return None
    for loaded in items(dig(running, "models")):
        if dig(loaded, "name") in (model, f"{model}:latest"):
            return count(dig(loaded, "context_length")) or None
    # Ollama's model_info holds the model's ceiling, which is not what it serves.
    found = _NUM_CTX.search(str(dig(ask(f"{root}/api/show", {"model": model}), "parameters")))
    return (int(found[1]) or None) if found else None


def _names(listing: Any) -> list[str]:
    names = (dig(card, "id") for card in items(dig(listing, "data")))
    return [name for name in names if isinstance(name, str)]
