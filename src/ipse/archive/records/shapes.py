"""Checks on the values in a record. Each ValueError completes "The field ...", quoting nothing."""

import dataclasses
import math
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any, Literal

from ipse import inputs
from ipse.archive.container.json_text import shallow

Check = Callable[[Any], Any]

_LONGEST_NAME = 1000


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a string")
    return inputs.storable(value)


def words(value: Any) -> str:
    if not (checked := text(value)).strip():
        raise ValueError("must not be empty")
    return checked


def name(value: Any) -> str:
    if len(words(value)) > _LONGEST_NAME or inputs.NOT_IN_IDS.search(value):
        raise ValueError(f"must be at most {_LONGEST_NAME:,} printable characters")
    return str(value)


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false")
    return value


def number(low: float, high: float, *, whole: bool = False) -> Check:
    kinds = (int,) if whole else (int, float)

    def check(value: Any) -> Any:
        if type(value) not in kinds or not low <= value <= high:
            raise ValueError(f"must be a {'whole ' * whole}number from {low:g} to {high:g}")
        return value

    return check


count = number(0, 2**53, whole=True)
integer = number(-(2**53), 2**53, whole=True)
share = number(0, 1)
real = number(-math.ldexp(1, 53), math.ldexp(1, 53))
# The years 1900 to 9000, in which a turn may be dated, with room for any zone.
time = number(-2.21e9, 2.3e11)


def one_of(*choices: str) -> Check:
    def check(value: Any) -> Any:
        if value not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}")
        return value

    return check


def optional(check: Check) -> Check:
    return lambda value: None if value is None else check(value)


def list_of(check: Check) -> Check:
    def check_all(value: Any) -> list[Any]:
        if not isinstance(value, list):
            raise ValueError("must be an array")
        return [check(each) for each in value]

    return check_all


def an_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("must be an object")
    return value


def map_of(check: Check) -> Check:
    return lambda value: {key: check(each) for key, each in an_object(value).items()}


def record(checks: Mapping[str, Check], defaults: Mapping[str, Any] | None = None) -> Check:
    """An object with these fields, less any others. One that has no default is required."""
    fallbacks = defaults or {}

    def check_all(value: Any) -> dict[str, Any]:
        given, checked = an_object(value), {}
        for key, check in checks.items():
            try:
                checked[key] = check(given[key]) if key in given else fallbacks[key]
            except KeyError:
                raise ValueError(f"lacks {key}") from None
            except ValueError as error:
                raise ValueError(f"{key} {error}") from None
        return checked

    return check_all


def like(cls: Any, *, without: tuple[str, ...] = (), **stricter: Check) -> Check:
    """An object from which this dataclass can be made."""
    hints = typing.get_type_hints(cls)
    fields = [field for field in dataclasses.fields(cls) if field.name not in without]
    defaults = {f.name: f.default for f in fields if f.default is not dataclasses.MISSING}
    defaults |= {
        f.name: f.default_factory() for f in fields if f.default_factory is not dataclasses.MISSING
    }
    return record(
        {f.name: stricter.get(f.name) or of_type(hints[f.name]) for f in fields}, defaults
    )


def of_type(hint: Any) -> Check:
    """Accepts every value of the type, since ipse may have stored any of them."""
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin is Literal:
        return one_of(*inner)
    if origin in (typing.Union, types.UnionType):
        return optional(of_type(inner[0]))
    if origin in (list, tuple):
        return list_of(of_type(inner[0]))
    if origin is dict:
        return map_of(of_type(inner[1]))
    if dataclasses.is_dataclass(hint):
        return like(hint)
    if hasattr(hint, "_fields"):
        return _row([of_type(each) for each in typing.get_type_hints(hint).values()])
    simple: dict[Any, Check] = {str: text, bool: flag, int: integer, float: real, Any: shallow}
    return simple[hint]


def _row(checks: list[Check]) -> Check:
    def check_all(value: Any) -> list[Any]:
        if not isinstance(value, list) or len(value) != len(checks):
            raise ValueError(f"must hold arrays of {len(checks)} values")
        return [check(each) for check, each in zip(checks, value, strict=True)]

    return check_all
