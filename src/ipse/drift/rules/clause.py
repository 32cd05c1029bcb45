"""One clause of a rule, and the questions that its readers ask of it."""

import re
from dataclasses import dataclass

from ipse.drift.rules.checks import Check
from ipse.drift.rules.normal_form import PICTURES, Listed
from ipse.drift.rules.parts import Part

# Roles that say nothing of their own about what is constrained.
NEUTRAL = {"filler", "subject", "verb", "include", "reply", "in", "to", "every", "only", "cap"}
NEUTRAL |= {"not", "banned", "may", "manner", "saying"}


@dataclass(frozen=True)
class Clause:
    """`one_off`: the clause belongs to a request for one piece of writing, not a standing rule."""

    parts: tuple[Part, ...]
    lists: dict[str, Listed]
    negated: bool
    one_off: bool

    def all(self, *names: str) -> list[Part]:
        """The parts that have one of these roles or kinds."""
        return [p for p in self.parts if p.role in names or any(k in names for k in p.kinds)]

    def says(self, pattern: str) -> bool:
        return re.search(rf"\b(?:{pattern})\b", " ".join(p.text for p in self.parts)) is not None

    def before(self, part: Part) -> tuple[Part, ...]:
        return self.parts[: self.parts.index(part)]

    def after(self, part: Part) -> tuple[Part, ...]:
        return self.parts[self.parts.index(part) + 1 :]

    @property
    def insisted(self) -> bool:
        """Without "always", "only" or "must", a wording may state a liking and not a duty."""
        return self.one_off or bool(self.all("every", "only")) or self.says("must")


Reading = tuple[list[Check], list[Part]]
NOTHING: Reading = ([], [])


def first_terms(clause: Clause) -> tuple[Part, Listed] | None:
    found = clause.all("terms")
    return (found[0], clause.lists[found[0].text]) if found else None


def names_of_terms(clause: Clause, terms: Part) -> list[Part]:
    """The parts that only say what the terms are: the word, the line, the emoji."""
    pictured = re.match(PICTURES, terms.text)
    return [terms, *clause.all("words", "lines", "letter", *(["emoji"] if pictured else []))]
