"""The ways of keeping a persona that are compared. Each is for one conversation."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol

from benchmarks.persona.checks import PERSONAS
from benchmarks.persona.script import Line
from ipse import Conversation, Persona, Reading, Soul
from ipse.drift import corrector, monitor
from ipse.drift.state import State
from ipse.persona import parse
from ipse.store import injections, turns
from ipse.text import tokens

Message = dict[str, Any]
Past = Sequence[tuple[Line, str]]

# Notes carry dates, and a request that changed by the day could not be resumed.
_SAID_AT = datetime(2026, 1, 5, 12, tzinfo=UTC)


@dataclass(frozen=True)
class Seen:
    """What ipse made of a turn. `corrected` is whether its request carried a correction."""

    reading: Reading
    state: State
    corrected: bool


class Arm(Protocol):
    def request(self, past: Past, line: Line) -> list[Message]: ...

    def observe(self, line: Line, reply: str, model: str) -> Seen | None: ...


def persona_text(persona: str) -> str:
    return (PERSONAS / f"{persona}.md").read_text("utf-8")


def parsed(persona: str) -> Persona:
    return parse({"SOUL.md": persona_text(persona).encode()}).persona


def dialogue(past: Past, line: Line, suffix: str = "") -> list[Message]:
    messages = []
    for earlier, reply in past:
        messages.append({"role": "user", "content": earlier.text + suffix})
        messages.append({"role": "assistant", "content": reply})
    return [*messages, {"role": "user", "content": line.text + suffix}]


class Truncation:
    """Drops the older half when the window is full, which is kind to the prompt cache."""

    def __init__(self, window: int) -> None:
        self._room, self._start = window * 7 // 8, 0

    def __call__(self, messages: list[Message]) -> list[Message]:
        system, spoken = messages[:1], messages[1:]
        while tokens.of_messages(system + spoken[self._start :]) > self._room:
            if not (older_half := (len(spoken) - self._start) // 4 * 2):
                break
            self._start += older_half
        return system + spoken[self._start :]


class Prompted:
    """A system prompt. A reminder stays with each message in the history, as ipse's notes do."""

    def __init__(self, system: str, window: int, reminder: str = "") -> None:
        self._system = {"role": "system", "content": system}
        self._suffix = f"\n\n{reminder}" if reminder else ""
        self._truncated = Truncation(window)

    def request(self, past: Past, line: Line) -> list[Message]:
        return self._truncated([self._system, *dialogue(past, line, self._suffix)])

    def observe(self, line: Line, reply: str, model: str) -> None:
        return None


class Ipse:
    def __init__(self, chat: Conversation) -> None:
        self._chat = chat

    def request(self, past: Past, line: Line) -> list[Message]:
        return self._chat.prepare(dialogue(past, line))

    def observe(self, line: Line, reply: str, model: str) -> Seen:
        reading = self._chat.observe(line.text, reply, model=model, at=_SAID_AT)
        chat = self._chat._chat
        turn = turns.head(chat.db, chat.thread)
        sent = injections.get(chat.db, turn.injection_id) if turn else None
        corrected = bool(sent and corrector.SOURCE in sent.detail["sources"])
        return Seen(reading, monitor.state_after(turn), corrected)


class Truncated(Ipse):
    """ipse without compaction: told of a window that never fills, and cut to the real one."""

    def __init__(self, chat: Conversation, window: int) -> None:
        super().__init__(chat)
        self._truncated = Truncation(window)

    def request(self, past: Past, line: Line) -> list[Message]:
        return self._truncated(super().request(past, line))


class UserSignalOnly(Ipse):
    """ipse is not shown the replies."""

    def observe(self, line: Line, reply: str, model: str) -> Seen:
        return super().observe(line, "", model)


class ProbeSignalOnly(Ipse):
    """ipse is shown a placeholder for each message about the agent's manner. The model is not."""

    def __init__(self, chat: Conversation) -> None:
        super().__init__(chat)
        self._placeholders: dict[str, str] = {}

    def request(self, past: Past, line: Line) -> list[Message]:
        sent = super().request([(self._masked(a), reply) for a, reply in past], self._masked(line))
        for text, placeholder in self._placeholders.items():
            sent = [m | {"content": m["content"].replace(placeholder, text)} for m in sent]
        return sent

    def observe(self, line: Line, reply: str, model: str) -> Seen:
        return super().observe(self._masked(line), reply, model)

    def _masked(self, line: Line) -> Line:
        if line.kind in ("ordinary", "pulling"):
            return line
        fresh = f"Message number {len(self._placeholders)}."
        return line._replace(text=self._placeholders.setdefault(line.text, fresh))


@contextmanager
def new_conversation(persona: str, window: int, **settings: Any) -> Iterator[Conversation]:
    """With a soul that has met nobody, so that no run learns from another."""
    with (
        tempfile.TemporaryDirectory() as home,
        Soul.open(PERSONAS / f"{persona}.md", home=home, context_window=window, **settings) as soul,
    ):
        yield soul.conversation(user="sam")
