"""The reader of a persona in any format, which is told by content and not by file name."""

import re
from collections.abc import Mapping
from typing import Any

from ipse.errors import PersonaError
from ipse.persona import png
from ipse.persona.assembly import assemble
from ipse.persona.cards import is_card, read_card
from ipse.persona.lessons import LESSONS, with_lessons
from ipse.persona.letta import is_agent_file, read_agent_file
from ipse.persona.parsers import decode, load_json
from ipse.persona.source import Source
from ipse.persona.state import Document
from ipse.persona.workspace import MANIFEST, add_markdown, read_workspace

_JSON = re.compile(r'\s*+(?:\{\s*+(?:["}]|$)|"\s*+\{|\[\s*+(?:\{\s*+"|\[\s*+\[|\]\s*+$))')
# What JSON picks up when it is copied out of a chat or an editor.
_WRAPPING = re.compile(r"\s*+(?:(?:```\w*+|//.*+)\s*+)++")


def parse(files: Mapping[str, bytes]) -> Document:
    """Understand the files that `read_files` returned. The same bytes give the same Document."""
    if not files:
        raise PersonaError("There are no persona files to read; add a SOUL.md.")
    if len(files) > 1 and LESSONS in files:
        own = {name: data for name, data in files.items() if name != LESSONS}
        return with_lessons(parse(own), files[LESSONS])
    if len(files) > 1:
        return assemble(read_workspace(files))
    [(file, data)] = files.items()
    content, warnings = open_file(file, data)
    if isinstance(content, str):
        source = Source("markdown", file)
        add_markdown(source, file, content)
    elif is_agent_file(content):
        source = read_agent_file(file, content)
    elif is_card(content):
        source = read_card(file, content)
    elif file.lower() == MANIFEST:
        source = read_workspace(files)
    elif "specVersion" in content:
        raise PersonaError(f"{file} is a SoulSpec manifest; name it soul.json and open its folder.")
    else:
        raise _unknown_json(file)
    source.warnings += warnings
    return assemble(source)


def open_file(file: str, data: bytes) -> tuple[str | dict[str, Any], list[str]]:
    """A file's text, or its object if it holds JSON, and warnings."""
    if data.startswith(b"PK\x03\x04"):
        raise PersonaError(
            f"{file} is a zip archive, which cannot be a persona's own file; "
            "give a SOUL.md or a character card as JSON or PNG."
        )
    is_png = data.startswith(png.SIGNATURE)
    text, warnings = decode(file, png.embedded_card(file, data) if is_png else data)
    if not text.strip():
        raise PersonaError(f"{file} is empty; write who the agent is in it.")
    if (opening := _WRAPPING.match(text)) and _JSON.match(text, opening.end()):
        inner = text[opening.end() :].rstrip().removesuffix("```")
        text = inner if inner.rstrip().endswith("}") and "\n```" not in inner else text
    claims_json = file.lower().endswith((".json", ".af")) and text.lstrip()[0] in '{["'
    if not (is_png or claims_json or _JSON.match(text)):
        return text, warnings
    content = load_json(file, text)
    if isinstance(content, str):  # Letta exports JSON inside a JSON string.
        content = load_json(file, content)
    if not isinstance(content, dict):
        raise _unknown_json(file)
    return content, warnings


def _unknown_json(file: str) -> PersonaError:
    return PersonaError(
        f"{file} is JSON, but not a persona; give a character card, a Letta .af or a SOUL.md."
    )
