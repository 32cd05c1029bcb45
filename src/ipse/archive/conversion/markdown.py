"""One SOUL.md. Front matter states only what the text alone would not give back."""

from collections.abc import Iterator
from dataclasses import asdict, is_dataclass
from itertools import groupby
from typing import Any

from ipse import persona
from ipse.archive.conversion import losses
from ipse.archive.conversion.original import ConvertedFiles, SourcePersona
from ipse.persona import Document, HardRule
from ipse.persona.front_matter import fenced
from ipse.persona.macros import USER
from ipse.persona.parsers import decode
from ipse.persona.rules import hard_rule
from ipse.persona.workspace import read_workspace

FILE = "SOUL.md"
_HEADINGS = {
    "personality": "Personality",
    "scenario": "Scenario",
    "mes_example": "Example dialogue",
    "lorebook": "Background",
}


def to_markdown(original: SourcePersona) -> ConvertedFiles:
    content = with_lessons(soul_md(original), original)
    reopened = persona.parse({FILE: content})
    lost = [*losses.left_behind(original), *losses.differences(original.document, reopened)]
    notes = [*macro_notes(content), *losses.added_rules(original.document, reopened)]
    return ConvertedFiles({"": content}, lost, notes)


def with_lessons(content: bytes, original: SourcePersona) -> bytes:
    return content.rstrip() + original.lessons.encode() if original.lessons else content


def macro_notes(content: bytes) -> list[str]:
    if USER.encode() not in content:
        return []
    return [f"The text holds {USER}, which ipse fills in and other readers of SOUL.md may not."]


def soul_md(original: SourcePersona) -> bytes:
    document, wanted = original.document, original.document.persona
    if document.format == "markdown":
        [(file, data)] = original.files.items()
        return decode(file, data)[0].encode()
    stated: dict[str, Any] = {"name": wanted.name} if wanted.name else {}
    if original.is_folder:
        source = read_workspace(original.files)
        stated |= source.declared
        parts = [prose.text for prose in source.prose]
        if source.added_rules:
            parts += ["## Rules", "\n".join(f"- {rule}" for rule in source.added_rules)]
        if (statement := wanted.identity_statement) == source.defaults.get("identity_statement"):
            parts.insert(0, statement)
    else:
        parts = list(_under_headings(document))
    body = "\n\n".join(filter(None, parts)) + "\n"
    got = persona.parse({FILE: _with_front_matter(stated, body)}).persona
    if losses.missing_rules(wanted, got) or losses.missing_rules(got, wanted):
        stated["hard_rules"] = wanted.hard_rules
    if losses.missing_phrases(wanted, got):
        phrases = {"forbidden_phrases": wanted.voice_markers.forbidden_phrases}
        stated["voice_markers"] = stated.get("voice_markers", {}) | phrases
    return _with_front_matter(stated, body)


def _under_headings(document: Document) -> Iterator[str]:
    """A card's fields, or a Letta block. Headings keep examples apart from instructions."""
    if name := document.persona.name:
        yield f"# {name}\n\nYou are {name}."
    for field, sections in groupby(document.sections, lambda section: section.heading):
        text = "\n\n".join(section.text for section in sections)
        if field in _HEADINGS:
            yield f"## {_HEADINGS[field]}"
            yield text.removeprefix(f"{_HEADINGS[field]}:").strip()
        elif field != "identity":
            yield text
    if document.post_history:
        yield f"## Above all\n\n{document.post_history}"


def _with_front_matter(stated: dict[str, Any], body: str) -> bytes:
    return (fenced(_plain(stated)) + body if stated else body).encode()


def _plain(value: Any) -> Any:
    if isinstance(value, HardRule) and value == hard_rule(value.rule):
        return value.rule
    if is_dataclass(value) and not isinstance(value, type):
        return _plain({key: each for key, each in asdict(value).items() if each not in ("", ())})
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, tuple) else value
