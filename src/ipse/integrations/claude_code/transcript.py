"""The prompt behind a reply. The Stop event leaves it out, and ipse keeps no copy of its own."""

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path

from ipse.wire.content import Message, is_result, is_text, text_of
from ipse.wire.values import items, parse

# The file is written a moment after the events that it tells of.
_WAITS = (0, 0.1, 0.4)
# Such as <command-name> and <system-reminder>: Claude Code's words, in the user's role.
_GENERATED = re.compile(r"\s{0,8}<[a-z]{1,20}[-_][a-z_-]{1,40}>")


def prompt(path: str, prompt_id: str | None) -> str | None:
    """What the user typed for that prompt, or with no id for the last one. None if not found."""
    file = Path(path)
    for wait in _WAITS:
        time.sleep(wait)
        if file.is_file() and (found := list(_prompts(file, prompt_id))):
            return found[0 if prompt_id else -1]
    return None


def _prompts(file: Path, prompt_id: str | None) -> Iterator[str]:
    # A long session's file is too large to parse whole at every turn.
    telltale = json.dumps(prompt_id or "user").encode()
    with file.open("rb") as lines:
        for line in (line for line in lines if telltale in line):
            match parse(line):
                case {"isMeta": True} | {"isCompactSummary": True} | {"isSidechain": True}:
                    pass
                case {"type": "user", "message": dict(message)}:
                    if not is_result(message):
                        yield _typed(message)


def _typed(message: Message) -> str:
    parts = [part["text"] for part in items(message.get("content")) if is_text(part)]
    return "\n".join(p for p in parts or [text_of(message)] if not _GENERATED.match(p))
