"""A message's content, which every format gives as a string or as a list of parts."""

from collections.abc import Mapping
from typing import Any

from ipse.errors import InputError
from ipse.wire.values import dig, items

Message = dict[str, Any]
SYSTEM_ROLES = ("system", "developer")
THINKING = ("thinking", "redacted_thinking")


def text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if is_text(part))
    return content or ""


def is_text(part: Any) -> bool:
    return isinstance(part, Mapping) and isinstance(part.get("text"), str)


def text_part(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def is_result(message: Message) -> bool:
    return message.get("role") == "tool" or _holds(message, "tool_result")


def has_thinking(message: Message) -> bool:
    return _holds(message, *THINKING)


def texts_of(message: Mapping[str, Any]) -> list[str]:
    """A message for a request that offers no tools, in which past calls are only described."""
    content = message.get("content") or ""
    texts = [dig(part, "text") for part in content] if isinstance(content, list) else [content]
    if not all(isinstance(text, str) for text in texts):
        raise InputError("This model takes only text; leave out images, audio and files.")
    calls = [dig(call, "function") for call in items(message.get("tool_calls"))]
    return texts + [f"[Called {dig(call, 'name')} with {dig(call, 'arguments')}]" for call in calls]


def _holds(message: Message, *types: str) -> bool:
    content = message.get("content")
    return isinstance(content, list) and any(
        isinstance(part, Mapping) and part.get("type") in types for part in content
    )
