"""Anthropic's Messages."""

from collections.abc import Mapping, Sequence
from typing import Any

from ipse.errors import InputError
from ipse.wire import chat
from ipse.wire.content import SYSTEM_ROLES, Message, text_of, text_part, texts_of
from ipse.wire.formats import Text
from ipse.wire.reply import Ending, Reply, ToolCall, Usage
from ipse.wire.values import Json, count, dig, items, listed, text

CAP = "max_tokens"
NAMES_EVENTS = True
# The API has no default for it, and every Claude model allows this much.
_MAX_TOKENS = 4096
_ENDINGS: dict[str, Ending] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}
_KINDS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


def request(messages: Sequence[Mapping[str, Any]], **options: Any) -> Json:
    """A streamed request of ipse's own, from messages in the form of Chat Completions."""
    system: list[Json] = []
    turns: list[Json] = []
    for message in messages:
        # The API refuses a blank block.
        blocks = [text_part(each) for each in texts_of(message) if each.strip()]
        role = "assistant" if message.get("role") == "assistant" else "user"
        if message.get("role") in SYSTEM_ROLES and not turns:
            system += blocks
        elif turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    # One breakpoint keeps the persona cached across conversations, the other this history.
    for block in [*system[-1:], *(turn["content"][-1] for turn in turns[-1:])]:
        block["cache_control"] = {"type": "ephemeral"}
    options.pop("seed", None)
    options["max_tokens"] = options.get("max_tokens") or _MAX_TOKENS
    return chat.request(turns, system=system or None, **options)


def messages(body: Json) -> list[Message]:
    if not isinstance(body.get("system"), str | list | None):
        raise InputError("`system` must be a string or a list of blocks.")
    # Never empty, so that it always comes back as the first message.
    system = text_of({"content": body.get("system")}) + "\n."
    return [{"role": "system", "content": system}, *listed(body, "messages")]


def with_messages(body: Json, messages: list[Message], persona: str) -> Json:
    """The persona is a last block: the API finds Claude Code's marker by its place in the first."""
    system = body.get("system")
    if persona and isinstance(system, list):
        body = body | {"system": [*system, text_part(persona)]}
    elif persona:
        body = body | {"system": f"{system}\n\n{persona}" if system else persona}
    return body | {"messages": messages[1:]}


def read(reply: Reply, event: Any) -> None:
    kind, message = dig(event, "type"), dig(event, "message") or event
    reply.set_model(dig(message, "model"))
    reply.finished |= kind in ("message", "message_stop")
    reason = text(dig(event, "stop_reason") or dig(event, "delta", "stop_reason"))
    reply.set_ending("error" if kind == "error" or dig(event, "error") else _ENDINGS.get(reason))
    if usage := dig(message, "usage"):
        reply.usage = _usage(usage, reply.usage or Usage())
    reply.add_text("".join(part.holder[part.field] for part in texts(event)))
    for index, block in _blocks(event):
        if dig(block, "type") == "tool_use":
            reply.calls[index] = ToolCall(text(block.get("name")), block.get("input"))
    if (part := text(dig(event, "delta", "partial_json"))) and event.get("index") in reply.calls:
        reply.calls[event["index"]].fragments.append(part)


def texts(event: Any) -> list[Text]:
    kind = dig(event, "type")
    key = (
        dig(event, "index") or 0 if kind in ("content_block_start", "content_block_delta") else None
    )
    holders = [*(block for _, block in _blocks(event)), dig(event, "delta")]
    return [
        Text(holder, "text", key)
        for holder in holders
        if dig(holder, "type") in ("text", "text_delta") and text(holder.get("text"))
    ]


def ended_texts(event: Any) -> list[Any]:
    return [event.get("index") or 0] if dig(event, "type") == "content_block_stop" else []


def denied(whole: Json, reasons: Mapping[Any, str], reply: Reply) -> Json:
    content = [
        {"type": "text", "text": reasons[index]} if index in reasons else block
        for index, block in enumerate(whole["content"])
    ]
    return _ended(whole, reasons, reply) | {"content": content}


def denied_events(events: list[Json], reasons: Mapping[Any, str], reply: Reply) -> list[Json]:
    kept: list[Json] = []
    for event in events:
        kind, index = event.get("type"), event.get("index")
        if kind == "message_delta":
            kept.append(event | {"delta": _ended(event["delta"], reasons, reply)})
        elif index not in reasons or kind == "content_block_stop":
            kept.append(event)
        elif kind == "content_block_start":
            delta = {"type": "text_delta", "text": reasons[index]}
            kept.append(event | {"content_block": {"type": "text", "text": ""}})
            kept.append({"type": "content_block_delta", "index": index, "delta": delta})
    return kept


def error(status: int, code: str, message: str) -> Json:
    # Claude Code compacts when it meets these words.
    message = f"prompt is too long: {message}" if code == "context_length_exceeded" else message
    return {"type": "error", "error": {"type": _KINDS.get(status, "api_error"), "message": message}}


def error_event(message: str) -> Json:
    return error(502, "upstream_error", message)


def _blocks(event: Any) -> list[tuple[Any, Any]]:
    """The blocks that a whole message holds or an event opens, each with its index."""
    if dig(event, "type") == "content_block_start":
        return [(event.get("index"), event.get("content_block"))]
    return list(enumerate(items(dig(event, "content") or dig(event, "message", "content"))))


def _usage(usage: Any, before: Usage) -> Usage:
    """The figures are running totals, and later events leave some out."""
    cached = count(dig(usage, "cache_read_input_tokens"))
    written = count(dig(usage, "cache_creation_input_tokens"))
    return Usage(
        max(before.prompt_tokens, count(dig(usage, "input_tokens")) + cached + written),
        max(before.cached_tokens, cached),
        max(before.reply_tokens, count(dig(usage, "output_tokens"))),
    )


def _ended(holder: Json, reasons: Mapping[Any, str], reply: Reply) -> Json:
    none_left = holder.get("stop_reason") == "tool_use" and len(reasons) == len(reply.calls)
    return holder | {"stop_reason": "end_turn"} if none_left else holder
