"""What each product's entries mean. The format is told from the content, entry by entry."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ipse.archive.histories.dates import moment
from ipse.archive.histories.entries import ExportEntry
from ipse.drift.logs import read_message
from ipse.errors import InputError
from ipse.persona.source import items, mapping

# ChatGPT marks citations and widgets with characters of the private use area.
_MARKERS = re.compile("\ue200[^\ue200\ue201]{0,2000}\ue201|[\ue200-\ue206]")
_WRAPPERS = ("results", "memories", "conversations")


@dataclass(frozen=True)
class ForeignMessage:
    id: str
    by_user: bool
    text: str
    at: datetime | None


@dataclass(frozen=True)
class Chat:
    """A conversation. `is_story` marks role-play, and `is_own` that this agent gave every reply."""

    id: str
    messages: list[ForeignMessage]
    at: datetime | None
    is_story: bool = False
    is_own: bool = False


@dataclass(frozen=True)
class ForeignMemory:
    """One of mem0's memories."""

    id: str
    text: str
    user: str | None
    speaker: str | None
    at: datetime | None


def parsed(entries: Iterable[ExportEntry], name: str | None) -> Iterator[ExportEntry]:
    """The entries of one file, each now a Chat, a Note or a fault. `name` is the agent's."""
    tavern: list[ExportEntry] = []
    for entry in (inner for outer in entries for inner in _unwrapped(outer)):
        row = mapping(entry.value)
        try:
            if entry.fault:
                yield entry
            elif "mapping" in row:
                yield replace(entry, value=_chatgpt(row))
            elif "chat_messages" in row:
                yield replace(entry, value=_claude(row))
            elif "memory" in row:
                yield replace(entry, value=_mem0(row))
            elif not row.keys().isdisjoint(("mes", "chat_metadata", "character_name")):
                tavern.append(entry)
            else:
                raise InputError("it is neither a conversation, a message nor a memory")
        except InputError as error:
            yield replace(entry, value=None, fault=str(error))
    if tavern:
        yield replace(tavern[-1], value=_sillytavern([entry.value for entry in tavern], name))


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _unwrapped(entry: ExportEntry) -> Iterator[ExportEntry]:
    row = mapping(entry.value)
    inside = next((row[key] for key in _WRAPPERS if isinstance(row.get(key), list)), None)
    if inside is None:
        yield entry
        return
    for number, value in enumerate(inside, 1):
        yield replace(entry, place=f"{entry.place}.{number}", value=value)


def _chatgpt(row: dict[str, Any]) -> Chat:
    if not isinstance(nodes := row["mapping"], dict):
        raise InputError("its mapping of messages is missing")
    times = {
        key: mapping(mapping(node).get("message")).get("create_time") for key, node in nodes.items()
    }
    parents = {key: mapping(node).get("parent") for key, node in nodes.items()}
    messages = []
    for key in _branch(parents, row.get("current_node"), times):
        message = mapping(mapping(nodes[key]).get("message"))
        role, content = mapping(message.get("author")).get("role"), mapping(message.get("content"))
        is_shown = (
            role in ("user", "assistant")
            and message.get("recipient") in (None, "all")
            and content.get("content_type") in (None, "text", "multimodal_text")
            and not mapping(message.get("metadata")).get("is_visually_hidden_from_conversation")
        )
        if is_shown:
            # A part that is no string is a picture, or speech with its transcription.
            parts = (mapping(part).get("text", part) for part in items(content.get("parts")))
            text = _MARKERS.sub("", _joined(parts))
            messages.append(ForeignMessage(key, role == "user", text, moment(times[key])))
    own_id = (
        row.get("conversation_id")
        or row.get("id")
        or digest(*list(nodes)[:1], row.get("create_time"))
    )
    return Chat(f"chatgpt-{own_id}", messages, moment(row.get("create_time")))


def _claude(row: dict[str, Any]) -> Chat:
    if not isinstance(listed := row["chat_messages"], list):
        raise InputError("its list of messages is missing")
    found = {str(m.get("uuid") or place): m for place, m in enumerate(map(mapping, listed))}
    parents = {key: message.get("parent_message_uuid") for key, message in found.items()}
    keys = list(found)
    if any(str(parent) in found for parent in parents.values()):
        times = {key: message.get("created_at") for key, message in found.items()}
        keys = _branch(parents, row.get("current_leaf_message_uuid"), times)
    messages = []
    for key in keys:
        message = found[key]
        # `text` also has the model's thinking and placeholders for tools, so the blocks come first.
        blocks = [mapping(block) for block in items(message.get("content"))]
        shown = [
            block.get("text") for block in blocks if block.get("type") in ("text", "voice_note")
        ]
        text = _joined(shown if blocks else [message.get("text")])
        if (sender := message.get("sender")) in ("human", "user", "assistant"):
            at = moment(message.get("created_at"))
            messages.append(ForeignMessage(key, sender != "assistant", text, at))
    own_id = row.get("uuid") or digest(row.get("name"), row.get("created_at"))
    return Chat(f"claude-{own_id}", messages, moment(row.get("created_at")))


def _branch(parents: dict[str, Any], last: object, times: dict[str, Any]) -> list[str]:
    """The messages that were left in view. Edited and regenerated ones were discarded."""
    key = str(last)
    if key not in parents:
        leaves = parents.keys() - set(map(str, parents.values()))
        ends = [each for each in reversed(parents) if each in leaves] or list(parents)
        key = max(ends, key=lambda e: at.timestamp() if (at := moment(times[e])) else 0, default="")
    path: dict[str, None] = {}
    while key in parents and key not in path:
        path[key] = None
        key = str(parents[key])
    return list(reversed(path))


def _mem0(row: dict[str, Any]) -> ForeignMemory | None:
    """A memory of mem0's, or None if it has expired."""
    if not isinstance(text := row["memory"], str) or not text.strip():
        raise InputError("its memory is not text")
    user, speaker = row.get("user_id"), row.get("actor_id")
    if not isinstance(user, str | int | None):
        raise InputError("its user_id is not text")
    if (until := moment(row.get("expiration_date"))) and until.date() < datetime.now().date():
        return None
    return ForeignMemory(
        id=str(row.get("id") or digest(text)),
        text=text,
        user=None if user is None else str(user),
        speaker=speaker if isinstance(speaker, str) and speaker else None,
        at=moment(row.get("created_at")) or moment(row.get("updated_at")),
    )


def _sillytavern(rows: list[dict[str, Any]], name: str | None) -> Chat:
    """A SillyTavern chat. Its messages have no ids, so each gets one from its time and speaker."""
    lines = [row for row in rows if "mes" in row]
    cast = {str(row.get("name")) for row in lines if read_message(row)[0] == "assistant"}
    is_own = {each.casefold() for each in cast} == {(name or "").casefold()}
    messages, seen = [], Counter[str]()
    for row in lines:
        role, text, _ = read_message(row)
        speaker = str(row.get("name"))
        # A line that was hidden from the prompt is marked as the system's, but it was said.
        if role or speaker in cast:
            key = digest(row.get("send_date"), speaker)
            seen[key] += 1
            text = f"{speaker}: {text}" if role != "user" and len(cast) > 1 else text
            at = moment(row.get("send_date"))
            messages.append(ForeignMessage(f"{key}-{seen[key]}", role == "user", text, at))
    # The greeting can be swiped or edited later, and is the same in every chat.
    opening = next((m for m in messages if m.by_user), messages[0] if messages else None)
    own_id = digest(opening.id, opening.text) if opening else ""
    at = moment(rows[0].get("create_date"))
    return Chat(f"sillytavern-{own_id[:12]}", messages, at, is_story=True, is_own=is_own)


def _joined(parts: Iterable[object]) -> str:
    return "\n\n".join(part for part in parts if isinstance(part, str) and part.strip())
