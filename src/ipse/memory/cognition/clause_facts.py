"""Decide what a clause is, and make a fact of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from ipse.memory.cognition import instructions, languages
from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.claims import opaque, read_claims, subject_of
from ipse.memory.cognition.clauses import COMMANDS, MAX_SENTENCE, Clause, clauses, supposes
from ipse.memory.cognition.demands import demands
from ipse.memory.cognition.fact import Claim, Fact, Kind
from ipse.memory.cognition.normal_form import (
    is_past,
    is_small_talk,
    mask_quotes,
    names,
    plain,
    straighten,
)
from ipse.memory.cognition.relations import topics_of
from ipse.memory.cognition.significance import Temper, significance
from ipse.text import dates
from ipse.text.language import is_foreign
from ipse.text.sentences import sentences

_NOTE_CHARS = 1_000
"""How much of a note is parsed. A longer one is kept whole, and never replaced."""

_INTOLERANT = re.compile(
    r"anaphyla|epi ?pen|\bcan ?not (?:(?:eat|digest) (?!a |an |that|this)|have (?:gluten"
    r"|dairy|nuts))|\bco?eliac\b|\bcan ?not do (?:gluten|dairy|nuts|shellfish)"
    r"|\b(?:gives? (?:me|him|her)|(?:break|come)s? out in|i get) (?:hives|a rash)"
    r"|\bmakes? (?:my|his|her) (?:throat|face|lips|tongue) (?:close|swell)"
    r"|\b(?:reacts? badly|(?:bad|severe) reactions?) to (?!crit|stress|change|being|the news)"
)
# Talk about the conversation, and not about the speaker's life.
_ABOUT_THE_CHAT = re.compile(
    r"i (?:\w+ ){0,2}(?:wonder\w*|curious|asking|meant?|bet|hope|suppose|guess|appreciate|agree)\b"
    r"|i (?:\w+ ){0,2}(?:want|need|like|love|think|thought|know|see|told|asked|glad"
    r"|sure) (?:that )?(?:you|your|it|that|this$)\b"
    r"|i (?:\w+ )?(?:want|need|like) (?:to (?:know|ask|see|understand)|(?:some "
    r"|a little )?(?:help|advice))"
    r"|i do not (?:know(?! how to)|understand|get|follow)\b|(?:you|your|thanks?|let|here"
    r"|sorry|that is"
    r"|it is)\b"
)
_DROPPED_I = re.compile(
    r"(?:(?:just|finally|recently|also|still|really|currently|never|always|do not|can not|not) )*"
    r"(?:(?:love|hate|prefer|adore|own|stand|been|going to|(?:live|living|based) in"
    r"|(?:work|working) (?:at|as|for|on)|have (?:a|an|two|three|\d+)|am|born) (?!it\b|you"
    r"|that|this|the\b)"
    r"|(?P<verb>\w+) \w)"
)
_KNOWN_ALLERGY = re.compile(r"\b(?:for|with|given|despite) my (?:\w+ ){0,5}(?:allerg|intoleran)")
_AHEAD = re.compile(r"\b(?:will|going to|am|is|are)\b")


def kind_of(clause: Clause) -> Kind | None:
    """What the clause teaches, if anything."""
    said = clause.said
    first = said.partition(" ")[0]
    polite = re.match(r"(?:can|could|would|will) you\b", said)
    if not clause.asked or polite:
        if instructions.is_boundary(said):
            return "boundary"
        if instructions.is_standing(said):
            return "instruction"
    if clause.asked and not supposes(said) and _KNOWN_ALLERGY.search(said):
        return "allergy"
    if clause.asked or supposes(said) or is_small_talk(said) or clause.text.endswith(":"):
        return None
    personal = not lex.FIRST_PERSON.isdisjoint(said.split())
    if _mentions_allergy(said) and (personal or first not in COMMANDS):
        return (
            "allergy"
            if personal or re.search(r"allergic|allergy$|intolerant|allergy here", said)
            else None
        )
    if first in COMMANDS or _ABOUT_THE_CHAT.match(said):
        return None
    if personal:
        habit = first == "i" and said[2:] in ("smoke", "drink", "knit", "paint", "teach", "run")
        return "fact" if len(said.split()) > 2 or habit else None
    if dropped := _DROPPED_I.match(said):
        verb = dropped["verb"]
        if not verb or (is_past(verb) and verb not in lex.AUXILIARIES):
            return "fact"
    subject, rest = subject_of(said)
    if (
        not subject
        or not rest
        or subject[0] in ("it", "that", "this", "there", "he", "she", "they")
    ):
        return None
    named = any(clause.text.startswith(name) for name in names(clause.text))
    exact = subject[0] == "the" and (re.search(r"\d|day\b", said) or names(clause.text))
    return "fact" if named or exact or lex.COMPANIONS.intersection(subject) else None


def foreign_kind(sentence: str) -> tuple[Kind, str] | None:
    """What a sentence in another language teaches, and the part of it that does."""
    lowered = sentence.lower()
    if languages.BOUNDARY.search(lowered):
        return "boundary", sentence
    if languages.is_standing(lowered):
        return "instruction", sentence
    if told := languages.statement(sentence):
        return ("allergy" if _mentions_allergy(told.lower()) else "fact"), told
    return None


def _mentions_allergy(lowered: str) -> bool:
    return bool(languages.ALLERGY.search(lowered) or _INTOLERANT.search(lowered))


def make_fact(
    clause: Clause, kind: Kind, at: datetime, temper: Temper, claims: Sequence[Claim] | None = None
) -> Fact:
    said, entities = clause.said, names(clause.text)
    if claims is None:
        claims = _claims(clause, kind, entities)
    spoken = said.split()
    past = any(map(is_past, spoken)) and not (_AHEAD.search(said) and "been" not in spoken)
    happened = None if kind == "instruction" else dates.resolve(clause.text, at.date(), past=past)
    if (
        kind == "fact"
        and happened
        and "birthday" not in spoken
        and not any(claim.current for claim in claims)
    ):
        kind = "event"
    return Fact(
        text=clause.text,
        source=clause.source,
        kind=kind,
        about=_about(said, entities),
        entities=entities[:12],
        happened=happened,
        significance=significance(kind, said, claims, temper),
        topics=topics_of(clause.text, claims),
        claims=tuple(claims),
    )


def read_note(text: str, *, at: datetime, ocean: Mapping[str, float] | None = None) -> Fact:
    """Analyse something that is remembered on purpose. Its words stay exactly as given."""
    head = text[:_NOTE_CHARS]
    said = plain(head)
    claims: list[Claim] = []
    kinds: set[Kind | None] = set()
    if is_foreign(head):
        kinds.add((foreign_kind(head) or (None,))[0])
    else:
        # "Timezone: Oslo" says "my timezone is Oslo".
        labelled = re.sub(r"^\W{0,4}(\w+(?: \w+)?)\W{0,2}:\W{0,2} (?!I\b)", r"my \1 is ", head)
        labelled = re.sub(r"^(?:[Tt]he )?[Uu]ser's\b", "my", labelled)
        for clause in (c for each in sentences(labelled, MAX_SENTENCE) for c in clauses(each)):
            if not is_small_talk(clause.said):
                kind = kind_of(clause)
                kinds.add(kind)
                unsure = clause.asked or supposes(clause.said)
                claims += (
                    [opaque(clause.said)] if unsure else _claims(clause, kind, names(clause.text))
                )
    if len(text) > _NOTE_CHARS:
        claims.append(opaque(said))
    # An order in passing does not make a whole long note a standing instruction.
    whole: Kind = "fact"
    if _mentions_allergy(text.lower()):
        whole = "allergy"
    elif kinds and kinds <= {"instruction", "boundary"}:
        whole = "boundary" if "boundary" in kinds else "instruction"
    fact = make_fact(Clause(head, head, said), whole, at, Temper(ocean=ocean), claims)
    topics = fact.topics if head == text else topics_of(text, ())
    return replace(
        fact, text=text, source=text, topics=topics, significance=max(fact.significance, 0.5)
    )


def _claims(clause: Clause, kind: Kind | None, entities: Sequence[str]) -> tuple[Claim, ...]:
    if kind == "instruction":
        return (demands(clause.said),)
    quotes = mask_quotes(clause.text) != straighten(clause.text)
    if quotes or kind in ("boundary", "promise", "event") or " " not in clause.said:
        return (opaque(clause.said),)
    return read_claims(clause.said, frozenset(" ".join(entities).lower().split()))


def _about(said: str, entities: Sequence[str]) -> str:
    subject, _ = subject_of(said)
    if "i" in subject or not subject:
        return "user"
    companion = next((word for word in subject if word in lex.COMPANIONS), None)
    return companion or next(
        (name for name in entities if name.lower().split()[0] == subject[0]), "user"
    )
