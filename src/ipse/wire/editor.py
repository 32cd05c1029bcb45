"""Filtering the text of a reply while it streams. A frame that is not changed keeps its bytes."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from ipse.wire.formats import Format, Text
from ipse.wire.sse import Frame


class Filter(Protocol):
    """Takes text in pieces, and gives back what may be shown so far. It only removes."""

    @property
    def removed(self) -> bool: ...

    def feed(self, text: str) -> str: ...

    def end(self) -> str: ...


@dataclass(slots=True)
class _Queued:
    frame: Frame
    undecided: int = 0


@dataclass
class _OpenText:
    """`cleared` is what the filter has let through of the pieces that are `waiting`."""

    filter: Filter
    waiting: deque[tuple[_Queued, Text]] = field(default_factory=deque)
    cleared: str = ""

    def settle(self, more: str, *, is_last: bool) -> None:
        cleared, used = self.cleared + more, 0
        # Once pieces are being rewritten, the newest waits: it is to carry the filter's last words.
        spared = int(self.filter.removed and not is_last)
        while len(self.waiting) > spared:
            queued, text = self.waiting[0]
            piece = text.holder[text.field]
            must_carry_rest = is_last and len(self.waiting) == 1
            if must_carry_rest or not cleared.startswith(piece, used):
                if not (is_last or self.filter.removed):
                    break
                piece = cleared[used:]
                _write(queued.frame, text, piece)
            used += len(piece)
            queued.undecided -= 1
            self.waiting.popleft()
        self.cleared = cleared[used:]


class TextEditor:
    """Frames come out in the order that they went in, as soon as their text is decided."""

    def __init__(self, wire: Format, new_filter: Callable[[], Filter]) -> None:
        self._wire = wire
        self._new_filter = new_filter
        self._queue: deque[_Queued] = deque()
        self._open: dict[Any, _OpenText] = {}

    def feed(self, frame: Frame) -> list[Frame]:
        self._queue.append(queued := _Queued(frame))
        for text in self._wire.texts(frame.event):
            piece = text.holder[text.field]
            if text.key is None:
                whole = self._new_filter()
                _write(frame, text, whole.feed(piece) + whole.end())
                continue
            if text.key not in self._open:
                self._open[text.key] = _OpenText(self._new_filter())
            opened = self._open[text.key]
            opened.waiting.append((queued, text))
            queued.undecided += 1
            opened.settle(opened.filter.feed(piece), is_last=False)
        return self._release(self._wire.ended_texts(frame.event))

    def end(self) -> list[Frame]:
        return self._release(list(self._open))

    def _release(self, ended: list[Any]) -> list[Frame]:
        for key in ended:
            if opened := self._open.pop(key, None):
                opened.settle(opened.filter.end(), is_last=True)
        ready = []
        while self._queue and not self._queue[0].undecided:
            ready.append(self._queue.popleft().frame)
        return ready


def _write(frame: Frame, text: Text, value: str) -> None:
    if value != text.holder[text.field]:
        text.holder[text.field], frame.source = value, None
