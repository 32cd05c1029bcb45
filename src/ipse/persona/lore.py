"""Lorebooks: entries that are sent only while the conversation touches on them."""

import re
import time
from collections.abc import Iterable, Sequence
from typing import Any

import regex

from ipse.persona.macros import expand
from ipse.persona.parsers import excerpt, tidy
from ipse.persona.source import items, mapping
from ipse.persona.state import LoreEntry
from ipse.persona.words import mentions

_SCANNED_CHARACTERS = 20_000
_PATTERN_SECONDS = 0.05
_ALL_PATTERNS_SECONDS = 0.5

_SLASHED = re.compile(r"/(.+)/([gimsuy]*)", re.DOTALL)
_REPEAT = re.compile(r"\{(\d+)")


def read_lorebook(
    file: str, book: dict[str, Any], name: str
) -> tuple[list[str], list[LoreEntry], list[str]]:
    """The constant entries' text, the keyed entries, and warnings."""
    constant, keyed, warnings = [], [], []
    listed = [mapping(entry) for entry in items(book.get("entries"))]
    for entry in sorted(listed, key=lambda entry: _whole(entry.get("insertion_order"), 0)):
        text = entry.get("content")
        if not isinstance(text, str) or entry.get("enabled") is False or entry.get("disable"):
            continue
        lines = [line for line in tidy(text).split("\n") if not line.startswith("@@")]
        if not (content := expand("\n".join(lines), name).strip()):
            continue
        if entry.get("constant"):
            constant.append(content)
            continue
        secondary = entry.get("secondary_keys") if entry.get("selective") else None
        lore = LoreEntry(
            content,
            keys=_keys(entry.get("keys", entry.get("key")), name),
            secondary_keys=_keys(secondary, name),
            case_sensitive=bool(entry.get("case_sensitive")),
            use_regex=bool(entry.get("use_regex")),
            scan_depth=_whole(book.get("scan_depth"), 2),
        )
        keyed.append(lore)
        warnings += [
            f"{file}: the lorebook key {excerpt(key)} is not a usable pattern and never matches."
            for key in (*lore.keys, *lore.secondary_keys)
            if _is_pattern(key, lore) and _compiled(key, lore) is None
        ]
    return constant, keyed, warnings


def active_lore(entries: Iterable[LoreEntry], recent_texts: Sequence[str]) -> list[str]:
    """The content of the entries whose keys occur in the recent texts, newest text last."""
    deadline = time.monotonic() + _ALL_PATTERNS_SECONDS
    windows: dict[int, str] = {}
    active = []
    for entry in entries:
        if entry.scan_depth not in windows:
            recent = "\n".join(recent_texts[max(0, len(recent_texts) - entry.scan_depth) :])
            windows[entry.scan_depth] = tidy(recent[-_SCANNED_CHARACTERS:])
        text = windows[entry.scan_depth]
        required = (entry.keys, entry.secondary_keys) if entry.secondary_keys else (entry.keys,)
        if all(any(_occurs(key, entry, text, deadline) for key in keys) for keys in required):
            active.append(entry.content)
    return list(dict.fromkeys(active))


def _whole(value: object, default: int) -> int:
    return value if isinstance(value, int) and value >= 0 else default


def _keys(value: object, name: str) -> tuple[str, ...]:
    listed = value.split(",") if isinstance(value, str) else items(value)
    keys = (expand(tidy(str(key)), name).strip() for key in listed if isinstance(key, str | int))
    return tuple(filter(None, keys))


def _is_pattern(key: str, entry: LoreEntry) -> bool:
    """Whether a key is a regular expression. Some editors set use_regex on plain words too."""
    return bool(_SLASHED.fullmatch(key) or (entry.use_regex and re.search(r"[\\|*+?\[(^${]", key)))


def _compiled(key: str, entry: LoreEntry) -> "regex.Pattern[str] | None":
    if len(key) > 500:
        return None
    # Compiling unrolls counted repeats, and has no timeout.
    unrolled = 1
    for count in _REPEAT.findall(key):
        unrolled *= max(1, int(count))
    if unrolled > 1000 or re.search(r"\(\?(?![:=!]|<[=!]|P?<\w|[ims]+[):])", key):
        return None
    slashed = _SLASHED.fullmatch(key)
    flags = slashed[2] if slashed else "" if entry.case_sensitive else "i"
    inline = "".join(f"(?{flag})" for flag in "ims" if flag in flags)
    try:
        return regex.compile(inline + (slashed[1] if slashed else key))
    except (regex.error, RecursionError):
        return None


def _occurs(key: str, entry: LoreEntry, text: str, deadline: float) -> bool:
    if _is_pattern(key, entry):
        seconds = min(_PATTERN_SECONDS, deadline - time.monotonic())
        pattern = _compiled(key, entry) if seconds > 0 else None
        try:
            return bool(pattern and pattern.search(text, timeout=seconds))
        except TimeoutError:
            return False
    if not entry.case_sensitive:
        key, text = key.casefold(), text.casefold()
    return mentions(text, key)
