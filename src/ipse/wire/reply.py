"""A model's reply, as far as it has been read."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ipse import inputs

# "length" is a reply that its limit cut short, and "refusal" one that the provider stopped.
Ending = Literal["stop", "length", "refusal", "error"]


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    cached_tokens: int = 0
    reply_tokens: int = 0


@dataclass
class ToolCall:
    """A stream gives the arguments as `fragments` of JSON, and a whole reply as any value."""

    name: str = ""
    given: Any = None
    id: str = ""
    fragments: list[str] = field(default_factory=list)

    @property
    def arguments(self) -> Any:
        return "".join(self.fragments) or self.given or ""


@dataclass
class Reply:
    """Of several choices, `pieces` are the first one's text. `calls` are those of all of them.

    It is `finished` once its format's end marker has come.
    """

    pieces: list[str] = field(default_factory=list)
    calls: dict[Any, ToolCall] = field(default_factory=dict)
    model: str | None = None
    id: str | None = None
    usage: Usage | None = None
    finished: bool = False
    ending: Ending = "stop"

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def failed(self) -> bool:
        return self.ending == "error"

    @property
    def is_whole(self) -> bool:
        return self.finished and not self.failed

    def add_text(self, text: str) -> None:
        if text:
            self.pieces.append(inputs.storable(text))

    def set_model(self, name: Any) -> None:
        if isinstance(name, str) and name and name.isprintable():
            self.model = name[:200]

    def set_ending(self, ending: Ending | None) -> None:
        if ending and not self.failed:
            self.ending = ending
