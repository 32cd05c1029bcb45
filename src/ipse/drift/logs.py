"""Existing chat logs, read into exchanges: OpenAI-style JSON Lines, or a SillyTavern chat."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from ipse import inputs
from ipse.drift.assessment import TurnToCheck
from ipse.errors import InputError
from ipse.text.hosts import without_envelope
from ipse.text.reasoning import without_reasoning

_CONVERSATION_KEYS = ("conversation_id", "session_id", "chat_id", "thread_id")


def read_log(text: str, name: str | None = None) -> list[list[TurnToCheck]]:
    """The conversations in a log. A row holds one message, or a conversation's `messages`.

    In a group chat, only the replies of the character called `name` are read.
    """
    conversations: dict[int, list[Any]] = {}
    endings: dict[int, int] = {}
    loose: dict[str, list[Any]] = defaultdict(list)
    for number, row in enumerate(_rows(text)):
        label = str(next((row[key] for key in _CONVERSATION_KEYS if key in row), ""))
        if not isinstance(row.get("messages"), list):
            loose[label] += _answers(row) or [row]
            continue
        messages = [*row["messages"], *_answers(row)]
        if messages and isinstance(messages[-1], dict) and not messages[-1].get("model"):
            messages[-1] = messages[-1] | {"model": row.get("model")}
        # A log of requests repeats the whole history in each row.
        hashes = list(
            accumulate(messages, lambda h, m: hash((h, read_message(m)[:2])), initial=hash(label))
        )
        place = next((endings.pop(h) for h in reversed(hashes[1:]) if h in endings), number)
        earlier = conversations.get(place, [])
        conversations[place] = earlier + messages[len(earlier) :]
        endings[hashes[-1]] = place
    every = [_only(name, each) for each in (*conversations.values(), *loose.values())]
    if found := [exchanges for each in every if (exchanges := list(_pair(each)))]:
        return found
    raise InputError(
        "The log holds no reply by an agent; give JSON Lines whose rows have `role` and"
        " `content`, or `messages`, or a SillyTavern chat."
    )


def _only(name: str | None, messages: list[Any]) -> list[Any]:
    def speaker(message: Any) -> str | None:
        is_character = read_message(message)[0] == "assistant" and "mes" in message
        return str(message.get("name")) if is_character else None

    return (
        [m for m in messages if speaker(m) in (None, name)]
        if name and name in map(speaker, messages)
        else messages
    )


def _rows(text: str) -> Iterator[dict[str, Any]]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        *lines, last = text.split("\n")
        rows = [_row(line, n) for n, line in enumerate(lines, 1) if line.strip()]
        try:
            rows += [_row(last, len(lines) + 1)] if last.strip() else []
        except InputError:
            if not rows:
                raise
            logging.getLogger("ipse").warning("The log's last line is cut off, and was left out.")
    else:
        rows = whole if isinstance(whole, list) else [whole]
    for row in rows:
        if isinstance(row, dict | list):
            yield row if isinstance(row, dict) else {"messages": row}


def _row(line: str, number: int) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        raise InputError(f"Line {number} of the log is not JSON; mend or remove it.") from None


def _answers(row: dict[str, Any]) -> list[Any]:
    """The reply in a logged completion, with the model that gave it."""
    response = row["response"] if isinstance(row.get("response"), dict) else row
    match response.get("choices"):
        case [{"message": dict(message)}, *_]:
            return [message | {"model": response.get("model")}]
    return []


def _pair(messages: list[Any]) -> Iterator[TurnToCheck]:
    said = ""
    for role, text, model in map(read_message, messages):
        if role == "user":
            said = text
        elif role == "assistant" and text.strip():
            yield TurnToCheck(said, text, model)
            said = ""


def read_message(message: Any) -> tuple[str, str, str | None]:
    """A message's role, text and model."""
    if not isinstance(message, dict):
        return "", "", None
    if "mes" in message:
        role = "user" if message.get("is_user") else "" if message.get("is_system") else "assistant"
        content, extra = message["mes"], message.get("extra")
    else:
        role, content, extra = str(message.get("role")).lower(), message.get("content"), message
    if isinstance(content, list):
        content = "\n".join(str(p["text"]) for p in content if isinstance(p, dict) and "text" in p)
    model = extra.get("model") if isinstance(extra, dict) else None
    text = inputs.storable(content) if isinstance(content, str) else ""
    if role in ("user", "assistant"):
        text = without_envelope(text) if role == "user" else without_reasoning(text)
    return role, text, inputs.storable(str(model)) if model else None
