"""An answer's type as a JSON Schema, and the one reader of a model's JSON."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from ipse import inputs
from ipse.text.reasoning import without_reasoning
from ipse.wire.values import Json, each_text

T = TypeVar("T")

# The part of JSON Schema that OpenAI's strict mode, Anthropic and llama.cpp all enforce.
_ENFORCED = ("type", "properties", "items", "enum", "const", "anyOf", "$defs", "description")
_MAX_FALSE_STARTS = 100
_FAULTS_SHOWN = 5


class AnswerType(Generic[T]):
    """`shown` is the schema for the model to read, and `enforced` the one for its server."""

    def __init__(self, kind: type[T]) -> None:
        self._adapter = TypeAdapter(kind)
        schema = self._adapter.json_schema()
        if not schema.get("properties"):
            raise TypeError(f"{kind} has no fields; use a pydantic model or a dataclass.")
        self.shown = _shown(schema)
        self.enforced = _enforced(schema)

    def read(self, reply: str) -> T:
        """Raises ValueError, which says what the model should mend."""
        found = _last_object(reply)
        if not found.keys() & self.shown["properties"].keys():
            raise ValueError("It holds no JSON object with the fields of the schema.")
        try:
            return self._adapter.validate_json(json.dumps(each_text(found, inputs.storable)))
        except RecursionError:
            raise ValueError("It is nested too deeply.") from None
        except ValidationError as error:
            faults = error.errors()[:_FAULTS_SHOWN]
            said = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in faults)
            raise ValueError(" ".join(said)) from None


def of(kind: type[T]) -> AnswerType[T]:
    return _cached(kind)


_cached: Callable[[Any], AnswerType[Any]] = lru_cache(maxsize=64)(AnswerType)


def _last_object(reply: str) -> Json:
    """The last one, since a model may think aloud or quote before it answers."""
    decode = json.JSONDecoder(strict=False).raw_decode
    # Tags within an answer that is all JSON are quotations, not reasoning.
    text = reply if reply.lstrip()[:1] + reply.rstrip()[-1:] == "{}" else without_reasoning(reply)
    found: Json = {}
    place, false_starts = text.find("{"), 0
    while place >= 0:
        try:
            found, place = decode(text, place)
        except (ValueError, RecursionError):
            place, false_starts = place + 1, false_starts + 1
            if false_starts > _MAX_FALSE_STARTS:
                return {}
        place = text.find("{", place)
    return found


def _shown(schema: Json) -> Json:
    """Without the titles, which only repeat the names."""
    return _with_parts({key: value for key, value in schema.items() if key != "title"}, _shown)


def _enforced(schema: Json) -> Json:
    """Limits on numbers and lengths are left to `read`. Every field is required."""
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    named = {"anyOf" if key == "oneOf" else key: value for key, value in schema.items()}
    kept = _with_parts({key: named[key] for key in _ENFORCED if key in named}, _enforced)
    if kept.get("type") != "object":
        return kept
    if "properties" not in kept:
        raise TypeError("Servers cannot enforce a mapping in an answer; use a list of objects.")
    return kept | {"required": list(kept["properties"]), "additionalProperties": False}


def _with_parts(schema: Json, change: Callable[[Json], Json]) -> Json:
    """`schema` with `change` applied to each schema directly within it."""
    changed = dict(schema)
    for key, part in schema.items():
        if key in ("properties", "$defs"):
            changed[key] = {name: change(each) for name, each in part.items()}
        elif key in ("anyOf", "oneOf"):
            changed[key] = list(map(change, part))
        elif key == "items":
            changed[key] = change(part)
    return changed
