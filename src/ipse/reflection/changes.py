"""What a proposal does to a persona's files, and the check that it does nothing else."""

import difflib
from collections.abc import Mapping
from dataclasses import replace

from ipse import persona
from ipse.errors import PersonaError
from ipse.persona import LESSONS, Persona, edits, lessons
from ipse.persona.parsers import decode
from ipse.store.reflection import Proposal

Files = Mapping[str, bytes]

# Between "joke rarely" and "joke now and then", so that a step either way says something.
_UNSTATED_HUMOUR = 0.35


def value_of(state: Persona, trait: str) -> float | None:
    """A trait by its path, such as ocean.openness. None if the persona has no such trait."""
    group, _, key = trait.partition(".")
    if group == "ocean":
        return vars(state.ocean).get(key)
    if group == "humor":
        return _UNSTATED_HUMOUR if state.humor.frequency is None else state.humor.frequency
    return next((each.target for each in state.traits if each.dimension == key), None)


def applied(files: Files, proposal: Proposal) -> dict[str, bytes]:
    if proposal.kind == "trait":
        return with_trait(files, proposal.text, proposal.old_value, proposal.new_value)
    before = files.get(LESSONS, b"")
    if not decode(LESSONS, before)[0].strip():
        for line in lessons.OPENING.splitlines():
            before = edits.add_line(LESSONS, before, line)
    changed = {**files, LESSONS: edits.add_line(LESSONS, before, f"- {proposal.text}")}
    document = persona.parse(changed)
    if document.persona != persona.parse(files).persona:
        raise PersonaError("That lesson would change the persona's rules or values; reword it.")
    if not any(s.file == LESSONS and proposal.text in s.text for s in document.sections):
        raise PersonaError("That lesson would not reach the model as it is; use plain words.")
    return changed


def reverted(files: Files, proposal: Proposal) -> dict[str, bytes]:
    """Without the change, but with whatever else was edited since."""
    if proposal.kind == "trait":
        return with_trait(files, proposal.text, proposal.new_value, proposal.old_value)
    line = f"- {proposal.text}"
    return {**files, LESSONS: edits.remove_line(LESSONS, files.get(LESSONS, b""), line)}


def with_trait(files: Files, trait: str, old: float | None, new: float | None) -> dict[str, bytes]:
    """Edit whichever Markdown file it takes for that one trait to change, and nothing else."""
    document = persona.parse(files)
    if new is None or value_of(document.persona, trait) != old:
        raise PersonaError(f"{trait} is no longer {old:g}, so it is left as its owner set it.")
    group, _, key = trait.partition(".")
    wanted, cause = _with_value(document.persona, group, key, new), "no front matter can state it"
    if not document.format.startswith(("card", "letta")):
        own = (name for name in files if name != LESSONS and not name.lower().endswith(".json"))
        for name in sorted(own, key=lambda name: name.lower() != "soul.md"):
            try:
                changed = {**files, name: edits.set_number(name, files[name], group, key, new)}
                if persona.parse(changed).persona == wanted:
                    return changed
            except PersonaError as error:
                cause = str(error).rstrip(".")
    raise PersonaError(f"Cannot change {trait} alone: {cause}.")


def difference(before: Files, after: Files, labels: Mapping[str, str]) -> str:
    """A unified diff. `labels` has the names that differ on disk."""
    lines: list[str] = []
    for name in sorted({*before, *after}):
        if before.get(name) != after.get(name):
            old, new = (decode(name, f.get(name, b""))[0].splitlines() for f in (before, after))
            label = labels.get(name, name)
            lines += difflib.unified_diff(old, new, label, label, n=2, lineterm="")
    return "\n".join(lines)


def _with_value(state: Persona, group: str, key: str, value: float) -> Persona:
    if group == "traits":
        traits = (replace(t, target=value) if t.dimension == key else t for t in state.traits)
        return replace(state, traits=tuple(traits))
    return replace(state, **{group: replace(getattr(state, group), **{key: value})})
