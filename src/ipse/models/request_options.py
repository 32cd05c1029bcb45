"""Leaving out of a request what a server refuses. Servers differ in the options that they take."""

from ipse.wire.values import Json

# Reasoning models refuse sampling options, and Mistral all that it does not know.
_OPTIONAL = ("temperature", "seed", "stream_options")
_FORMAT_WORDS = ("format", "output_config", "schema", "json", "structured")
_CAPS = ("max_tokens", "max_completion_tokens")
# A cap that any hosted model allows.
_SAFE_CAP = 4096


def for_schema(schema: Json | None, *, anthropic: bool) -> Json:
    """The options that hold a reply to a JSON Schema, and have its tokens counted."""
    if schema is None:
        return {}
    if anthropic:
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}
    described = {"name": "answer", "strict": True, "schema": schema}
    return {
        "response_format": {"type": "json_schema", "json_schema": described},
        "stream_options": {"include_usage": True},
    }


class Refusals:
    """What one model's server has refused. A step is remembered once a request with it succeeds."""

    def __init__(self) -> None:
        self.known: frozenset[str] = frozenset()
        self._has_guessed = False

    def next_step(self, body: Json, complaint: str) -> str | None:
        """The name of one more step to take, if any could help with this complaint."""
        complaint = complaint.lower()
        if "max_tokens" in body and "max_completion_tokens" in complaint:
            return "cap name"
        if named := next((name for name in _OPTIONAL if name in body and name in complaint), None):
            return named
        if any(body.get(cap, 0) > _SAFE_CAP and cap in complaint for cap in _CAPS):
            return "cap size"
        if not body.keys() & {"response_format", "output_config"}:
            return None
        if any(word in complaint for word in _FORMAT_WORDS):
            return "schema" if "json_schema" in body.get("response_format", ()) else "json"
        # Some name no cause. One guess tells whether it is these options.
        is_first, self._has_guessed = not self._has_guessed, True
        return "all" if is_first else None


def simplified(body: Json, steps: frozenset[str]) -> Json:
    dropped = set(steps)
    if "all" in steps:
        dropped |= {"json", *_OPTIONAL}
    if "json" in dropped:
        dropped |= {"response_format", "output_config"}
    body = {name: value for name, value in body.items() if name not in dropped}
    if "schema" in steps and "response_format" in body:
        body["response_format"] = {"type": "json_object"}
    if "cap size" in steps and "max_tokens" in body:
        body["max_tokens"] = min(body["max_tokens"], _SAFE_CAP)
    if "cap name" in steps and "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
    return body
