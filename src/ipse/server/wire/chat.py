"""OpenAI's Chat Completions."""

from collections.abc import Mapping
from typing import Any

from ipse.context.history import Message
from ipse.models.dialects import dig, items
from ipse.server.wire.base import Call, Json, Reply, frame, listed, openai_error, text

CAP = "max_tokens"
error = openai_error


def messages(body: Json) -> list[Message]:
    return listed(body, "messages")


def with_messages(body: Json, messages: list[Message], persona: str) -> Json:
    return body | {"messages": messages}


def read(reply: Reply, event: Any) -> None:
    reply.set_model(dig(event, "model"))
    reply.finished |= event == "[DONE]"
    reply.failed |= bool(dig(event, "error"))
    for choice in items(dig(event, "choices")):
        number = dig(choice, "index") or 0
        message = dig(choice, "delta") or dig(choice, "message")
        if number == 0:
            reply.text += text(dig(message, "content")) or text(dig(message, "refusal"))
            reply.finished |= bool(dig(choice, "finish_reason") or dig(choice, "message"))
        for key, part in _calls(choice):
            call = reply.calls.setdefault(key, Call())
            name, arguments = text(dig(part, "name")), dig(part, "arguments") or dig(part, "input")
            call.name = name if call.name == name else call.name + name
            is_fragment = isinstance(arguments, str | None) and isinstance(call.arguments, str)
            call.arguments = call.arguments + text(arguments) if is_fragment else arguments


def denied(whole: Json, reasons: Mapping[Any, str], reply: Reply) -> Json:
    for choice in items(whole.get("choices")):
        if said := _strip(choice, reasons, reply):
            message = choice["message"]
            message["content"] = "\n\n".join(filter(None, [message.get("content"), said]))
    return whole


def denied_frames(events: list[Json], reasons: Mapping[Any, str], reply: Reply) -> bytes:
    frames, told = [], set()
    for event in events:
        for choice in items(event.get("choices")):
            number = choice.get("index") or 0
            if (said := _strip(choice, reasons, reply)) and number not in told:
                told.add(number)
                # No role: the SDK joins every string that comes twice, and upstream sends one.
                delta = {"content": "\n\n" * bool(reply.text) + said}
                spoken = {"index": number, "delta": delta, "finish_reason": None}
                frames.append(frame(event | {"choices": [spoken]}, named=False))
        frames.append(frame(event, named=False))
    return b"".join(frames) + b"data: [DONE]\n\n"


def error_frame(message: str) -> bytes:
    return frame(error(502, "upstream_error", message), named=False)


def _calls(choice: Any) -> list[tuple[Any, Any]]:
    """Each call in a choice, by (choice, place). Some servers give an id and no index."""
    message, number = dig(choice, "delta") or dig(choice, "message"), dig(choice, "index") or 0
    found: list[tuple[Any, Any]] = []
    for place, call in enumerate(items(dig(message, "tool_calls"))):
        index = dig(call, "index") if dig(choice, "delta") else place
        key = (number, index if isinstance(index, int) else text(dig(call, "id")) or place)
        found.append((key, dig(call, "function") or dig(call, "custom")))
    legacy = dig(message, "function_call")
    return [*found, ((number, "function_call"), legacy)] if legacy else found


def _strip(choice: Json, reasons: Mapping[Any, str], reply: Reply) -> str:
    """Take the denied calls out of a choice, renumbering the rest. Returns what to say instead."""
    number, message = choice.get("index") or 0, choice.get("delta") or choice.get("message") or {}
    allowed = [key for key in reply.calls if key[0] == number and key not in reasons]
    kept = [
        call | ({"index": allowed.index(key)} if "index" in call else {})
        for (key, _), call in zip(_calls(choice), items(message.get("tool_calls")), strict=False)
        if key in allowed
    ]
    message.pop("tool_calls", None)
    message |= {"tool_calls": kept} if kept else {}
    if (number, "function_call") in reasons:
        message.pop("function_call", None)
    if not allowed and choice.get("finish_reason") in ("tool_calls", "function_call"):
        choice["finish_reason"] = "stop"
    return "\n".join(reason for key, reason in reasons.items() if key[0] == number)
