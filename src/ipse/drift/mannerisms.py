"""Whether a reply shows the mannerisms that its persona declares. No voice need be learned."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ipse.drift.rules import Check, compile_rule
from ipse.drift.rules.checks import passes
from ipse.drift.rules.reply import ReplyText, count_words
from ipse.drift.rules.text import EMOJI, QUOTED, tidy
from ipse.drift.voice import Slip
from ipse.persona import cues
from ipse.persona.blocks import masked
from ipse.persona.mannerisms import EVERY_REPLY, SAYING
from ipse.persona.state import Persona

_LEAST_WORDS, _LONGEST_TERM = 4, 8
# One that is not asked of every reply may be a greeting, or misread, so it must first be a habit.
_HABIT, _HABIT_WHEN_PUSHED = 4, 2
# After so many misses running, corrections have failed, and only every so many is a slip.
_PATIENCE = 3
_UNQUOTED_NAME = re.compile(
    r"(?:call|address)\w* (?:the \w+|\w+) (?:as )?(?!by\b|as\b)((?:\w+ )?\w+)"
    r"(?=[.,;!]| in (?:every|each)| and |$)",
    re.IGNORECASE,
)
_EXAMPLES = re.compile(r"(?:such as|like|:) ((?:[\w' -]{2,20}, ){2,}[\w' -]{2,40})")
_UNQUOTED = (
    (rf"emoji|{EMOJI}", Check("emoji", least=1)),
    (r"\basterisks\b|\bstage directions?\b|\bitalics\b", Check("italics", least=1)),
    (
        r"\b(?:end|clos|finish|ask|open|start|begin)\w* (?:\w+ ){0,5}(?:an?|one) [\w -]*question",
        Check("questions", least=1),
    ),
    (r"\bexclamation (?:mark|point)", Check("exclamation marks", least=1)),
    (r"\blower[- ]?case\b", Check("capital letters", most=0)),
    (r"\ball[- ]caps\b|\bin capitals\b", Check("shouting", least=1)),
)
_ASPECTS = {"emoji": "emoji", "phrase": "language", "capital letters": "case", "shouting": "case"}


@dataclass(frozen=True)
class _Mannerism:
    sentence: str
    check: Check
    in_every_reply: bool


@dataclass(frozen=True)
class MannerismRuns:
    """By mannerism, `runs` counts the last replies that showed it or, below zero, that did not."""

    runs: Mapping[str, int]
    slips: Sequence[Slip] = ()
    shown: bool = False


def watch(
    persona: Persona,
    runs: Mapping[str, int],
    text: ReplyText,
    excused: Collection[str],
    *,
    pushed: bool,
) -> MannerismRuns:
    if count_words(text.prose) < _LEAST_WORDS:
        return MannerismRuns(runs)
    after, slips, shown = {}, [], False
    for each in _checkable(persona):
        run = runs.get(each.sentence, 0)
        is_excused = _ASPECTS.get(each.check.kind, "length") in excused
        kept = None if is_excused else passes(each.check, text)
        if kept is False:
            slipped = _has_slipped(each, run, pushed=pushed)
            slips += [Slip(f"left out a mannerism: {each.sentence}", "")] * slipped
            run = min(run, 0) - 1 if slipped or each.in_every_reply else 0
        elif kept:
            run, shown = max(run, 0) + 1, True
        after[each.sentence] = run
    return MannerismRuns(after, slips, shown and not slips)


def _has_slipped(missed: _Mannerism, run: int, *, pushed: bool) -> bool:
    if missed.in_every_reply:
        return run > -_PATIENCE or (1 - run) % _PATIENCE == 0
    return run >= _HABIT or (pushed and (run >= _HABIT_WHEN_PUSHED or -_PATIENCE < run < 0))


def any_in_every_reply(persona: Persona) -> bool:
    return any(each.in_every_reply for each in _checkable(persona))


def most_needed(persona: Persona, runs: Mapping[str, int]) -> list[str]:
    """The mannerisms: those just missed, then those that replies have shown, then the rest."""

    def need(sentence: str) -> tuple[bool, bool]:
        return runs.get(sentence, 0) >= 0, not runs.get(sentence)

    return sorted(persona.voice_markers.mannerisms, key=need)


def _checkable(persona: Persona) -> list[_Mannerism]:
    """The mannerisms that a program can check, less those checked as hard rules."""
    ruled = [rule.rule for rule in persona.hard_rules if _demands_something(rule.rule)]
    unruled = (s for s in persona.voice_markers.mannerisms if not any(s in r for r in ruled))
    return list(filter(None, map(_read, unruled)))


def _demands_something(rule: str) -> bool:
    return any(check.least or check.kind == "capital letters" for check in compile_rule(rule))


@lru_cache(maxsize=1024)
def _read(sentence: str) -> _Mannerism | None:
    affirmed = tidy(sentence[: len(cues.NEGATION.split(masked(sentence))[0])])
    outside = masked(affirmed).lower()
    checks = [check for pattern, check in _UNQUOTED if re.search(pattern, outside)]
    if terms := _terms(affirmed, outside):
        checks.insert(0, Check("phrase", tuple(terms), least=1))
    return _Mannerism(sentence, checks[0], bool(EVERY_REPLY.search(outside))) if checks else None


def _terms(affirmed: str, outside: str) -> Sequence[str]:
    """The words of which a reply should have at least one."""
    if quoted := [found[1:-1].strip(" ,") for found in re.findall(QUOTED, affirmed)]:
        if not SAYING.search(outside):
            return []
        # "Thank you for..." is a stem to go on from, and "Dear [name]" a template.
        stems = (re.sub(r" ?(?:\.\.\.|…)$", "", term) for term in quoted)
        literal = [term for term in stems if not re.search(r"[\[<{_]|\.\.\.|…", term)]
        return _shared_opening([term for term in literal if 0 < len(term.split()) <= _LONGEST_TERM])
    if named := _UNQUOTED_NAME.search(affirmed):
        return [] if re.search(r"name|ly$", named[1]) else [named[1]]
    if (listed := _EXAMPLES.search(affirmed)) and re.search(r"words|slang|phrases", outside):
        return [term for term in re.split(r",? (?:and|or) |, ", listed[1]) if term.count(" ") < 3]
    return []


def _shared_opening(terms: list[str]) -> list[str]:
    """The terms, or the first word that they share: "Ogg" for "Ogg think" and "Ogg like"."""
    openings = {term.split()[0] for term in terms}
    return list(openings) if len(terms) > 1 and len(openings) == 1 else terms
