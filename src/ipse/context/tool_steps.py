"""Shorten the steps of a tool loop, without parting a call from its result."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ipse.text import tokens
from ipse.wire.content import THINKING, Message, is_result, text_of

_BULKY, _GLIMPSE = 200, 80


def has_results(step: list[Message]) -> bool:
    return any(map(is_result, step))


def shrunk(step: list[Message]) -> list[Message]:
    """The step without its reasoning, and with each long result cut to its first words."""
    return without_thinking(_with_results(step, partial(_cut, keep=_GLIMPSE)))


def clipped(step: list[Message], room: int) -> list[Message]:
    """The newest results, with as much of their start as fits."""
    characters = max(room, 0) * 3
    while True:
        smaller = _with_results(step, partial(_cut, keep=characters))
        if tokens.of_messages(smaller) <= room or characters <= _GLIMPSE:
            return smaller
        characters = characters * 2 // 3


def without_thinking(messages: list[Message]) -> list[Message]:
    def stripped(message: Message) -> Message:
        if not isinstance(content := message.get("content"), list):
            return message
        kept = [p for p in content if not (isinstance(p, Mapping) and p.get("type") in THINKING)]
        return message | {"content": kept} if kept else message

    return list(map(stripped, messages))


def _cut(text: str, keep: int) -> str:
    if len(text) <= max(_BULKY, keep + _GLIMPSE):
        return text
    return f"{text[:keep]}… [{len(text):,} characters in all; call the tool again for the rest]"


def _with_results(step: list[Message], edit: Callable[[str], str]) -> list[Message]:
    def result(holder: Mapping[str, Any]) -> dict[str, Any]:
        content = holder.get("content")
        text = text_of(holder) if isinstance(content, str | list) else ""
        smaller = edit(text)
        holds_only_text = (
            tokens.of_messages([holder]) <= tokens.estimate(text) + tokens.PER_ATTACHMENT
        )
        if smaller == text and holds_only_text:
            return dict(holder)
        return {**holder, "content": smaller or "[an attachment; call the tool again to see it]"}

    def message(each: Message) -> Message:
        if each["role"] == "tool":
            return result(each)
        if not is_result(each):
            return each
        parts = each["content"]
        return each | {"content": [result(p) if _is_result_part(p) else p for p in parts]}

    return list(map(message, step))


def _is_result_part(part: Any) -> bool:
    return isinstance(part, Mapping) and part.get("type") == "tool_result"
