"""What a client has put in its request by itself, and so need not be sent twice."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from ipse.persona.state import Section

_LABEL = re.compile(r"^\W{0,4}[^:\n]{1,30}:\s+")
_NOT_A_WORD = re.compile(r"[\s*_`#>“”\"'‘’-]+")
# A shorter line can occur by chance.
_TELLING = 12


@lru_cache(maxsize=32)
def lacking(sections: tuple[Section, ...], sent: str) -> tuple[Section, ...]:
    """The sections, less each line that `sent` already holds."""
    known = _plain(sent)
    lines = {line for section in sections for line in _lines(section.text)}
    if not any(len(line) >= _TELLING and _holds(known, line) for line in lines):
        return sections
    kept = (
        replace(s, text=_without(s.text, known), essential=_essential(s, known)) for s in sections
    )
    return tuple(section for section in kept if section.text)


def absent(texts: Sequence[str], sent: str) -> list[str]:
    known = _plain(sent) if texts else ""
    return [text for text in texts if not _holds(known, text)]


def _essential(section: Section, known: str) -> str:
    return _without(section.essential, known) if _without(section.text, known) else ""


def _without(text: str, known: str) -> str:
    """The lines not in `known`, with headings and lead-ins, which may carry their negation."""
    missing = [line for line in _lines(text) if not _holds(known, line)]
    if len(missing) == len(_lines(text)):
        return text if missing or not _holds(known, text) else ""
    kept = [line for line in text.splitlines() if line in missing or _leads(line)]
    return "\n".join(kept) if missing else ""


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if _plain(line) and not _leads(line)]


def _leads(line: str) -> bool:
    return line.lstrip().startswith("#") or line.rstrip("* ").endswith((":", "："))


def _holds(known: str, line: str) -> bool:
    """Whether `known` has the line, whatever its label or its value for {{user}}."""
    forms = [line, *(rest for rest in [_LABEL.sub("", line)] if len(rest) >= _TELLING)]
    return any(all(_plain(piece) in known for piece in form.split("{{user}}")) for form in forms)


def _plain(text: str) -> str:
    return _NOT_A_WORD.sub(" ", text.casefold()).strip()
