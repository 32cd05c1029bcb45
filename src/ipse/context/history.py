"""A client's messages as exchanges: each human message with all that answered it."""

import hashlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ipse import inputs
from ipse.context import markup
from ipse.errors import InputError
from ipse.text import hosts
from ipse.wire.content import (
    SYSTEM_ROLES,
    Message,
    has_thinking,
    is_result,
    is_text,
    text_of,
    text_part,
)


@dataclass
class Exchange:
    """A human message and all that followed it, with each tool call beside its result."""

    messages: list[Message]
    notes: str = ""
    said: str = field(init=False)

    def __post_init__(self) -> None:
        self.said = hosts.without_envelope(_words(self.messages[0]))

    @property
    def replies(self) -> list[str]:
        """The replies' text alone, since clients drop reasoning and clear old tool results."""
        return [text for reply in _replies(self) if (text := reply.strip())]

    @property
    def in_tool_loop(self) -> bool:
        return any(is_result(m) for m in self.messages)

    @property
    def has_thinking(self) -> bool:
        """Whether it holds signed reasoning, which is void if anything before it changes."""
        return any(map(has_thinking, self.messages))

    @property
    def prefill(self) -> str:
        """The start of the reply, if the client sent one for the model to continue."""
        return "" if self.in_tool_loop else "".join(_replies(self))

    def human(self, *ahead: str) -> Message:
        """The human's message as the model gets it."""
        summary = markup.GAP.join(filter(None, ahead))
        human = self.messages[0]
        if not (summary or self.notes):
            return human
        content = human["content"]
        if isinstance(content, str):
            before, after = summary and summary + markup.GAP, self.notes and markup.GAP + self.notes
            return human | {"content": before + content + after}
        first, last = ([text_part(text)] if text else [] for text in (summary, self.notes))
        return human | {"content": [*first, *content, *last]}

    def steps(self) -> list[list[Message]]:
        """What followed the human's message, divided after each run of tool results."""
        steps: list[list[Message]] = []
        for before, message in itertools.pairwise(self.messages):
            if not steps or (is_result(before) and message["role"] == "assistant"):
                steps.append([])
            steps[-1].append(message)
        return steps


@dataclass
class History:
    """A client's messages. `opening` is what came before any human one, such as a greeting.

    `overhead` is the tokens that the request spends outside its messages, on tools for one.
    `summary` is the block that the history opened with, if it is ipse's own earlier output.
    `first` is the first exchange, whether or not it is still among `exchanges`.
    """

    system: list[Message] = field(default_factory=list)
    opening: list[Message] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    overhead: int = 0
    summary: str = ""
    first: Exchange | None = None

    @property
    def answered(self) -> list[Exchange]:
        """The exchanges that a model has seen: all but the newest, unless its tools have run."""
        in_loop = self.exchanges and self.exchanges[-1].in_tool_loop
        return self.exchanges if in_loop else self.exchanges[:-1]

    @cached_property
    def own_chains(self) -> list[str]:
        """The hashes of its messages, taking it as a conversation from its start."""
        return self.chains()

    def chains(self, start: int = 0, first: str | None = None) -> list[str]:
        """For each human message from `start` on, a hash of it and all before it.

        `first` fixes the first hash.
        """
        if not self.exchanges:
            return []
        hashes = [first or hashlib.sha256(self.exchanges[start].said.encode()).hexdigest()]
        for link in self._links[start:]:
            hashes.append(hashlib.sha256(hashes[-1].encode() + link).hexdigest())
        return hashes

    @cached_property
    def _links(self) -> list[bytes]:
        """What each human message after the first adds to the hash of the one before."""
        pairs = itertools.pairwise(self.exchanges)
        return ["\0".join(["", *last.replies, each.said]).encode() for last, each in pairs]

    def briefing(self, start: int) -> tuple[str, list[Message]]:
        """What the client attached to a first message that has left the view, such as CLAUDE.md."""
        if not self.first or self.exchanges[start] is self.first:
            return "", []
        human, *rest = self.first.messages
        told = itertools.takewhile(lambda message: message["role"] in SYSTEM_ROLES, rest)
        return hosts.reminders(text_of(human)), list(told)


def read(
    messages: Sequence[Any], is_ours: Callable[[str], bool], pinned: Callable[[str], int]
) -> History:
    """Copy a client's messages, taking out whatever ipse added to them earlier.

    `pinned` says how much of a system text's start is a persona that ipse put there. The persona
    has no tags to be known by, because small models copy them into their replies.
    """
    history = History()
    for position, raw in enumerate(messages):
        message = _checked(raw, position)
        is_plain = isinstance(message.get("content"), str) and markup.is_plain(message["content"])
        message = message if is_plain else _edit_text(message, markup.without_hooks)
        if message["role"] in SYSTEM_ROLES:
            message = _edit_text(message, lambda text: _after(text, pinned(inputs.storable(text))))
            if not message["content"]:
                continue
        elif not is_plain:
            block = "" if history.exchanges else markup.split_summary(_words(message))[0]
            history.summary = block if block and is_ours(block) else history.summary
            message = _edit_text(message, lambda text: own_text(text, is_ours))
        if exchange := _opened_by(message, is_first=not history.exchanges):
            history.exchanges.append(exchange)
        elif history.exchanges:
            history.exchanges[-1].messages.append(message)
        elif message["role"] in SYSTEM_ROLES and not history.opening:
            history.system.append(message)
        else:
            history.opening.append(message)
    history.first = next(iter(history.exchanges), None)
    return history


def listed(messages: object) -> Sequence[Any]:
    if isinstance(messages, str | bytes) or not isinstance(messages, Sequence):
        raise InputError('messages must be a list such as [{"role": "user", "content": "Hi"}].')
    return messages


def own_text(text: str, is_ours: Callable[[str], bool]) -> str:
    """A message without our blocks. Anything that only looks like them is made plain text."""
    summary, rest = markup.split_summary(text)
    text = rest if summary and is_ours(inputs.storable(summary)) else text
    before, notes = markup.split_notes(text)
    return markup.escape(before if notes and is_ours(inputs.storable(notes)) else text)


def with_persona(system: Sequence[Message], persona: str) -> list[Message]:
    """Put the persona first in the leading system message: many models accept only one."""
    if not persona:
        return list(system)
    if not system:
        return [{"role": "system", "content": persona}]
    content = system[0]["content"]
    merged = (
        persona + markup.GAP + content
        if isinstance(content, str)
        else [text_part(persona), *content]
    )
    return [system[0] | {"content": merged}, *system[1:]]


def final_reply(exchange: Exchange) -> str:
    return next(filter(None, reversed(_replies(exchange))), "")


def _opened_by(message: Message, *, is_first: bool) -> Exchange | None:
    """The exchange that a message opens. None for a tool's result, or a host's added context."""
    if message["role"] != "user" or is_result(message):
        return None
    is_hosts = not is_first and hosts.is_context(text_of(message))
    return None if is_hosts else Exchange([message])


def _words(message: Message) -> str:
    """The text for ipse's own use. The message itself is relayed as it came."""
    return inputs.storable(text_of(message))


def _replies(exchange: Exchange) -> list[str]:
    return [_words(m) for m in exchange.messages if m["role"] == "assistant"]


def _after(text: str, start: int) -> str:
    return text[start:].removeprefix(markup.GAP) if start else text


def _checked(raw: Any, position: int) -> Message:
    # The OpenAI SDK's reply objects are commonly appended to a history as they are.
    if hasattr(raw, "model_dump"):
        raw = raw.model_dump(exclude_none=True)
    if not isinstance(raw, Mapping) or not isinstance(raw.get("role"), str):
        raise InputError(f'messages[{position}] must be a dict with a "role".')
    content = raw.get("content")
    may_be_absent = raw["role"] not in ("user", *SYSTEM_ROLES)
    if not isinstance(content, str | list) and not (content is None and may_be_absent):
        raise InputError(f'messages[{position}] needs a "content": a string or a list of parts.')
    return dict(raw)


def _edit_text(message: Message, edit: Callable[[str], str]) -> Message:
    content = message.get("content")
    if isinstance(content, str):
        return message | {"content": edit(content)}
    if not isinstance(content, list):
        return message
    parts = []
    for part in content:
        if not is_text(part) or not part["text"]:
            parts.append(part)
        elif text := edit(part["text"]):
            parts.append({**part, "text": text})
    return message | {"content": parts}
