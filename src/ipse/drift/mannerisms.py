"""Whether a reply shows the mannerisms that its persona declares. No voice need be learned."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ipse.drift.rules import Check, compile_rule
from ipse.drift.rules.checks import passes
from ipse.drift.rules.reply import Reply, count_words
from ipse.drift.rules.text import EMOJI, QUOTED, tidy
from ipse.drift.voice import Slip
from ipse.persona import cues
from ipse.persona.blocks import masked
from ipse.persona.mannerisms import EVERY_REPLY
from ipse.persona.state import Persona

_LEAST_WORDS, _LONGEST_TERM = 4, 8
# A mannerism that is not asked of every reply has slipped once it is missed so many times running,
# or is missed after so many replies that all had it.
_LAPSE, _STREAK = 3, 4
_UNQUOTED_NAME = re.compile(
    r"(?:call|address)\w* (?:the \w+|\w+) (?:as )?(?!by\b|as\b)((?:\w+ )?\w+)"
    r"(?=[.,;!]| in (?:every|each)| and |$)",
    re.IGNORECASE,
)
_EXAMPLES = re.compile(r"(?:such as|like|:) ((?:[\w' -]{2,20}, ){2,}[\w' -]{2,40})")


@dataclass(frozen=True)
class _Mannerism:
    sentence: str
    check: Check
    in_every_reply: bool


def watch(
    persona: Persona, run: int, reply: str, excused: Collection[str], *, pushed: bool
) -> tuple[int, list[Slip]]:
    """`run` counts the last replies that showed them all or, below zero, that did not."""
    text = Reply(reply, "")
    wanted = [each for each in _checkable(persona) if not _is_excused(each.check, excused)]
    if not wanted or count_words(text.prose) < _LEAST_WORDS:
        return run, []
    missed = [each for each in wanted if passes(each.check, text) is False]
    if not missed:
        return max(run, 0) + 1, []
    telling = pushed or run >= _STREAK or 1 - run >= _LAPSE
    return min(run, 0) - 1, [
        Slip(f"left out a mannerism: {each.sentence}", "")
        for each in missed
        if each.in_every_reply or telling
    ]


def _is_excused(check: Check, excused: Collection[str]) -> bool:
    return {"emoji": "emoji", "phrase": "language"}.get(check.kind, "length") in excused


def _checkable(persona: Persona) -> list[_Mannerism]:
    """One that is checked as a hard rule is not checked twice."""
    ruled = [rule.rule for rule in persona.hard_rules if _demands_something(rule.rule)]
    unruled = (s for s in persona.voice_markers.mannerisms if not any(s in r for r in ruled))
    return list(filter(None, map(_read, unruled)))


def _demands_something(rule: str) -> bool:
    return any(check.least for check in compile_rule(rule))


@lru_cache(maxsize=1024)
def _read(sentence: str) -> _Mannerism | None:
    affirmed = tidy(sentence[: len(cues.NEGATION.split(masked(sentence))[0])])
    outside = masked(affirmed).lower()
    if terms := _terms(affirmed, outside):
        check = Check("phrase", tuple(terms), least=1)
    elif "emoji" in outside or re.search(EMOJI, outside):
        check = Check("emoji", least=1)
    elif re.search(
        r"\b(?:end|clos|finish|ask)\w* (?:\w+ ){0,5}(?:an?|one) [\w -]*question", outside
    ):
        check = Check("questions", least=1)
    else:
        return None
    return _Mannerism(sentence, check, bool(EVERY_REPLY.search(outside)))


def _terms(affirmed: str, outside: str) -> Sequence[str]:
    """The words of which a reply should have at least one."""
    if quoted := [found[1:-1].strip(" ,") for found in re.findall(QUOTED, affirmed)]:
        literal = [term for term in quoted if not re.search(r"[\[<{_]|\.\.\.|…", term)]
        return [term for term in literal if len(term.split()) <= _LONGEST_TERM]
    if named := _UNQUOTED_NAME.search(affirmed):
        return [] if re.search(r"name|ly$", named[1]) else [named[1]]
    if (listed := _EXAMPLES.search(affirmed)) and re.search(r"words|slang|phrases", outside):
        return [term for term in re.split(r",? (?:and|or) |, ", listed[1]) if term.count(" ") < 3]
    return []
