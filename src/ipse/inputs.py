"""Checks on what callers pass in, made once at the edge."""

import json
import re
from datetime import datetime
from typing import Any

from ipse.errors import InputError

MAX_TEXT = 2_000_000
MAX_ID = 256

# Neither can be stored as text in every database, nor sent as UTF-8.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
NOT_IN_IDS = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


def identifier(value: object, what: str, hint: str = "") -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be a string that is not empty, not {value!r:.40}{hint}.")
    if len(value) > MAX_ID or NOT_IN_IDS.search(value):
        raise InputError(f"{what} must be at most {MAX_ID} printable characters.")
    return value


def text(value: object, what: str, *, may_be_empty: bool = False) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} must be a string, not {type(value).__name__}.")
    if len(value) > MAX_TEXT:
        raise InputError(f"{what} has {len(value):,} characters; the limit is {MAX_TEXT:,}.")
    if not may_be_empty and not value.strip():
        raise InputError(f"{what} is empty; give some text.")
    return storable(value)


def storable(text: str) -> str:
    """The one place where text is mended. Every door passes what it is given through here."""
    if text.isascii():  # Known without a search, and true of most.
        return text.replace("\0", "\ufffd")
    return _UNSTORABLE.sub("\ufffd", text)


def moment(at: object, what: str = "at") -> datetime:
    """A time with its zone; now by default. One with no zone is local time."""
    if at is None:
        return datetime.now().astimezone()
    if not isinstance(at, datetime):
        raise InputError(f"{what} must be a datetime, not {type(at).__name__}.")
    if not 1900 <= at.year <= 9000:
        raise InputError(f"{what} must be in the years 1900 to 9000, not {at.year}.")
    return at.astimezone() if at.utcoffset() is None else at


def tool_calls(calls: object) -> list[Any]:
    """Calls as plain JSON, whether they came as dicts or as an SDK's objects."""
    if calls is None:
        return []
    try:
        if isinstance(calls, list | tuple):
            written = json.dumps(calls, ensure_ascii=False, default=lambda call: call.model_dump())
            return list(json.loads(storable(written)))
    except (AttributeError, TypeError, ValueError, RecursionError):
        pass
    raise InputError("tool_calls must be a list of calls that can be written as JSON.")
