"""A character card. A persona that is a card already is copied, so that it loses no field."""

from typing import Any

from ipse import persona
from ipse.archive.conversion import losses, picture
from ipse.archive.conversion.original import ConvertedFiles, SourcePersona, json_file
from ipse.persona import Document
from ipse.persona.source import EXAMPLES

_LESSONS = ["the lessons that it has learned, since a card is kept as it was"]


def to_card(original: SourcePersona) -> ConvertedFiles:
    card, lost, notes = _card(original)
    return ConvertedFiles(
        {"": json_file(card)}, ["the picture"] * bool(original.picture) + lost, notes
    )


def to_card_png(original: SourcePersona, portrait: bytes | None = None) -> ConvertedFiles:
    if original.picture and not portrait:
        return ConvertedFiles({"": original.picture}, _LESSONS * bool(original.lessons))
    card, lost, notes = _card(original)
    if not portrait:
        notes.append("The picture is one plain colour; give your own with --picture.")
    png = picture.with_card(portrait or picture.plain(original.name), card, original.picture)
    return ConvertedFiles({"": png}, lost, notes)


def _card(original: SourcePersona) -> tuple[dict[str, Any], list[str], list[str]]:
    if original.card:
        return original.card, _LESSONS * bool(original.lessons), []
    document, wanted = original.document, original.document.persona
    text, samples = _text_and_samples(document)
    text += original.lessons.rstrip()
    card = _v3(original, text, samples)
    # A card has no place for stated fields, so what its text would not give back is spelled out.
    got = _reopened(card).persona
    rules = losses.missing_rules(wanted, got)
    bans = [f"Never say {_quoted(phrase)}." for phrase in losses.missing_phrases(wanted, got)]
    if rules or bans:
        listed = _v3(original, _with_rules(text, [*rules, *bans]), samples)
        weak = losses.missing_rules(wanted, _reopened(listed).persona)
        rules = [losses.BINDING + rule if rule in weak else rule for rule in rules]
        card = _v3(original, _with_rules(text, [*rules, *bans]), samples)
    reopened = _reopened(card)
    lost = losses.left_behind(original, ("author", "tags", "version"))
    lost += losses.differences(document, reopened)
    return card, lost, [*losses.given_name(original), *losses.added_rules(document, reopened)]


def _with_rules(text: str, rules: list[str]) -> str:
    return "\n".join([text, "", "# Rules", "", *(f"- {rule}" for rule in rules)])


def _text_and_samples(document: Document) -> tuple[str, tuple[str, ...]]:
    """What the model is given, less the rules and samples that only front matter stated."""
    texts = []
    samples: tuple[str, ...] = ()
    rules = {f"- {rule.rule}" for rule in document.persona.hard_rules}
    for section in document.sections:
        if (section.heading, section.priority) == ("samples", EXAMPLES) and not section.essential:
            samples = document.persona.reference_samples
        elif section.heading == "identity" and section.text == section.essential:
            texts.append("\n".join(line for line in section.text.split("\n") if line not in rules))
        else:
            texts.append(section.text)
    return "\n\n".join(filter(None, texts)), samples


def _v3(original: SourcePersona, description: str, samples: tuple[str, ...]) -> dict[str, Any]:
    data = {
        "name": original.name,
        "description": description.strip(),
        "personality": "",
        "scenario": "",
        "first_mes": "",
        "mes_example": "\n".join(f"<START>\n{{{{char}}}}: {sample}" for sample in samples),
        "creator_notes": "",
        "system_prompt": "",
        "post_history_instructions": "",
        "alternate_greetings": [],
        "group_only_greetings": [],
        "tags": original.tags,
        "creator": original.author,
        "character_version": str(original.manifest.get("version", original.version)),
        "extensions": {},
    }
    return {"spec": "chara_card_v3", "spec_version": "3.0", "data": data}


def _reopened(card: dict[str, Any]) -> Document:
    return persona.parse({"card.json": json_file(card)})


def _quoted(phrase: str) -> str:
    return f"“{phrase}”" if '"' in phrase else f'"{phrase}"'
