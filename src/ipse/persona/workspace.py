"""Markdown personas: one file, a workspace folder, or a SoulSpec package."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from ipse.errors import PersonaError
from ipse.persona.cleanup import clean_markdown
from ipse.persona.front_matter import read_fields, split_front_matter
from ipse.persona.parsers import decode, excerpt, load_json, one_line
from ipse.persona.source import EXAMPLES, ORDINARY, PROCEDURE, VOICE, Prose, Source, items, mapping
from ipse.persona.state import Trait

MANIFEST = "soul.json"
PERSONA_FILES = ("identity.md", "soul.md", "style.md", "agents.md")
OWNER_FILES = ("user.md", "memory.md")

_PRIORITY = {"identity": VOICE, "soul": ORDINARY, "style": VOICE, "agents": PROCEDURE}


def listed_files(file: str, data: bytes) -> dict[str, str]:
    """The role of each file that a manifest lists."""
    manifest = _manifest(file, data)
    paths = {
        role: mapping(manifest.get("files")).get(role, manifest.get(role)) for role in _PRIORITY
    }
    paths["examples"] = mapping(manifest.get("examples")).get("good")
    roles = {}
    for role, listed in paths.items():
        if not isinstance(listed, str) or not listed.lower().endswith((".md", ".txt")):
            continue
        path = PurePosixPath(one_line(listed).replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or ":" in listed:
            raise PersonaError(f"{file} lists {excerpt(listed)}, outside its folder; move it in.")
        if path.name.lower() not in OWNER_FILES:
            roles[str(path)] = role
    return roles


def read_workspace(files: Mapping[str, bytes]) -> Source:
    spelled = {name.lower(): name for name in sorted(files) if name.lower() not in OWNER_FILES}
    manifest = spelled.pop(MANIFEST, None)
    source = Source("soulspec" if manifest else "workspace", manifest or "")
    roles = {name: name.removesuffix(".md") for name in spelled}
    if manifest:
        for name, role in listed_files(manifest, files[manifest]).items():
            if name.lower() in spelled:
                roles[name.lower()] = role
            elif role == "soul":
                raise PersonaError(f"{manifest} lists {name}, which is missing; put it back.")
            else:
                source.warnings.append(f"{manifest} lists {name}, which is missing.")
        _add_manifest(source, _manifest(manifest, files[manifest]))
    for role in (*_PRIORITY, "examples"):
        for name in (spelled[name] for name in spelled if roles[name] == role):
            text, warnings = decode(name, files[name])
            source.warnings += warnings
            if role == "soul" and not text.strip():
                raise PersonaError(f"{name} is empty; write who the agent is in it.")
            add_markdown(source, name, text, _PRIORITY.get(role, EXAMPLES))
    return source


def add_markdown(source: Source, file: str, text: str, priority: int = ORDINARY) -> None:
    fields, body = split_front_matter(file, text)
    if priority > PROCEDURE:
        declared, warnings = read_fields(file, fields)
        if "name" in declared and "name" not in source.declared:
            source.named_in = file
        source.declared = declared | source.declared
        source.warnings += warnings
        source.file = file if declared else source.file
    body, placeholders = clean_markdown(file, body)
    if placeholders:
        source.warnings.append(
            f"{file} has unfilled template text, such as {excerpt(placeholders[0])} "
            f"({len(placeholders)} in all), which is left out; fill it in or delete it."
        )
    source.file = source.file or file
    source.prose.append(Prose(file, body, priority))


def _manifest(file: str, data: bytes) -> dict[str, Any]:
    manifest = load_json(file, decode(file, data)[0])
    if not isinstance(manifest, dict):
        raise PersonaError(f"{file} is not a SoulSpec manifest; it must hold a JSON object.")
    return manifest


def _add_manifest(source: Source, manifest: dict[str, Any]) -> None:
    def text(value: object) -> str:
        return one_line(value) if isinstance(value, str) else ""

    if name := text(manifest.get("displayName")):
        source.declared["name"] = name
    source.defaults["name"] = text(manifest.get("name")).replace("-", " ").title()
    source.defaults["identity_statement"] = text(manifest.get("description"))
    personality = mapping(manifest.get("personality"))
    traits = [text(trait) for trait in items(personality.get("traits")) if text(trait)]
    source.defaults["traits"] = tuple(map(Trait, traits))
    lines = {"Traits": ", ".join(traits)}
    lines |= {key.title(): text(personality.get(key)) for key in ("tone", "verbosity")}
    if said := "\n".join(f"{label}: {value}" for label, value in lines.items() if value):
        source.prose.append(Prose(source.file, said, VOICE, "personality"))
    laws = items(mapping(manifest.get("safety")).get("laws"))
    source.added_rules += filter(None, (text(mapping(law).get("rule")) for law in laws))
