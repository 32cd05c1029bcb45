"""Reads a policy file and decides on tool calls."""

# pathlib takes too long to import.
# ruff: noqa: PTH100, PTH110, PTH111, PTH113, PTH118, PTH120, PTH123

import io
import json
import os
import re
import tomllib
from fnmatch import fnmatchcase

from ipse.guard import call, paths
from ipse.guard.actions import Action
from ipse.guard.limits import Unreadable, WorkLimit
from ipse.guard.rules import CONDITIONS, Rule

_MAX_BYTES = 1_000_000
OWN_FILES = "The guard's policy and code may be read but not changed; ask their owner to do it"


class PolicyError(ValueError):
    """The policy file is missing or malformed."""


class Policy:
    def __init__(self, rules: list[Rule], own_files: list[str]) -> None:
        self._rules = rules
        self._own = {
            form for file in own_files for form in paths.forms(os.path.abspath(file), WorkLimit())
        }

    def denial(self, tool: str, arguments: object, cwd: str | None = None) -> str | None:
        """The reason to deny a call, or None. Never raises: what cannot be checked is denied."""
        try:
            actions = call.actions(tool, arguments, cwd)
            for rule in self._rules:
                if rule.matches(tool, actions):
                    return rule.reason
            return OWN_FILES if any(map(self._changes_guard, actions)) else None
        except Unreadable as error:
            return f"The guard cannot check this call, so it is denied: {error}"
        except Exception as error:  # noqa: BLE001 - the floor fails closed and says why
            return f"The guard failed on this call, so it is denied: {error!r}"

    def _changes_guard(self, action: Action) -> bool:
        return any(
            any(path[: len(own)] == own for path in action.changed)
            or any(_sweeps(folder, name, own) for folder, name in action.swept)
            for own in self._own
        )


def _sweeps(folder: paths.Path, name: str, own: paths.Path) -> bool:
    if folder[: len(own)] == own:
        return True
    below = own[len(folder) :]
    return own[: len(folder)] == folder and any(fnmatchcase(part, name) for part in below)


def load(path: str | None) -> Policy:
    """Read a policy file; None is the default that ships in this package."""
    package = os.path.dirname(__file__)
    file = os.path.join(package, "default.toml") if path is None else os.path.expanduser(path)
    # Python runs the parent package's __init__.py before any of the guard.
    own_files = [file, package, os.path.join(package, "..", "__init__.py")]
    try:
        return Policy(_rules(_parse(_read(file))), own_files)
    except OSError as error:
        raise PolicyError(f"Cannot read the policy {file!r}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise PolicyError(f"The policy {file!r} is not valid: {error}") from None


def _read(file: str) -> str:
    if os.path.exists(file) and not os.path.isfile(file):  # Opening a pipe could wait for ever.
        raise ValueError("it is not a regular file")
    with open(file, "rb") as stream:
        data = stream.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise ValueError(f"it is over {_MAX_BYTES:,} bytes")
    try:
        return paths.composed(io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read())
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8; save the file as UTF-8") from None


def _parse(text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if not (place := re.search(r"at line (\d+)", str(error))):
            raise
        # With escapes, so that a no-break space or a curly quote shows.
        line = text.split("\n")[int(place[1]) - 1]
        raise ValueError(f"{error}; correct the line {line!a:.120}") from None


def _rules(document: dict[str, object]) -> list[Rule]:
    for key in document:
        if key != "deny":
            raise ValueError(f"unknown key {key!r}; write each rule under [[deny]]")
    tables = document.get("deny")
    # An empty file is more often a failed write than a wish to allow everything.
    if not isinstance(tables, list):
        raise ValueError("write each rule under [[deny]], or `deny = []` to have none")
    rules = []
    for number, table in enumerate(tables, 1):
        try:
            rules.append(_rule(table))
        except ValueError as error:
            raise ValueError(f"in rule {number}, {error}") from None
    return rules


def _rule(table: object) -> Rule:
    if not isinstance(table, dict):
        raise ValueError("expected a [[deny]] table")
    for key, value in table.items():
        if key not in (*CONDITIONS, "reason"):
            raise ValueError(f"unknown key {key!r}; use {', '.join(CONDITIONS)} or reason")
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f"{key} must be a text that is not empty")
    if table.keys().isdisjoint(CONDITIONS):
        raise ValueError(f"nothing is denied; give at least one of {', '.join(CONDITIONS)}")
    return Rule(table)
