"""What the wire formats share."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from ipse.context.history import Message
from ipse.errors import InputError

Json = dict[str, Any]
_FRAME_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")


@dataclass
class Call:
    """`arguments` is text while it streams, and may be anything in a whole reply."""

    name: str = ""
    arguments: Any = ""
    id: str = ""


@dataclass
class Reply:
    """What has been read of a reply. Calls are keyed by their place in it."""

    text: str = ""
    calls: dict[Any, Call] = field(default_factory=dict)
    model: str | None = None
    id: str | None = None
    finished: bool = False
    failed: bool = False
    denials: list[str] = field(default_factory=list)

    def set_model(self, name: Any) -> None:
        self.model = (
            name[:200] if isinstance(name, str) and name.isprintable() and name else self.model
        )


class Wire(Protocol):
    CAP: str

    def messages(self, body: Json) -> list[Message]:
        """The request's history, system text first, in the form that the pipeline takes."""

    def with_messages(self, body: Json, messages: list[Message], persona: str) -> Json:
        """The request again, around what the pipeline made of `messages(body)`."""

    def read(self, reply: Reply, event: Any) -> None:
        """Take in one event of a stream, or a whole reply."""

    def denied(self, whole: Json, reasons: Mapping[Any, str], reply: Reply) -> Json:
        """A whole reply with these calls turned into text."""

    def denied_frames(self, events: list[Json], reasons: Mapping[Any, str], reply: Reply) -> bytes:
        """The same for a stream's events, from its first call to its end."""

    def error(self, status: int, code: str, message: str) -> Json: ...

    def error_frame(self, message: str) -> bytes: ...


def dumped(data: Any) -> bytes:
    try:
        return json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode()
    except UnicodeEncodeError:  # Half a surrogate pair can only be written as an escape.
        return json.dumps(data, separators=(",", ":")).encode()


def frame(event: Json, *, named: bool = True) -> bytes:
    name = f"event: {event.get('type')}\n".encode(errors="replace") if named else b""
    return name + b"data: " + dumped(event) + b"\n\n"


def split_frames(buffer: bytes) -> tuple[list[bytes], bytes]:
    """The whole frames in a buffer, each with its ending, and what is left."""
    frames, start = [], 0
    for end in _FRAME_END.finditer(buffer):
        frames.append(buffer[start : end.end()])
        start = end.end()
    return frames, buffer[start:]


def data_of(raw: bytes) -> Any:
    """A frame's JSON; its text if it is not JSON; None for a comment."""
    lines = [line[5:].strip() for line in raw.splitlines() if line.startswith(b"data:")]
    text = b"\n".join(lines).decode(errors="replace")
    try:
        return json.loads(text) if lines else None
    except (ValueError, RecursionError):
        return text


def listed(body: Json, key: str) -> list[Any]:
    if not isinstance(body.get(key), list):
        raise InputError(f"`{key}` must be a list.")
    return list(body[key])


def text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def openai_error(status: int, code: str, message: str) -> Json:
    kind = "invalid_request_error" if status < 500 else "server_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}
