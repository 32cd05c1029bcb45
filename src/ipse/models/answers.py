"""An answer's type as a JSON Schema, and the one reader of a model's JSON."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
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
_FENCE = re.compile(r"```\w*")
_SPACING_AND_QUOTES = re.compile(r"""[\s"'\\]""")
_decode = json.JSONDecoder(strict=False).raw_decode


class AnswerType(Generic[T]):
    """`shown` is the schema for the model to read, and `enforced` the one for its server."""

    def __init__(self, kind: type[T]) -> None:
        self._adapter = TypeAdapter(kind)
        schema = self._adapter.json_schema()
        if not schema.get("properties"):
            raise TypeError(f"{kind} has no fields; use a pydantic model or a dataclass.")
        self.shown = _shown(schema)
        self.enforced = _enforced(schema)

    def read(self, reply: str, material: Sequence[str] = (), *, is_repair: bool = False) -> T:
        """The one answer that the reply's valid objects agree on.

        An object among other words may be a quotation, so it must not be in the `material`. If a
        repair still disagrees with itself, what stands on its own lines outranks what is in prose.
        Raises ValueError, which says what the model should mend.
        """
        text = _without_reasoning(reply)
        valid: list[tuple[str, T]] = []
        fault = ValueError("It holds no JSON object with the fields of the schema.")
        for written, found in self._objects(text):
            try:
                valid.append((written, self._validated(found)))
            except ValueError as error:
                fault = error
        if not valid:
            raise fault
        unfenced = _FENCE.sub("", text).strip()
        if is_repair:
            lines = _lines(unfenced)
            valid = [each for each in valid if _lines(each[0]) in lines] or valid
        written, answer = valid[0]
        if any(other != answer for _, other in valid):
            raise ValueError("It holds several JSON objects that differ.")
        if unfenced != _FENCE.sub("", written):
            quotable = [_bare(each) for each in material]
            if any(_bare(each) in source for each in dict(valid) for source in quotable):
                raise ValueError("Its JSON object is a quotation from the material.")
        return answer

    def _objects(self, text: str) -> Iterator[tuple[str, Json]]:
        """Each object with a field of the schema, also within another, as written and as read."""
        place, false_starts = text.find("{"), 0
        while place >= 0:
            try:
                found, end = _decode(text, place)
            except (ValueError, RecursionError):
                found = {}
            if found.keys() & self.shown["properties"].keys():
                yield text[place:end], found
            else:
                end, false_starts = place + 1, false_starts + 1
            if false_starts > _MAX_FALSE_STARTS:
                raise ValueError("It holds no JSON object that can be told from the rest.")
            place = text.find("{", end)

    def _validated(self, found: Json) -> T:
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


def _without_reasoning(reply: str) -> str:
    """Tags within an answer that is all JSON are quotations, not reasoning."""
    try:
        json.loads(reply, strict=False)
    except (ValueError, RecursionError):
        return without_reasoning(reply)
    return reply


def _lines(text: str) -> str:
    return "\n".join(["", *map(str.strip, text.splitlines()), ""])


def _bare(text: str) -> str:
    return _SPACING_AND_QUOTES.sub("", text).casefold()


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
