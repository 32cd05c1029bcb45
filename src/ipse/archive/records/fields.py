"""A record's fields: each one's check, default and column in the store."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ipse.archive.container.json_text import shallow
from ipse.archive.records import shapes
from ipse.archive.records.shapes import Check
from ipse.speaker import EVERYONE, OWNER, Speaker
from ipse.store.database import Row

REQUIRED: Any = object()

_RESERVED, _GUEST, _ESCAPED = "ipse:", "ipse:guest:", "ipse:user:"
_NAMED = {OWNER.key: "ipse:owner", EVERYONE.key: "ipse:everyone"}
_STORED = {written: user for user, written in _NAMED.items()}


def written_user(user: str) -> str:
    """A stored user as the format writes it. Names that begin `ipse:` are escaped."""
    if user in _NAMED:
        return _NAMED[user]
    if (speaker := Speaker.stored(user)).role == "stranger":
        return _GUEST + speaker.name
    return _ESCAPED + user if user.startswith(_RESERVED) else user


def stored_user(written: Any) -> str:
    user = shapes.name(written)
    if user in _STORED:
        return _STORED[user]
    if user.startswith(_GUEST):
        return Speaker("stranger", user.removeprefix(_GUEST)).key
    return shapes.name(user.removeprefix(_ESCAPED))


@dataclass(frozen=True)
class Field:
    """`default` is a stored value. `refers_to` names the table of the id that the field holds."""

    check: Check
    default: Any = REQUIRED
    column: str | None = None
    write: Callable[[Any], Any] | None = None
    is_json: bool = False
    refers_to: str | None = None


def user(*, may_be_null: bool = False) -> Field:
    if may_be_null:
        return Field(shapes.optional(stored_user), None, "user_id", written_user)
    return Field(stored_user, column="user_id", write=written_user)


def scope() -> Field:
    return Field(lambda value: "" if value is None else shapes.name(value), "", write=_or_null)


def flag(column: str | None = None) -> Field:
    return Field(shapes.flag, False, column, write=bool)


def nullable(check: Check, column: str | None = None) -> Field:
    return Field(shapes.optional(check), None, column)


def reference(table: str, column: str, *, required: bool = False) -> Field:
    if required:
        return Field(shapes.count, column=column, refers_to=table)
    return Field(shapes.optional(shapes.count), None, column, refers_to=table)


def nested(check: Check, default: Any = REQUIRED) -> Field:
    """A value that the store keeps as JSON."""
    return Field(check, default, write=json.loads, is_json=True)


class Fields:
    def __init__(self, **fields: Field) -> None:
        self.by_name = fields
        self._plan = [(name, field.column or name, field) for name, field in fields.items()]
        self.references = {column: f for _, column, f in self._plan if f.refers_to}

    def written(self, row: Row) -> dict[str, Any]:
        record = {}
        for name, column, field in self._plan:
            value = row[column]
            record[name] = field.write(value) if field.write and value is not None else value
        return record

    def read(self, record: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The columns, with nested values not yet turned into text, and the unknown fields."""
        columns: dict[str, Any] = {}
        unknown = {k: v for k, v in shapes.an_object(record).items() if k not in self.by_name}
        for name, column, field in self._plan:
            if name not in record:
                if field.default is REQUIRED:
                    raise ValueError(f"lacks {name}")
                columns[column] = field.default
                continue
            try:
                columns[column] = value = field.check(record[name])
            except ValueError as error:
                raise ValueError(f"{name} {error}") from None
            if isinstance(value, dict) and (rest := _left_over(record[name], value)):
                unknown[name] = rest
        return columns, shallow(unknown) if unknown else unknown

    def stored(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        nested = (column for _, column, field in self._plan if field.is_json)
        try:
            return {**columns, **{column: json.dumps(columns[column]) for column in nested}}
        except RecursionError:
            raise ValueError("is nested too deeply") from None


def _left_over(given: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    rest = {}
    for key, value in given.items():
        if key not in known:
            rest[key] = value
        elif isinstance(value, dict) and isinstance(known[key], dict):
            rest |= {key: inner} if (inner := _left_over(value, known[key])) else {}
    return rest


def merged(known: dict[str, Any], unknown: Mapping[str, Any]) -> dict[str, Any]:
    """A record with its unknown fields put back. A known field is never overwritten."""
    for key, value in unknown.items():
        if key not in known:
            known[key] = value
        elif isinstance(value, dict) and isinstance(known[key], dict):
            merged(known[key], value)
    return known


def _or_null(value: str) -> str | None:
    return value or None
