"""Build a Document from a reader's Source. Declared fields win over inferred ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ipse.errors import PersonaError
from ipse.persona.blocks import Block, read_blocks
from ipse.persona.cleanup import check_size
from ipse.persona.contradictions import contradictions
from ipse.persona.front_matter import GROUPS
from ipse.persona.guidance import manner_guidance
from ipse.persona.identity import find_name, find_statement
from ipse.persona.macros import expand
from ipse.persona.manner import infer_manner
from ipse.persona.name_override import renamed
from ipse.persona.parsers import excerpt
from ipse.persona.rules import find_rules, hard_rule
from ipse.persona.sections import SectionDraft, cut
from ipse.persona.source import BACKGROUND, EXAMPLES, IDENTITY, PROCEDURE, VOICE, Prose, Source
from ipse.persona.state import Document, HardRule, Persona, Section
from ipse.persona.words import mentions


def assemble(source: Source) -> Document:
    check_size(source.file, "\n".join(prose.text for prose in source.prose))
    source = renamed(source)
    declared = source.declared
    name = declared.get("name") or _inferred_name(source)
    pieces: list[SectionDraft] = []
    blocks: list[Block] = []
    character: list[Block] = []
    instructing: list[SectionDraft] = []
    for prose in source.prose:
        prose = replace(prose, text=expand(prose.text, name))
        check_size(prose.file, prose.text)
        found = _blocks(prose)
        parts = list(cut(prose, found))
        pieces += parts
        if prose.priority != BACKGROUND:
            blocks += found
            instructing += parts
        if prose.priority > BACKGROUND and prose.heading not in ("system_prompt", "name"):
            character += found

    head = SectionDraft(source.file, "identity", "", IDENTITY)
    statement = _place_identity(source, name, character, head, pieces)
    rules, warnings = _place_rules(source, name, head, instructing)
    head.text = "\n".join(head.essentials)
    stated = {**declared, "name": name, "identity_statement": statement, "hard_rules": rules}
    persona = _merged(infer_manner(blocks, name), source.defaults, stated)

    sections = tuple(
        Section(piece.file, piece.heading, piece.text, "\n".join(piece.essentials), piece.priority)
        for piece in (head, *_declared_pieces(source, name), *pieces)
        if piece.text.strip()
    )
    if not sections and not source.warnings:
        raise PersonaError(f"{source.file} says nothing about the agent; write who it is in it.")
    warnings += contradictions(persona, [b for b in blocks if not b.is_example])
    return Document(
        persona,
        source.format,
        sections,
        tuple(source.lorebook),
        source.greeting,
        source.post_history,
        (*source.warnings, *warnings),
    )


def _blocks(prose: Prose) -> list[Block]:
    blocks = read_blocks(prose.text)
    return [replace(b, is_example=True) for b in blocks] if prose.priority == EXAMPLES else blocks


def _inferred_name(source: Source) -> str | None:
    own = (prose for prose in source.prose if prose.priority > PROCEDURE)
    names = (find_name(read_blocks(prose.text)) for prose in own)
    return next(filter(None, names), source.defaults.get("name") or None)


def _place_identity(
    source: Source,
    name: str | None,
    blocks: Sequence[Block],
    head: SectionDraft,
    pieces: Sequence[SectionDraft],
) -> str:
    """Settle the identity statement, and make it and the name essential to one piece."""
    holder = head
    statement = expand(source.declared.get("identity_statement", ""), name)
    if not statement and (found := find_statement(blocks, name)):
        block, statement = found
        holder = next(piece for piece in pieces if any(each is block for each in piece.blocks))
        holder.priority = IDENTITY
    statement = statement or source.defaults.get("identity_statement", "")
    # A card speaks of its character in the third person, so the model is told whom it plays.
    if name and (not mentions(statement, name) or source.format.startswith("card")):
        is_told = (
            holder is not head and "name" not in source.declared and mentions(holder.text, name)
        )
        (holder if is_told else head).essentials.append(f"You are {name}.")
    if statement:
        holder.essentials.append(statement)
    return statement


def _place_rules(
    source: Source, name: str | None, head: SectionDraft, pieces: Sequence[SectionDraft]
) -> tuple[tuple[HardRule, ...], list[str]]:
    """Settle the hard rules, and make each essential to the first piece that states it."""
    found = [(head, hard_rule(text)) for text in source.added_rules]
    found += [
        (piece, hard_rule(text))
        for piece in pieces
        for block in piece.blocks
        for text in find_rules(block)
    ]
    warnings = []
    if "hard_rules" in source.declared:
        stated = [replace(r, rule=expand(r.rule, name)) for r in source.declared["hard_rules"]]
        ids = {hard_rule(rule.rule).id for rule in stated}
        if unlisted := [rule.rule for _, rule in found if rule.id not in ids]:
            warnings.append(
                f"{source.file}: only the rules in the front matter are hard rules; "
                f"list {excerpt(unlisted[0])} ({len(unlisted)} in all) there if it is one."
            )
        found = [(head, rule) for rule in stated]
    rules: dict[str, HardRule] = {}
    for piece, rule in found:
        if rule.id not in rules:
            rules[rule.id] = rule
            if not (piece.essentials and rule.rule in piece.essentials[0]):
                piece.essentials.append(f"- {rule.rule}")
        elif rule.rule != rules[rule.id].rule and rule.id != hard_rule(rule.rule).id:
            raise PersonaError(f"In {source.file}, two rules have the id {rule.id}; change one.")
    return tuple(rules.values()), warnings


def _merged(inferred: dict[str, Any], defaults: dict[str, Any], stated: dict[str, Any]) -> Persona:
    fields = defaults | {field: value for field, value in inferred.items() if value}
    persona = Persona(**fields | {k: value for k, value in stated.items() if k not in GROUPS})
    groups = {k: replace(getattr(persona, k), **stated[k]) for k in GROUPS if k in stated}
    return replace(persona, **groups)


def _declared_pieces(source: Source, name: str | None) -> Iterator[SectionDraft]:
    yield SectionDraft(
        source.file, "manner", expand("\n".join(manner_guidance(source.declared)), name), VOICE
    )
    if samples := source.declared.get("reference_samples"):
        text = "\n".join(["You sound like this:", *(f'"{sample}"' for sample in samples)])
        yield SectionDraft(source.file, "samples", expand(text, name), EXAMPLES)
