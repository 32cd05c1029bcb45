"""Server-sent events, kept with their bytes so that they can be passed on unchanged."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ipse.errors import ModelError
from ipse.wire.values import Json, dumped, parse

# An event can hold a whole generated image.
MAX_FRAME_BYTES = 64_000_000
_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")
_LONGEST_END = 4


@dataclass(slots=True)
class Frame:
    """`event` is JSON, text that is not JSON, or None for a comment.

    `source` is what it was read from: bytes, or an SDK's object. It is None if ipse made the event
    or changed it.
    """

    event: Any
    source: Any = None


class Splitter:
    """Cuts a stream into frames, and searches each byte once."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> list[Frame]:
        unsearched = max(0, len(self._buffer) - _LONGEST_END + 1)
        self._buffer += chunk
        frames, start = [], 0
        for end in [found.end() for found in _END.finditer(self._buffer, unsearched)]:
            frames.append(_frame(bytes(self._buffer[start:end])))
            start = end
        del self._buffer[:start]
        if len(self._buffer) > MAX_FRAME_BYTES:
            raise ModelError(f"The upstream sent an event of over {MAX_FRAME_BYTES:,} bytes.")
        return frames

    def end(self) -> list[Frame]:
        """A last frame may lack its blank line."""
        return [_frame(bytes(self._buffer))] if self._buffer.strip() else []


def frames(chunks: Iterable[bytes]) -> Iterator[Frame]:
    splitter = Splitter()
    for chunk in chunks:
        yield from splitter.feed(chunk)
    yield from splitter.end()


def is_stream(content_type: str) -> bool:
    return content_type.lower().startswith("text/event-stream")


def encoded(event: Json, *, named: bool = True) -> bytes:
    name = f"event: {event.get('type')}\n".encode(errors="replace") if named else b""
    return name + b"data: " + dumped(event) + b"\n\n"


def _frame(raw: bytes) -> Frame:
    lines = raw.removeprefix(b"\xef\xbb\xbf").splitlines()
    data = [line[5:].strip() for line in lines if line.startswith(b"data:")]
    text = b"\n".join(data).decode(errors="replace")
    event = parse(text) if text else None
    return Frame(text or None if event is None else event, raw)
