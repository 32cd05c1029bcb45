"""A relayed reply on its way to the caller: read, cleared of ipse's notes, and guarded.

It does no input or output, so the proxy and the SDK wrapper both use it.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ipse import inputs
from ipse.guard.policy import Policy
from ipse.turn.reply_text import NotesFilter
from ipse.wire import chat
from ipse.wire.editor import TextEditor
from ipse.wire.formats import Format, well_formed
from ipse.wire.reply import Reply, ToolCall
from ipse.wire.sse import Frame
from ipse.wire.values import Json

# From a tool's name and the model that the reply names, to the reason to deny the call.
Gate = Callable[[str, str | None], str | None]


class Delivery:
    """One relayed reply. `added` is ipse's blocks in the request, `reply` the model's text."""

    def __init__(
        self, wire: Format, added: Sequence[str], policy: Policy | None, gate: Gate | None = None
    ) -> None:
        self.reply = Reply()
        self.denials: list[str] = []
        self._wire, self._policy, self._gate = wire, policy, gate
        self._editor = TextEditor(wire, lambda: NotesFilter(added))
        self._held: list[Frame] = []
        self._calls_checked = self._is_claimed = False

    def claim_record(self) -> bool:
        """True once: the reply is whole, no call of it waits for `end`, and it is to be stored."""
        awaits_end = self._holds_calls and not self._calls_checked
        if self._is_claimed or awaits_end or not self.reply.is_whole:
            return False
        self._is_claimed = True
        return True

    def whole(self, body: Json) -> Json | None:
        """An unstreamed reply as the caller is to get it, or None if that is unchanged."""
        with well_formed():
            self._wire.read(self.reply, body)
            (frame,) = self._editor.feed(Frame(body, source=body))
        if reasons := self._reasons():
            with well_formed():
                return self._wire.denied(body, reasons, self.reply)
        return body if frame.source is None else None

    def feed(self, frame: Frame) -> list[Frame]:
        """What may be passed on now. From the first call on, all waits for `end`."""
        with well_formed():
            self._wire.read(self.reply, frame.event)
            ready = self._editor.feed(frame)
        if not self._holds_calls:
            return ready
        self._held += ready
        return []

    def end(self) -> list[Frame]:
        """The rest of the stream. Of a reply that failed, only the upstream's own error."""
        held, self._held = self._held + self._editor.end(), []
        if self.reply.failed:
            return [frame for frame in held if self._is_error(frame.event)]
        if not (reasons := self._reasons()):
            return held
        events = [frame.event for frame in held if isinstance(frame.event, dict)]
        with well_formed():
            rewritten = self._wire.denied_events(events, reasons, self.reply)
        return [*map(Frame, rewritten), *(frame for frame in held if frame.event == chat.DONE)]

    @property
    def _holds_calls(self) -> bool:
        return bool(self.reply.calls and (self._policy or self._gate))

    def _is_error(self, event: Any) -> bool:
        self._wire.read(alone := Reply(), event)
        return alone.failed and not alone.calls

    def _reasons(self) -> dict[Any, str]:
        reasons = {
            key: f"The call to {call.name} was not made. {reason}"
            for key, call in self.reply.calls.items()
            if (reason := self._objection(call))
        }
        self._calls_checked = True
        self.denials = list(reasons.values())
        return reasons

    def _objection(self, call: ToolCall) -> str | None:
        if self._policy and (reason := self._policy.denial(call.name, call.arguments)):
            return f"The policy denies it: {reason}"
        return self._gate(inputs.storable(call.name), self.reply.model) if self._gate else None
