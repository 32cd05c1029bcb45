"""An agent's settings: the defaults, then what the owner stored, then the caller's arguments."""

import difflib
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypedDict

from ipse.drift.reading import Reading
from ipse.errors import InputError
from ipse.memory.cognition import CognitiveEngine

OnDrift = Callable[[Reading, str | None, str], object]


def _number(kind: type, low: float, high: float) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        expected = f"a {'whole ' * (kind is int)}number from {low:,} to {high:,}"
        try:
            number = kind(str(value))
        except ValueError:
            raise ValueError(expected) from None
        if not low <= number <= high:
            raise ValueError(expected)
        return number

    return read


def _words(value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not str(value).strip():
        raise ValueError("a string that is not empty")
    return str(value)


def _engine(value: Any) -> Any:
    if callable(getattr(value, "think", None)):
        return value
    if not isinstance(value, str) or not value.strip():
        raise ValueError('"local", a model, or an object with `async think(prompt)`')
    return value


def _switch(value: Any) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise ValueError("true or false")
    return str(value).lower() == "true"


def _retries(value: Any) -> int:
    return int(_number(int, 0, 5)({"true": 2, "false": 0}.get(str(value).lower(), value)))


def _names(value: Any) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list | tuple):
        raise ValueError("a list of names")
    return tuple(_words(name).strip() for name in names)


def _one_of(*choices: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"{', '.join(choices[:-1])} or {choices[-1]}")
        return str(value).lower()

    return read


def _callback(value: Any) -> Any:
    if not callable(value) or inspect.iscoroutinefunction(value):
        raise ValueError("a plain function of (reading, user, conversation)")
    return value


def _setting(default: Any, read: Callable[[Any], Any]) -> Any:
    return field(default=default, metadata={"read": read})


@dataclass(frozen=True)
class Settings:
    upstream: str | None = _setting(None, _words)
    model: str | None = _setting(None, _words)
    context_window: int | None = _setting(None, _number(int, 128, 100_000_000))
    persona_share: float = _setting(0.05, _number(float, 0.01, 0.8))
    embedding_model: str | None = _setting(None, _words)
    engine: str | CognitiveEngine = field(default="local", metadata={"read": _engine})
    keep_transcripts_days: float | None = _setting(None, _number(float, 0, 100_000))
    judge: str | None = _setting(None, _words)
    summarizer: str | None = _setting(None, _words)
    users: tuple[str, ...] = _setting((), _names)
    judge_tokens_per_day: int = _setting(500_000, _number(int, 0, 10**12))
    alpha: float = _setting(0.3, _number(float, 0.01, 1))
    observe_only: bool = _setting(False, _switch)
    strict: int = _setting(0, _retries)
    fallback_models: tuple[str, ...] = _setting((), _names)
    evolution: str = _setting("supervised", _one_of("off", "supervised", "autonomous"))
    on_drift: OnDrift | None = field(default=None, metadata={"read": _callback})


class Options(TypedDict, total=False):
    """The settings as keyword arguments. None leaves one as it is."""

    upstream: str | None
    model: str | os.PathLike[str] | None
    context_window: int | None
    persona_share: float | None
    embedding_model: str | os.PathLike[str] | None
    engine: str | CognitiveEngine | None
    keep_transcripts_days: float | None
    judge: str | os.PathLike[str] | None
    summarizer: str | os.PathLike[str] | None
    users: Sequence[str] | None
    judge_tokens_per_day: int | None
    alpha: float | None
    observe_only: bool | None
    strict: bool | int | None
    fallback_models: Sequence[str] | None
    evolution: str | None
    on_drift: OnDrift | None


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that were given, each read from its own type or from text."""
    readers = {setting.name: setting.metadata["read"] for setting in fields(Settings)}
    values = {}
    for name, value in given.items():
        if name not in readers:
            near = difflib.get_close_matches(name, readers, n=1)
            way_out = f"did you mean {near[0]}?" if near else f"choose from {', '.join(readers)}."
            raise InputError(f"There is no setting {name!r}; {way_out}")
        try:
            if value is not None:
                values[name] = readers[name](value)
        except ValueError as expected:
            raise InputError(f"{name} must be {expected}, not {value!r:.40}.") from None
    return values
