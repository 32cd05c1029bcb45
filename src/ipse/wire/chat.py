"""OpenAI's Chat Completions."""

from collections.abc import Mapping, Sequence
from typing import Any

from ipse.wire.content import Message
from ipse.wire.formats import Text
from ipse.wire.reply import Ending, Reply, ToolCall, Usage
from ipse.wire.values import Json, count, dig, items, listed, text

CAP = "max_tokens"
NAMES_EVENTS = False
DONE = "[DONE]"
_ENDINGS: dict[str, Ending] = {"length": "length", "content_filter": "refusal", "error": "error"}


def request(messages: Sequence[Mapping[str, Any]], **options: Any) -> Json:
    """A streamed request of ipse's own. An option that is None is left out."""
    given = {name: value for name, value in options.items() if value is not None}
    return {**given, "messages": [dict(message) for message in messages], "stream": True}


def messages(body: Json) -> list[Message]:
    return listed(body, "messages")


def with_messages(body: Json, messages: list[Message], persona: str) -> Json:
    return body | {"messages": messages}


def read(reply: Reply, event: Any) -> None:
    reply.set_model(dig(event, "model"))
    reply.finished |= event == DONE
    reply.usage = _usage(event) or reply.usage
    if dig(event, "error"):
        reply.set_ending("error")
    for choice in items(dig(event, "choices")):
        if not dig(choice, "index"):
            reason = dig(choice, "finish_reason")
            reply.add_text("".join(part.holder[part.field] for part in _texts(choice)))
            reply.finished |= bool(reason or dig(choice, "message"))
            reply.set_ending(_ENDINGS.get(text(reason)))
        for key, part in _calls(choice):
            call = reply.calls.setdefault(key, ToolCall())
            name, arguments = text(dig(part, "name")), dig(part, "arguments") or dig(part, "input")
            call.name = name if call.name == name else call.name + name
            if isinstance(arguments, str | None):
                call.fragments.append(text(arguments))
            else:
                call.given, call.fragments = arguments, []


def texts(event: Any) -> list[Text]:
    return [part for choice in items(dig(event, "choices")) for part in _texts(choice)]


def ended_texts(event: Any) -> list[Any]:
    choices = items(dig(event, "choices"))
    return [dig(choice, "index") or 0 for choice in choices if dig(choice, "finish_reason")]


def denied(whole: Json, reasons: Mapping[Any, str], reply: Reply) -> Json:
    for choice in items(whole.get("choices")):
        if said := _strip(choice, reasons, reply):
            message = choice["message"]
            message["content"] = "\n\n".join(filter(None, [message.get("content"), said]))
    return whole


def denied_events(events: list[Json], reasons: Mapping[Any, str], reply: Reply) -> list[Json]:
    kept, told = [], set()
    for event in events:
        for choice in items(event.get("choices")):
            number = choice.get("index") or 0
            if (said := _strip(choice, reasons, reply)) and number not in told:
                told.add(number)
                # No role: the SDK joins every string that comes twice, and upstream sends one.
                delta = {"content": "\n\n" * bool(reply.pieces) + said}
                spoken = {"index": number, "delta": delta, "finish_reason": None}
                kept.append(event | {"choices": [spoken]})
        kept.append(event)
    return kept


def error(status: int, code: str, message: str) -> Json:
    kind = "invalid_request_error" if status < 500 else "server_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def error_event(message: str) -> Json:
    return error(502, "upstream_error", message)


def _texts(choice: Any) -> list[Text]:
    """Content is a string or, from Mistral, a list in which reasoning has a type of its own."""
    delta = dig(choice, "delta")
    message, key = (delta, dig(choice, "index") or 0) if delta else (dig(choice, "message"), None)
    parts = [(p, "text") for p in items(dig(message, "content")) if dig(p, "type") == "text"]
    places = [(message, "content"), *parts, (message, "refusal")]
    return [Text(holder, field, key) for holder, field in places if text(dig(holder, field))]


def _usage(event: Any) -> Usage | None:
    if usage := dig(event, "usage"):
        return Usage(
            count(dig(usage, "prompt_tokens")),
            count(dig(usage, "prompt_tokens_details", "cached_tokens")),
            count(dig(usage, "completion_tokens")),
        )
    if timings := dig(event, "timings"):  # llama.cpp sends these unasked.
        cached = count(dig(timings, "cache_n"))
        prompt = cached + count(dig(timings, "prompt_n"))
        return Usage(prompt, cached, count(dig(timings, "predicted_n")))
    return None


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
