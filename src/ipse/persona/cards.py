"""Character cards, V1 to V3."""

import html
import re
from typing import Any

from ipse.errors import PersonaError
from ipse.persona.blocks import read_blocks
from ipse.persona.cleanup import check_size
from ipse.persona.lore import read_lorebook
from ipse.persona.macros import expand
from ipse.persona.parsers import excerpt, one_line, tidy
from ipse.persona.rules import find_rules
from ipse.persona.source import BACKGROUND, EXAMPLES, ORDINARY, VOICE, Prose, Source, mapping

# Each field with its name before V1, the label that it is sent under, and its priority.
_FIELDS = (
    ("system_prompt", "", "", VOICE),
    ("description", "char_persona", "", ORDINARY),
    ("personality", "", "Personality: ", VOICE),
    ("scenario", "world_scenario", "Scenario: ", BACKGROUND),
    ("mes_example", "example_dialogue", "Example dialogue:\n", EXAMPLES),
)
_STYLING = re.compile(r"</?(?:[biup]|em|strong|span|font)(?: [^<>]{0,200})?>|\*\*", re.I)
_TELLTALES = {"first_mes", "mes_example", "personality", "char_persona", "scenario"}


def is_card(data: dict[str, Any]) -> bool:
    if str(data.get("spec")).startswith("chara_card"):
        return True
    is_manifest = "specVersion" in data or "files" in data
    return not is_manifest and bool(_TELLTALES & {*data, *mapping(data.get("data"))})


def _name(text: str) -> str:
    """A name without the HTML or Markdown that it has when copied from a web page."""
    return one_line(html.unescape(_STYLING.sub("", text[:1000])))[:200]


def read_card(file: str, card: dict[str, Any]) -> Source:
    data = mapping(card.get("data")) or card
    version = "3" if card.get("spec") == "chara_card_v3" else "1" if data is card else "2"
    source = Source(f"card-v{version}", file)

    def raw(key: str, old_key: str = "") -> str:
        value = data.get(key) or data.get(old_key) or ""
        if isinstance(value, list) and all(isinstance(line, str) for line in value):
            value = "\n".join(value)
        if not isinstance(value, str):
            raise PersonaError(f"In {file}, {key} is {excerpt(value)}; give some text.")
        check_size(file, value)
        return tidy(value)

    name = _name(raw("name", "char_name"))
    called = _name(raw("nickname")) or name
    if name:
        source.declared["name"] = name
    for key, old_key, label, priority in _FIELDS:
        text = expand(raw(key, old_key), called)
        lines = ("" if line.strip().upper() == "<START>" else line for line in text.split("\n"))
        if text := "\n".join(lines).strip():
            source.prose.append(Prose(file, label + text, priority, key))
    constant, source.lorebook, source.warnings = read_lorebook(
        file, mapping(data.get("character_book")), called
    )
    source.prose += [Prose(file, text, BACKGROUND, "lorebook") for text in constant]
    source.greeting = expand(raw("first_mes", "char_greeting"), called).strip()
    source.post_history = expand(raw("post_history_instructions"), called).strip()
    source.added_rules = [
        r for block in read_blocks(source.post_history) for r in find_rules(block)
    ]
    return source
