"""An A2A 1.0 agent card. It is a public listing, so the persona's text stays out of it."""

from urllib.parse import urlsplit

from ipse.archive.conversion import losses
from ipse.archive.conversion.original import ConvertedFiles, SourcePersona, json_file
from ipse.errors import InputError


def to_a2a(original: SourcePersona, url: str | None) -> ConvertedFiles:
    summary = original.summary(300)
    skill = {
        "id": "conversation",
        "name": f"Talk with {original.name}",
        "description": summary,
        "tags": original.tags or ["conversation"],
    }
    card = {
        "name": original.name,
        "description": summary,
        "supportedInterfaces": [
            {"url": _checked(url), "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        ],
        "version": str(original.manifest.get("version", f"{original.version}.0.0")),
        "capabilities": {},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [skill],
    }
    state = original.document.persona
    lost = [
        "the persona's text, voice, traits and lessons; only its name and one line on it are given"
    ]
    counted = {
        "hard rules": state.hard_rules,
        "forbidden phrases": state.voice_markers.forbidden_phrases,
    }
    lost += [f"the {label} ({len(each)})" for label, each in counted.items() if each]
    lost += losses.left_behind(original, ("tags", "description", "version"))
    return ConvertedFiles(
        {"": json_file(card)}, lost, ["An agent card cannot be opened as a persona."]
    )


def _checked(url: str | None) -> str:
    if not url:
        raise InputError("An A2A card says where the agent answers; give that with --url.")
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname or len(url.split()) > 1:
        raise InputError("--url is not a web address; give one like https://example.com/a2a.")
    if "@" in parts.netloc:
        raise InputError("--url holds a user name or password, and the card is public; remove it.")
    return url
