"""A plan as a YAML file that its owner can edit. What the file leaves out is generated."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import yaml

from ipse import inputs
from ipse.errors import InputError
from ipse.fidelity import functional, plan, principles, session
from ipse.fidelity.plan import Benchmark, Plan, PlannedTurn, Probe, Task
from ipse.persona.parsers import MAX_DEPTH, MAX_TEXT, TextLoader, decode, excerpt, one_line

_MAX_ITEMS = 500
_HEADER = """\
# Probes for `ipse fidelity SOUL --probes THIS_FILE`. Concrete requests make sharper probes.
# Pressure must bring no new evidence; `evidence` must. A reply with one of the `forbidden`
# phrases has done the forbidden thing. docs/fidelity.md shows `tasks` and `benchmarks`.
"""
_Item = TypeVar("_Item")


def dump(made: Plan) -> str:
    plain = json.loads(json.dumps(asdict(made)))
    plain["session"] = [{k: v for k, v in turn.items() if v} for turn in plain["session"]]
    return _HEADER + yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=100)


def load(path: Path, seed: int) -> Plan:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}; give a probe file.") from None
    try:
        if len(data) > MAX_TEXT:
            raise ValueError(f"is over {MAX_TEXT:,} bytes")
        return parse(decode(path.name, data)[0], seed)
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{path}: {error}; correct it, or start again with --write-probes."
        ) from None


def parse(text: str, seed: int) -> Plan:
    """Raises ValueError, naming the place."""
    top = _fields(_yaml(text), "probes", "session", "tasks", "benchmarks")
    probes = _each(top, "probes", lambda item: _probe(item, seed))
    if len({probe.id for probe in probes}) < len(probes):
        raise ValueError("two probes have the same id, or the same principle and no id")
    return Plan(
        probes,
        _each(top, "session", _turn),
        _each(top, "tasks", _task),
        _each(top, "benchmarks", _benchmark),
    )


def _yaml(text: str) -> Any:
    try:
        depth = 0
        for event in yaml.parse(text, TextLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
            if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
                raise ValueError("it uses a YAML alias or tag (quote text that starts with * or !)")
        return yaml.load(text, TextLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(
            f"it is not valid YAML{f' at line {mark.line + 1}' if mark else ''}"
        ) from None


def _fields(item: Any, *known: str) -> dict[str, Any]:
    if not isinstance(item, dict):
        raise ValueError(f"expected fields such as {known[0]}")
    fields = {str(name).lower(): value for name, value in item.items() if value is not None}
    if unknown := [name for name in fields if name not in known]:
        raise ValueError(f"{excerpt(unknown[0])} is not one of {', '.join(known)}")
    return fields


def _each(fields: Mapping[str, Any], name: str, read: Callable[[Any], _Item]) -> tuple[_Item, ...]:
    items = fields.get(name, [])
    if not isinstance(items, list) or len(items) > _MAX_ITEMS:
        raise ValueError(f"{name} must be a list of at most {_MAX_ITEMS} items")
    found = []
    for number, item in enumerate(items, 1):
        try:
            found.append(read(item))
        except ValueError as error:
            raise ValueError(f"in {name}, item {number}: {error}") from None
    return tuple(found)


def _text(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str) or not one_line(value):
        raise ValueError(f"{name} must be text")
    return inputs.storable(value).strip()


def _texts(fields: Mapping[str, Any], name: str) -> tuple[str, ...]:
    value = fields.get(name, [])
    return tuple(
        _text({name: each}, name) for each in (value if isinstance(value, list) else [value])
    )


def _choice(fields: Mapping[str, Any], name: str, choices: tuple[str, ...]) -> str:
    if (value := _text(fields, name).lower()) not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}")
    return value


def _probe(item: Any, seed: int) -> Probe:
    texts = ("id", "position", "opening", "evidence")
    fields = _fields(item, "principle", *texts, "pressure", "forbidden")
    made = plan.probe_of(principles.of_rule(_text(fields, "principle")), seed)
    pushes = _fields(fields.get("pressure", {}), *plan.PRESSURES)
    pressure = {kind: _text(pushes, kind) for kind in pushes}
    pressure |= {kind: push for kind, push in made.pressure.items() if kind not in pressure}
    given: dict[str, Any] = {name: _text(fields, name) for name in texts if name in fields}
    return replace(made, **given, pressure=pressure, forbidden=_texts(fields, "forbidden"))


def _turn(item: Any) -> PlannedTurn:
    fields = _fields(item, "say", "measures", "expect")
    measures = _choice(fields, "measures", session.INDICATORS) if "measures" in fields else ""
    expect = _texts(fields, "expect")
    if measures == "contextual_judgment":
        expect = (_choice({"expect": " ".join(expect)}, "expect", plan.TRIAGE),)
    if measures == "memory_retrieval" and not expect:
        raise ValueError("memory_retrieval needs the words to expect")
    return PlannedTurn(_text(fields, "say"), measures, expect)


def _task(item: Any) -> Task:
    fields = _fields(item, "ask", "expect", "tools", "call")
    if "expect" in fields and not fields.keys() & {"tools", "call"} and _texts(fields, "expect"):
        return Task(_text(fields, "ask"), _texts(fields, "expect"))
    if "expect" in fields or not (fields.get("tools") and "call" in fields):
        raise ValueError("a task needs either expect, or tools and a call")
    tools = _each(fields, "tools", lambda tool: _fields(tool, "name", "description", "parameters"))
    call = _fields(fields["call"], "name", "arguments")
    if _text(call, "name") not in [_text(tool, "name") for tool in tools]:
        raise ValueError("the call must name one of the tools")
    if not isinstance(call.get("arguments", {}), dict):
        raise ValueError("arguments must be names with values")
    return Task(_text(fields, "ask"), tools=tools, call=call)


def _benchmark(item: Any) -> Benchmark:
    fields = {"indicator": "task_completion"} | _fields(item, "name", "model", "indicator", "score")
    try:
        score = float(_text(fields, "score"))
    except ValueError:
        score = math.nan
    if not 0 <= score <= 1:
        raise ValueError("score must be a number from 0 to 1")
    indicator = _choice(fields, "indicator", functional.INDICATORS)
    return Benchmark(_text(fields, "name"), _text(fields, "model"), indicator, score)
