"""What one exchange teaches, by local rules."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from ipse.memory.cognition import instructions, languages
from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.clause_facts import foreign_kind, kind_of, make_fact
from ipse.memory.cognition.clauses import MAX_SENTENCE, Clause, clauses, supposes
from ipse.memory.cognition.fact import Extraction, Fact, Kind
from ipse.memory.cognition.lists import each_liked
from ipse.memory.cognition.normal_form import (
    content,
    is_past,
    is_small_talk,
    mask_quotes,
    names,
    plain,
)
from ipse.memory.cognition.pasted import own_passages
from ipse.memory.cognition.remarks import is_request
from ipse.memory.cognition.reply import is_promise
from ipse.memory.cognition.significance import CALM, Temper
from ipse.memory.cognition.work import kind_of_work
from ipse.text.language import is_foreign
from ipse.text.sentences import sentences

MAX_FACTS = 24
_MAX_REMARKS = 6
_MAX_FROM_REPLY = 3

# "*draws her sword*" is an action, where "I *really* do" is stress.
_ACTION = re.compile(
    r"(?:^|(?<=[.!?\"”] ))\*[^\W\d][^*\n]{0,300} [^*\n]{1,300}(?<! )\*(?!\*)", re.M
)
_INVITATION = re.compile(
    r"\b(?:let['’]?s|let us|can we|shall we) (?:do an? )?(?:role[ -]?play|rp)\b", re.IGNORECASE
)
_OUT_OF_CHARACTER = re.compile(r"\W{0,3}ooc\b\W*|\(\(", re.IGNORECASE)
_PRONOUN = re.compile(r"(?:he|she|they|his|her)\b", re.IGNORECASE)
_COMPANION = re.compile(
    rf"\b(?i:my|our|an?) (?:\w+ )?(?P<who>{lex.either(lex.COMPANIONS | {'mum', 'mom', 'dad'})})\b"
)
_INSIDE_REQUEST = re.compile(
    r"\b(?P<who>[Mm]y (?:\w+ ){0,2}?\w+),? (?:who|that|which)(?P<what>(?:['’]s| is| has"
    r"| \w+s) [^,?.]{3,120})"
    rf"|\b[Mm]y (?:\d+[ -]years?[ -]old \w+|\w+ allerg\w+|{lex.either(lex.COMPANIONS)} [A-Z]\w+)"
    r"|^(?i:as|being) (?:an? )?(?!result|list|rule|test|i\b)\w+(?: \w+){0,3}?(?=,|$| what"
    r"| how| can)"
)


def extract(
    user_text: str,
    reply_text: str,
    *,
    at: datetime,
    temper: Temper = CALM,
    roleplay: bool = False,
) -> Extraction:
    """At most MAX_FACTS facts, the most significant; `own_passages` says how much is read."""
    passages = own_passages(user_text)
    own_words = "\n".join(passages)
    if user_text.strip() and not passages:
        return Extraction()
    story = roleplay or bool(_ACTION.search(own_words) or _INVITATION.search(own_words))
    facts: list[Fact] = []
    remarks: list[str] = []
    revocations: list[str] = []
    antecedent = ""
    for passage in passages:
        aside = _OUT_OF_CHARACTER.match(passage)
        imagined = False
        for sentence in sentences(passage[aside.end() :] if aside else passage, MAX_SENTENCE):
            said = plain(mask_quotes(sentence))
            imagined = imagined or (supposes(said) and not said.startswith(("if ", "i wish")))
            if story and not aside:
                withdrawn, meant = _in_earnest(sentence, at, temper)
                revocations += withdrawn
                facts += meant or _events(sentence, at, temper)
                continue
            taught = False
            for clause, kind in () if imagined else _read(sentence, said, antecedent):
                taught = True
                if kind:
                    facts.append(make_fact(clause, kind, at, temper, _foreign_claims(clause)))
                    antecedent = _antecedent(clause.text) or antecedent
                elif instructions.is_revocation(clause.said):
                    revocations.append(clause.source)
                elif _worth_searching(clause.source):
                    remarks.append(clause.source)
            if not taught and _worth_searching(sentence):
                remarks.append(sentence)
    requests = " ".join(plain(remark) for remark in remarks if _asks_for_work(remark, own_words))
    return Extraction(
        facts=_capped([*facts, *_from_reply(reply_text, own_words, at, temper, story=story)]),
        remarks=tuple(dict.fromkeys(remarks))[:_MAX_REMARKS],
        own_words=own_words,
        revocations=tuple(revocations[:_MAX_REMARKS]),
        disclosure=0.0 if story else _disclosure(facts),
        skill=None if story else kind_of_work(requests),
    )


def _capped(facts: Sequence[Fact]) -> tuple[Fact, ...]:
    distinct = list({fact.text: fact for fact in facts}.values())
    best = {fact.text for fact in sorted(distinct, key=lambda f: -f.significance)[:MAX_FACTS]}
    return tuple(fact for fact in distinct if fact.text in best)


def _disclosure(facts: Sequence[Fact]) -> float:
    told = (fact for fact in facts if fact.kind != "instruction" and not fact.by_agent)
    return round(min(1.0, 0.7 * sum(fact.significance**2 for fact in told)), 3)


def _read(sentence: str, said: str, antecedent: str) -> Iterator[tuple[Clause, Kind | None]]:
    if is_foreign(sentence):
        kind, part = foreign_kind(sentence) or (None, sentence)
        yield Clause(part, part, plain(part)), None if instructions.is_revocation(said) else kind
        return
    for clause in (part for whole in clauses(sentence) for part in each_liked(whole)):
        if instructions.is_revocation(clause.said) and not clause.asked:
            yield clause, None
            continue
        pronoun = _PRONOUN.match(clause.text)
        if pronoun and antecedent and not clause.asked:
            # The guess stands beside the speaker's word, and not in its place.
            text = f"{pronoun[0]} ({antecedent}){clause.text[pronoun.end() :]}"
            owner = "'s" if pronoun[0].lower() in ("his", "her") else ""
            rest = clause.said.partition(" ")[2]
            clause = Clause(clause.source, text, f"{plain(antecedent + owner)} {rest}")
        kind = kind_of(clause)
        yield clause, kind
        if kind:
            antecedent = _antecedent(clause.text) or antecedent
        elif not supposes(clause.said) and (
            inner := _INSIDE_REQUEST.search(mask_quotes(clause.source))
        ):
            source = clause.source[inner.start() : inner.end()]
            text = inner["who"] + inner["what"] if inner["who"] else source
            found = Clause(source, text, plain(text))
            yield found, "allergy" if kind_of(found) == "allergy" else "fact"


def _foreign_claims(clause: Clause) -> tuple[()] | None:
    """English grammar must not be read into another language."""
    return () if is_foreign(clause.text) else None


def _antecedent(text: str) -> str:
    if match := _COMPANION.search(text):
        return f"my {match['who']}"
    return next((name for name in names(text) if text.startswith(name)), "")


def _worth_searching(text: str) -> bool:
    said = plain(mask_quotes(text))
    if is_foreign(text):
        return not languages.is_small_talk(text.lower())
    return len(said.split()) > 2 and not is_small_talk(said)


def _asks_for_work(remark: str, own_words: str) -> bool:
    return "?" in own_words or is_request(remark) or plain(remark).startswith("i ")


def _in_earnest(sentence: str, at: datetime, temper: Temper) -> tuple[list[str], list[Fact]]:
    """The revocations and facts that hold even in a story, since missing one does harm."""
    spoken = sentence.rpartition("* ")[2]
    withdrawn, meant = [], []
    for clause, kind in _read(spoken, plain(mask_quotes(spoken)), ""):
        of_manner = instructions.is_about_manner(clause.said)
        if kind in ("allergy", "boundary") or (kind == "instruction" and of_manner):
            meant.append(make_fact(clause, kind, at, temper, _foreign_claims(clause)))
        elif of_manner and instructions.is_revocation(clause.said):
            withdrawn.append(clause.source)
    return withdrawn, meant


def _events(sentence: str, at: datetime, temper: Temper) -> list[Fact]:
    said = plain(sentence)
    if len(content(said)) < 2 or is_small_talk(said) or sentence.rstrip('"”*').endswith("?"):
        return []
    fact = make_fact(Clause(sentence, sentence, said), "event", at, temper)
    return [replace(fact, about="story", happened=None)]


def _from_reply(reply: str, heard: str, at: datetime, temper: Temper, *, story: bool) -> list[Fact]:
    stems = frozenset(content(plain(heard)))
    # A draft or a translation speaks in somebody else's first person.
    ghostwritten = re.search(r"\b(?:write|draft|translate|re-?write|rephrase)\b", heard, re.I)
    found: list[Fact] = []
    for sentence in sentences("\n".join(own_passages(reply[:8_000])), MAX_SENTENCE):
        said = plain(mask_quotes(sentence))
        if not ghostwritten and not sentence.endswith("?") and is_promise(said, stems):
            promise = make_fact(Clause(sentence, sentence, said), "promise", at, temper)
            found.append(replace(promise, about="story" if story else "agent"))
        elif story and ("*" in sentence or any(map(is_past, said.split()))):
            found += _events(sentence, at, temper)
    return [replace(fact, by_agent=True) for fact in found[:_MAX_FROM_REPLY]]
