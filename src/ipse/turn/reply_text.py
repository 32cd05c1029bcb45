"""The part of a model's text that is its reply: neither its reasoning nor ipse's notes."""

from collections.abc import Sequence

from ipse.context.echo import EchoFilter
from ipse.text.reasoning import without_reasoning

# Stands for a text that was nothing but notes: Anthropic refuses a history with an empty one.
NOTHING_LEFT = "…"


class NotesFilter(EchoFilter):
    """An echo filter that never leaves a text empty."""

    _has_shown = False

    def feed(self, text: str) -> str:
        shown = super().feed(text)
        self._has_shown |= bool(shown.strip())
        return shown

    def end(self) -> str:
        rest = super().end()
        return NOTHING_LEFT if self.removed and not (self._has_shown or rest.strip()) else rest


def cleaned(text: str, added: Sequence[str]) -> tuple[str, bool]:
    """The reply, and whether the model had read out any of the blocks that ipse `added`."""
    notes = NotesFilter(added)
    return notes.feed(without_reasoning(text)) + notes.end(), notes.removed
