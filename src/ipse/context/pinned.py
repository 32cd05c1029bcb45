"""The pinned tier: the persona's text, cut to its budget around the identity and the hard rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ipse.context import markup
from ipse.persona.state import Section
from ipse.text.tokens import estimate

_USER_MACRO = "{{user}}"
_PLAIN_NAME = re.compile(r"[^\W_][\w.'-]{0,23}(?: [\w.'-]{1,24})?")


@dataclass(frozen=True)
class PinnedPersona:
    text: str
    cut: tuple[Section, ...]

    def describe_cut(self) -> str:
        """Each file that lost something, with the sections that it lost."""
        headings: dict[str, dict[str, None]] = {}
        for section in self.cut:
            headings.setdefault(section.file, {})[section.heading or "(opening)"] = None
        return "; ".join(f"{file}: {', '.join(names)}" for file, names in headings.items())


def pin(sections: Sequence[Section], limit: int) -> PinnedPersona:
    """Every essential, then whole sections by priority for as long as they fit."""
    room = limit
    if sum(_cost(section.text) for section in sections) <= room:
        whole = set(range(len(sections)))
    else:
        room -= sum(_cost(section.essential) for section in sections)
        whole = set()
        for index in sorted(range(len(sections)), key=lambda i: -sections[i].priority):
            extra = _cost(sections[index].text) - _cost(sections[index].essential)
            if extra <= max(room, 0):
                whole.add(index)
                room -= extra
    kept = [s.text if index in whole else s.essential for index, s in enumerate(sections)]
    cut = tuple(s for s, text in zip(sections, kept, strict=True) if text != s.text)
    return PinnedPersona(markup.GAP.join(filter(None, kept)), cut)


def address(text: str, user: str) -> str:
    """Fill in a card's {{user}}. An id that is not a plain name stays out of the system text."""
    return text.replace(_USER_MACRO, user if _PLAIN_NAME.fullmatch(user) else "User")


def _cost(text: str) -> int:
    return estimate(text + markup.GAP) if text else 0
