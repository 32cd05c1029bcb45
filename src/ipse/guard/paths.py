"""Paths as the guard compares them: absolute, with forward slashes, in one case and NFC."""

# pathlib takes too long to import.
# ruff: noqa: PTH111, PTH117, PTH208

import os
import posixpath
import unicodedata
from fnmatch import fnmatchcase

from ipse.guard.limits import WorkLimit, deeper

Path = tuple[str, ...]

_LONGEST = 4096  # No system opens a longer path.
_HOMES = ("$home", "${home}", "%userprofile%", "$env:userprofile")


def absolute(text: str, directory: str) -> str:
    """The absolute path. It keeps `..`, whose meaning depends on the links before it."""
    text = text.replace("\\", "/").partition("\0")[0]
    if text[:7].lower() == "file://":
        from urllib.parse import unquote

        text = unquote(text[7:].removeprefix("localhost")).partition("\0")[0]
    first, slash, rest = text.partition("/")
    if first.lower() in _HOMES:
        first = "~"
    if first.startswith("~") and first.isprintable():
        text = os.path.expanduser(first).replace("\\", "/") + slash + rest
    has_drive = text[1:3] in (":", ":/") and text[0].isalpha()
    return text if has_drive or text.startswith("/") else f"{directory}/{text}"


def composed(text: str) -> str:
    """The NFC form. macOS opens the same file whether "é" is one character or two."""
    return unicodedata.normalize("NFC", text)


def split(path: str) -> Path:
    plain = composed(posixpath.normpath(path.replace("\\", "/")).casefold())
    return tuple(part for part in plain.split("/") if part)


def forms(path: str, budget: WorkLimit) -> set[Path]:
    """An absolute path as written, and with the links that exist followed."""
    budget.spend(characters=len(path) // 8)
    plain = posixpath.normpath(path)
    if len(plain) > _LONGEST:
        return set()
    spellings = {plain, path} if len(path) <= _LONGEST else {plain}
    budget.spend(max(spelling.count("/") for spelling in spellings))
    found = {split(path)}
    if os.path.isabs(path):
        # Tools resolve `..` either before the links or after them.
        for spelling in spellings:
            found.add(split(os.path.realpath(_on_disk(spelling)).decode(errors="replace")))
    return found


def is_wild(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def matching_cost(pattern: str) -> int:
    """The steps that matching takes: `fnmatch` rescans the pattern for each open bracket."""
    return len(pattern) * (1 + pattern.count("[") // 10)


def existing(pattern: str, budget: WorkLimit) -> list[str]:
    """The files that a shell would put in place of an absolute pattern."""
    root, *parts = pattern.split("/")
    found = [root]
    for part in parts:
        budget.spend(len(found))
        if not is_wild(part):
            found = [f"{folder}/{part}" for folder in found]
            continue
        budget.spend(matching_cost(part))
        found = [
            f"{folder}/{name}"
            for folder in found
            for name in _names(folder + "/", budget)
            if (part[0] == "." or name[0] != ".") and fnmatchcase(name, part)
        ]
    return found


def _names(folder: str, budget: WorkLimit) -> list[str]:
    try:
        names = [name.decode(errors="replace") for name in os.listdir(_on_disk(folder))]
    except (OSError, ValueError):  # The shell finds nothing there either.
        return []
    budget.spend(len(names) // 10)
    return names


def _on_disk(path: str) -> bytes:
    """As bytes, since under an ASCII locale Python refuses any other character in a path."""
    return path.encode(errors="replace")


def alternatives(text: str, budget: WorkLimit, depth: int = 0) -> list[str]:
    """Expand `{a,b}`."""
    budget.spend(1 + text.count("}"), len(text))
    start = 0
    while (end := text.find("}", start)) >= 0:
        opening = text.rfind("{", start, end)
        if opening >= 0 and "," in text[opening:end]:
            return [
                result
                for choice in text[opening + 1 : end].split(",")
                for result in alternatives(
                    text[:opening] + choice + text[end + 1 :], budget, deeper(depth)
                )
            ]
        start = end + 1
    return [text]


class Glob:
    """A pattern on whole paths. One that has no root matches in any folder."""

    def __init__(self, pattern: str) -> None:
        budget = WorkLimit()
        patterns: set[Path] = set()
        for choice in alternatives(pattern, budget):
            rooted = absolute(choice, "**")
            patterns |= forms(rooted, budget)
        self._patterns = [(p, {part for part in p if not is_wild(part)}) for p in patterns]

    def matches(self, path: Path) -> bool:
        return any(
            fixed.issubset(path) and _matches(pattern, path) for pattern, fixed in self._patterns
        )


def _matches(pattern: Path, path: Path) -> bool:
    reached = {0}  # How many parts of the path the pattern so far can cover.
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(path) + 1))
        else:
            wild = is_wild(part)
            reached = {
                at + 1
                for at in reached
                if at < len(path) and (part == path[at] or (wild and fnmatchcase(path[at], part)))
            }
        if not reached:
            return False
    return len(path) in reached
