"""What a conversion lost. The result is read again and compared, so the list is never a guess."""

from collections.abc import Collection, Iterator
from dataclasses import asdict
from typing import Any

from ipse.archive.conversion.original import SourcePersona
from ipse.persona import Document, HardRule, Persona
from ipse.persona.parsers import excerpt
from ipse.persona.rules import hard_rule
from ipse.persona.source import items, mapping

# Put before a rule that would otherwise read as description.
BINDING = "Always hold to this: "

# The fields of a card or a manifest that the persona's text is made of, or that say nothing.
_CARD_TEXT = {
    *("spec", "spec_version", "data", "name", "char_name", "system_prompt", "description"),
    *("char_persona", "personality", "scenario", "world_scenario", "mes_example"),
    *("example_dialogue", "post_history_instructions"),
}
_MANIFEST_TEXT = {"specVersion", "name", "displayName", "personality", "files", "soul"}
_EXACT = {
    "ocean": "the OCEAN scores",
    "archetype": "the archetype",
    "values": "the values",
    "traits": "the traits",
    "humor": "the humour calibration",
    "relational": "the relational stance",
    "reference_samples": "the voice samples",
}
_READ_FROM_TEXT = ("forbidden_phrases", "mannerisms")


def left_behind(original: SourcePersona, kept: Collection[str] = ()) -> list[str]:
    """What the source holds beside the persona's text, less the fields that are `kept`."""
    lost = ["the picture"] if original.picture else []
    card = {**original.card, **original.card_fields}
    for key, value in card.items():
        if key not in _CARD_TEXT and key not in kept and _says_something(value):
            lost.append(_card_field(key, value))
    for key, value in original.manifest.items():
        if key == "safety" and isinstance(value, dict):
            lost += [f"safety.{part} in soul.json" for part in value if part != "laws"]
        elif key not in _MANIFEST_TEXT and key not in kept and _says_something(value):
            lost.append(f"{key} in soul.json")
    lost += [f"{file}, which soul.json lists" for file in unread_files(original)]
    if original.document.format == "letta":
        lost.append("all of the Letta file but its persona block: tools, settings, other blocks")
    return lost


def unread_files(original: SourcePersona) -> list[str]:
    """What a manifest lists that is not part of the persona, such as an avatar."""
    groups = (mapping(original.manifest.get(group)) for group in ("files", "examples"))
    present = {file.lower() for file in original.files}
    return [
        file
        for group in groups
        for file in group.values()
        if isinstance(file, str) and plain_path(file) not in present
    ]


def plain_path(listed: str) -> str:
    return listed.replace("\\", "/").removeprefix("./").lower()


def missing_rules(wanted: Persona, got: Persona) -> list[str]:
    present = set(map(_wording, got.hard_rules))
    return [rule.rule for rule in wanted.hard_rules if _wording(rule) not in present]


def missing_phrases(wanted: Persona, got: Persona) -> list[str]:
    present = {phrase.casefold() for phrase in got.voice_markers.forbidden_phrases}
    return [p for p in wanted.voice_markers.forbidden_phrases if p.casefold() not in present]


def differences(before: Document, after: Document) -> Iterator[str]:
    wanted, got = before.persona, after.persona
    if wanted.name and wanted.name != got.name:
        yield f"the name {excerpt(wanted.name)}, which is read as {excerpt(got.name)}"
    for rule in missing_rules(wanted, got):
        yield f"{excerpt(rule)} as a hard rule; it stays as text"
    for phrase in missing_phrases(wanted, got):
        yield f"{excerpt(phrase)} as a forbidden phrase; it stays as text"
    if any(rule.examples and rule not in got.hard_rules for rule in wanted.hard_rules):
        yield "the examples of hard rules"
    unset = Persona()
    for field, label in _EXACT.items():
        value, kept = getattr(wanted, field), getattr(got, field)
        is_within = isinstance(value, tuple) and set(value) <= set(kept)
        if value not in (getattr(unset, field), kept) and not is_within:
            yield f"{label} as exact data; the model is told in words"
    for field, value in asdict(wanted.voice_markers).items():
        if value and field not in _READ_FROM_TEXT and value != getattr(got.voice_markers, field):
            yield f"voice.{field} as exact data; the model is told in words"
    if wanted.shows_tiredness and not got.shows_tiredness:
        yield "shows_tiredness"


def added_rules(before: Document, after: Document) -> list[str]:
    """A note, if the result has hard rules that the original lacked."""
    banned = {*before.persona.voice_markers.forbidden_phrases}
    added = [
        rule
        for rule in missing_rules(after.persona, before.persona)
        if not (rule.startswith("Never say") and any(phrase in rule for phrase in banned))
    ]
    if not added:
        return []
    return [f"ipse finds {len(added)} more hard rules in the result, such as {excerpt(added[0])}."]


def given_name(original: SourcePersona) -> list[str]:
    if original.document.persona.name:
        return []
    return [f"This format needs a name and the persona gives none, so it is {original.name}."]


def _wording(rule: HardRule) -> str:
    return hard_rule(rule.rule.removeprefix(BINDING)).id


def _says_something(value: Any) -> bool:
    return value not in (None, "", [], {})


def _card_field(key: str, value: Any) -> str:
    if key == "character_book":
        entries = [mapping(entry) for entry in items(mapping(value).get("entries"))]
        keyed = sum(not entry.get("constant") for entry in entries)
        return f"the card's character_book ({keyed} keyed entries; constant ones stay as text)"
    if key == "extensions" and isinstance(value, dict):
        return f"the card's {', '.join(f'extensions.{name}' for name in value)}"
    return f"the card's {key}"
