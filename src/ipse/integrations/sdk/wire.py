"""What the two APIs' requests and replies say, read as plain data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Data = dict[str, Any]


def plain(value: Any) -> Any:
    """A copy in which the SDKs' objects are dicts, as the SDKs themselves would send them."""
    if hasattr(value, "model_dump"):
        unsent = getattr(value, "__api_exclude__", None)
        return value.model_dump(
            mode="json", by_alias=True, exclude_unset=True, exclude=unsent, warnings=False
        )
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple) or (
        isinstance(value, Iterator) and not hasattr(value, "read")
    ):
        return [plain(item) for item in value]
    return value


def _is_given(value: object) -> bool:
    return type(value).__name__ not in ("Omit", "NotGiven")


def named_users(request: Mapping[str, Any]) -> list[Any]:
    """Whatever a call gives as its end user, the most telling first."""
    body = {**request, **(request.get("extra_body") or {})}
    headers = {name.lower(): value for name, value in (request.get("extra_headers") or {}).items()}
    places = [
        (body, "safety_identifier"),
        (body, "user"),
        (body.get("metadata") or {}, "user_id"),
        (body, "user_profile_id"),
        (headers, "anthropic-user-profile-id"),
    ]
    return [place[key] for place, key in places if key in place and _is_given(place[key])]


def blocks(message: Mapping[str, Any], *types: str) -> list[Data]:
    content = message.get("content")
    parts = content if isinstance(content, list) else []
    return [part for part in parts if isinstance(part, dict) and part.get("type") in types]


def text_of(message: Mapping[str, Any], gap: str = "\n") -> str:
    content = message.get("content")
    if isinstance(content, str):
        return content
    return gap.join(block.get("text") or "" for block in blocks(message, "text"))


def calls_of(message: Mapping[str, Any]) -> list[Data]:
    return message.get("tool_calls") or blocks(message, "tool_use")


def newest_said(messages: Sequence[Data]) -> str:
    """The last message that a human wrote. A tool's result is none."""
    human = (m for m in reversed(messages) if m["role"] == "user" and not blocks(m, "tool_result"))
    return text_of(next(human, {}))


@dataclass
class Reply:
    """A reply, whole or as far as it has been streamed. Of several choices, the first."""

    model: str | None = None
    pieces: list[str] = field(default_factory=list)
    calls: dict[Any, Data] = field(default_factory=dict)
    complete: bool = False

    @classmethod
    def whole(cls, message: Data, model: str | None) -> "Reply":
        text = text_of(message, gap="") or message.get("refusal") or ""
        return cls(model, [text], dict(enumerate(calls_of(message))), True)

    def message(self) -> Data:
        calls = list(self.calls.values())
        return {"role": "assistant", "content": "".join(self.pieces), "tool_calls": calls}

    def add(self, event: Data) -> None:
        self.model = event.get("model") or self.model
        for choice in event.get("choices") or ():
            if not choice.get("index"):
                self._add_choice(choice)
        match event:
            case {"type": "message_start", "message": {"model": model}}:
                self.model = model
            case {"type": "content_block_start", "content_block": {"type": "tool_use"} as block}:
                self._add_call(event["index"], block["id"], block["name"], "")
            case {"delta": {"type": "text_delta", "text": text}}:
                self.pieces.append(text)
            case {"delta": {"partial_json": part}, "index": index} if index in self.calls:
                self._add_call(index, None, None, part)
            case {"type": "message_stop"}:
                self.complete = True

    def _add_choice(self, choice: Data) -> None:
        delta = choice.get("delta") or {}
        self.pieces.append(text_of(delta) or delta.get("refusal") or "")
        for call in delta.get("tool_calls") or ():
            function = call.get("function") or {}
            name, arguments = function.get("name"), function.get("arguments") or ""
            self._add_call(call.get("index"), call.get("id"), name, arguments)
        self.complete |= bool(choice.get("finish_reason"))

    def _add_call(self, index: Any, id: str | None, name: str | None, arguments: str) -> None:
        blank = {"id": id, "type": "function", "function": {"name": "", "arguments": ""}}
        function = self.calls.setdefault(index, blank)["function"]
        function["name"] = name or function["name"]
        function["arguments"] += arguments
