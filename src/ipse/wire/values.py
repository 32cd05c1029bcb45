"""JSON from another program, which may have any shape."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from ipse.errors import InputError

Json = dict[str, Any]


def parse(data: str | bytes | bytearray) -> Any:
    """None if it is not JSON."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def dumped(data: Any) -> bytes:
    # Half a surrogate pair becomes the escape that JSON has for it.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def dig(value: Any, *path: str | int) -> Any:
    """Follow `path`; None where the value has another shape."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def count(value: Any) -> int:
    return value if type(value) is int and value > 0 else 0


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def listed(body: Json, key: str) -> list[Any]:
    if not isinstance(body.get(key), list):
        raise InputError(f"`{key}` must be a list.")
    return list(body[key])


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of JSON-like data with `change` applied to every string but the keys."""
    if isinstance(value, Mapping):
        return {key: each_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
