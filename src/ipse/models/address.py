"""Where an upstream is, which dialect it speaks, and which key it may be shown."""

import ipaddress
import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ipse.errors import InputError

_ANTHROPIC_HOST = "api.anthropic.com"
_VENDOR_KEYS = {"api.openai.com": "OPENAI_API_KEY", _ANTHROPIC_HOST: "ANTHROPIC_API_KEY"}
_MAX_URL_LENGTH = 2000


@dataclass(frozen=True)
class Address:
    base: str
    """Without the query, which may hold a secret, so it is safe to show."""
    anthropic: bool = False
    key_variable: str = "IPSE_API_KEY"
    key: str = field(default="", repr=False)
    query: str = field(default="", repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.base).hostname or ""

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def url(self, path: str) -> str:
        return f"{self.base}{path}?{self.query}" if self.query else f"{self.base}{path}"

    def headers(self) -> dict[str, str]:
        if not self.anthropic:
            return {"Authorization": f"Bearer {self.key}"} if self.key else {}
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": self.key} if self.key else {})


def parse_upstream(upstream: str, variable: str = "IPSE_API_KEY") -> Address:
    if not is_http_url(upstream):
        raise InputError(
            "The upstream is not an http or https URL; give one like http://localhost:11434/v1."
        )
    parts = urlsplit(upstream.strip())
    if "@" in parts.netloc:
        raise InputError(f"The upstream URL holds a login; remove it and set {variable} instead.")
    path = parts.path.rstrip("/")
    anthropic = path.endswith("/messages") or parts.hostname == _ANTHROPIC_HOST
    path = path.removesuffix("/messages").removesuffix("/chat/completions")

    if parts.scheme == "https" and parts.hostname in _VENDOR_KEYS:
        path = path or "/v1"
        if not os.environ.get(variable, "").strip():
            variable = _VENDOR_KEYS[parts.hostname]
    key = os.environ.get(variable, "").strip()
    # An HTTP library would quote the whole header in its own complaint.
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has; copy the key again.")
    return Address(f"{parts.scheme}://{parts.netloc}{path}", anthropic, variable, key, parts.query)


def is_http_url(text: object) -> bool:
    if not isinstance(text, str) or len(text) > _MAX_URL_LENGTH:
        return False
    text = text.strip()
    if " " in text or not text.isprintable():
        return False
    try:
        parts = urlsplit(text)
        host = (parts.hostname or "").encode("idna")
        return parts.scheme in ("http", "https") and bool(host) and parts.port != 0
    except ValueError:
        return False
