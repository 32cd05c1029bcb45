"""How a setting names a model: `chat`, a name, or `URL#NAME`."""

from dataclasses import dataclass
from typing import Self

CHAT = "chat"


@dataclass(frozen=True)
class ModelRef:
    """A model's name, and the base URL that serves it.

    As parsed, a missing part means the agent's own. Once resolved, a missing `url` means an
    embedded model, and a missing `name` the only model at that URL or the default embedded one.
    """

    url: str | None = None
    name: str | None = None

    @classmethod
    def parse(cls, text: str | None) -> Self:
        """Only for what the owner wrote: a client's model name must never choose a URL."""
        text = (text or CHAT).strip()
        url, _, name = text.partition("#")
        if "://" in url:
            return cls(url, name or None)
        return cls(None, None if text == CHAT else text)

    def resolved(self, upstream: str | None, model: str | None) -> "ModelRef":
        """The model meant by an agent whose own is `model` at `upstream`."""
        return self if self.url else ModelRef(upstream, self.name or model)

    def key_variable(self, upstream: str | None) -> str:
        """The upstream's key is shown to no other server."""
        return "IPSE_API_KEY" if self.url in (None, upstream) else "IPSE_OTHER_API_KEY"
