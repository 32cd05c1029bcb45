"""Front matter: Persona fields stated exactly. Read here, and written for a new persona."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, fields, replace
from typing import Any

import yaml

from ipse.errors import PersonaError
from ipse.persona.parsers import MAX_FRONT_MATTER, excerpt, load_yaml, one_line
from ipse.persona.rules import hard_rule
from ipse.persona.state import HardRule, Ocean, Trait

_Reader = Callable[[str, Any], Any]

_OPENING = re.compile(r"--- *+\n(?=(?: *+(?:#.*+)?\n)*+ *+(?:[\w\"'][\w \"'.-]{0,60}:|\{))")
_CLOSING = re.compile(r"^(?:---|\.\.\.) *+$", re.MULTILINE)
_HINT = """<!-- Below this line, write in your own words who the agent is, how it talks
     and what it never does. Comments like this one are not sent to the model. -->
"""


def split_front_matter(file: str, text: str) -> tuple[dict[str, Any], str]:
    text = text.lstrip()
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise PersonaError(f"The front matter of {file} never ends; close it with a line of ---.")
    fields = load_yaml(file, text[opening.end() : closing.start()])
    return (fields, text[closing.end() :]) if isinstance(fields, dict) else ({}, text)


def fenced(stated: Mapping[str, Any]) -> str:
    """Fields as the front matter of a file, each piece of text on one line."""
    text = yaml.safe_dump(stated, allow_unicode=True, sort_keys=False, width=MAX_FRONT_MATTER)
    if len(text) > MAX_FRONT_MATTER:
        raise PersonaError(f"The persona is over {MAX_FRONT_MATTER:,} characters; shorten it.")
    return f"---\n{text}---\n\n"


def _wrong(key: str, wanted: str, value: object) -> PersonaError:
    return PersonaError(f"{key} is {excerpt(value)}; give {wanted}.")


def _text(key: str, value: object) -> str:
    if not isinstance(value, str) or not one_line(value):
        raise _wrong(key, "some text", value)
    return one_line(value)


def _name(key: str, value: object) -> str:
    if len(name := _text(key, value)) > 200:
        raise _wrong(key, "at most 200 characters", value)
    return name


def _number(low: float, high: float) -> _Reader:
    def read(key: str, value: Any) -> float:
        problem = _wrong(key, f"a number from {low} to {high}", value)
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            raise problem from None
        if isinstance(value, bool) or not low <= number <= high:
            raise problem
        return number

    return read


def _flag(key: str, value: object) -> bool:
    if str(value).lower() not in ("true", "yes", "false", "no"):
        raise _wrong(key, "true or false", value)
    return str(value).lower() in ("true", "yes")


def _many(read: _Reader) -> _Reader:
    def read_all(key: str, value: object) -> tuple[Any, ...]:
        if isinstance(value, Mapping):
            value = [{label: each} for label, each in value.items()]
        listed = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return tuple(read(key, each) for each in listed)

    return read_all


def _sentence(key: str, value: object) -> str:
    """A value as text, even where YAML took "Prices: never quote them" for a mapping."""
    if isinstance(value, dict) and len(value) == 1:
        [(label, rest)] = value.items()
        return f"{_text(key, label)}: {_text(key, rest)}"
    return _text(key, value)


def _record(key: str, value: object, readers: Mapping[str, _Reader]) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise _wrong(key, f"a mapping of {', '.join(readers)}", value)
    record = {}
    for label, each in value.items():
        field = _spelled(label)
        if field not in readers:
            near = difflib.get_close_matches(field, readers, 1)
            way_out = f"did you mean {near[0]}?" if near else f"use {', '.join(readers)}."
            raise PersonaError(f"{key} has no {excerpt(label)}; {way_out}")
        if each is not None:
            record[field] = readers[field](f"{key}.{field}", each)
    return record


_share = _number(0, 1)
_texts = _many(_sentence)


def _rule(key: str, value: object) -> HardRule:
    if not (isinstance(value, dict) and "rule" in value):
        return hard_rule(_sentence(key, value))
    stated = _record(
        key, value, {"id": _text, "rule": _text, "category": _text, "examples": _texts}
    )
    return replace(hard_rule(_text(key, value["rule"])), **stated)


def _trait(key: str, value: object) -> Trait:
    if isinstance(value, dict) and value.get("dimension"):
        readers = {"dimension": _text, "target": _share, "description": _text, "examples": _texts}
        return Trait(**_record(key, value, readers))
    if isinstance(value, dict) and len(value) == 1:
        [(label, rest)] = value.items()
        if isinstance(rest, str) and re.match(r"[^\W\d]", rest):
            return Trait(_text(key, label), description=_text(key, rest))
        return Trait(_text(key, label), _share(f"{key}.{_text(key, label)}", rest))
    return Trait(_text(key, value))


def _ocean(key: str, value: object) -> Ocean:
    if isinstance(value, Ocean):
        value = asdict(value)
    return Ocean(**_record(key, value, {trait.name: _share for trait in fields(Ocean)}))


_FIELDS: dict[str, _Reader] = {
    "name": _name,
    "identity_statement": _text,
    "hard_rules": _many(_rule),
    "traits": _many(_trait),
    "reference_samples": _texts,
    "ocean": _ocean,
    "values": _texts,
    "archetype": _text,
    "shows_tiredness": _flag,
}
# A group states only the parts that it names; the rest of it is still inferred.
GROUPS: dict[str, dict[str, _Reader]] = {
    "voice_markers": {
        "avg_sentence_length": _number(1, 200),
        "vocabulary_tier": _text,
        "hedging_level": _text,
        "signature_phrases": _texts,
        "forbidden_phrases": _texts,
        "mannerisms": _texts,
    },
    "humor": {"frequency": _share, "patterns": _texts, "sensitivity": _share, "audience": _text},
    "relational": {"preferences": _texts, "history": _texts, "rapport": _share},
}
_ALIASES = {
    "identity": "identity_statement",
    "rules": "hard_rules",
    "samples": "reference_samples",
    "voice": "voice_markers",
    "humour": "humor",
}


def _spelled(key: object) -> str:
    return re.sub(r"[- ]|(?<=[a-z])(?=[A-Z])", "_", str(key)[:100]).lower()


def field_of(key: object) -> str:
    """The field that a key stands for, however it is spelled."""
    return _ALIASES.get(_spelled(key), _spelled(key))


def read_fields(file: str, stated: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The Persona fields that front matter states, and warnings about keys that nearly did."""
    declared: dict[str, Any] = {}
    warnings = []
    for key, value in stated.items():
        field = field_of(key)
        if value is None:
            continue
        if field in GROUPS["voice_markers"]:
            field, value = "voice_markers", {field: value}
        try:
            if field in _FIELDS:
                declared[field] = _FIELDS[field](key, value)
            elif field in GROUPS and isinstance(value, dict):
                declared[field] = declared.get(field, {}) | _record(key, value, GROUPS[field])
            elif advice := _advice(field):
                warnings.append(f"{file}: {excerpt(key)} in the front matter is ignored; {advice}")
        except PersonaError as error:
            raise PersonaError(f"In {file}, {error}") from None
    return declared, warnings


def _advice(field: str) -> str | None:
    if field in GROUPS:
        return f"it takes {', '.join(GROUPS[field])}."
    if field in asdict(Ocean()):
        return "put it under ocean."
    known = [*_FIELDS, *GROUPS, *_ALIASES, *GROUPS["voice_markers"]]
    near = [] if field in ("role", "roles") else difflib.get_close_matches(field, known, 1, 0.75)
    return f"did you mean {near[0]}?" if near else None


def compose(
    name: str,
    *,
    ocean: Mapping[str, float] | Ocean | None = None,
    values: Iterable[str] = (),
    archetype: str | None = None,
    identity: str | None = None,
    rules: Iterable[str] = (),
) -> str:
    """The text of a new SOUL.md."""
    stated = {
        "name": _name("name", name),
        "identity": identity and _text("identity", identity),
        "archetype": archetype and _text("archetype", archetype),
        "values": list(_texts("values", values)),
        "rules": list(_texts("rules", rules)),
        "ocean": asdict(_ocean("ocean", {} if ocean is None else ocean)),
    }
    return fenced({key: value for key, value in stated.items() if value}) + _HINT
