"""Cut a sentence into clauses that each say one thing."""

import re
from dataclasses import dataclass

from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.normal_form import is_finite, is_past, mask_quotes, plain

MAX_SENTENCE = 600


@dataclass(frozen=True)
class Clause:
    source: str
    text: str
    """`source`, with the subject that it shares with the clause before."""
    said: str
    """`text` in plain spelling, without quotations."""
    asked: bool = False


_OPENING = re.compile(
    r"(?:[^\w~¿*\"']++|\d\.\s|(?:oh|ok|okay|so|well|yeah|yes|yep|hey|hi|hello|btw|fyi|also|and|but"
    r"|plus|anyway|actually|honestly|tbh|lol|haha|ugh|um|wow|sorry|thanks|by the way|guess what"
    r"|(?:good|big|bad) news|just so you know|for (?:context|the record)|heads up|because"
    r"|since(?= i| my)"
    r"|given(?: that)?|considering|did i (?:ever )?(?:tell you|mention)(?: that)?(?= i| my| we)"
    r"|(?:did you know|(?:please )?(?:remember|note|(?:keep|bear) in mind|don'?t forget))"
    r"(?: that)?(?=[:,]? (?:i|im|my|we|our)\b)|no(?=,)|update(?=:)|correction(?=:))(?![\w'-]))*+",
    re.IGNORECASE,
)
_JOINT = re.compile(
    r"(?:[,;:(]|\s[-–]\s|—)?\s*+(?:\b(?:and|but|so|because|bc|cuz|since|as|although|though|btw|plus"
    r"|also|given that|given|considering|then)\s++)++|(?:[,;(]|\s[-–]\s|—)\s*+"
    r"|\s(?=(?:i|im|ive|my|can you|could you|can u|any ideas?|any tips|what should|how do"
    r"|please|pls"
    r"|from now on)\b)",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"(?:(?:what|which|who|where|why|how)\b(?! i )|when (?:is|are|do|does|did|was|will|should"
    r"|can)\b"
    r"|(?:can|could|would|will|should|shall|do|does|did|is|are|am|was|were|have|has|may)"
    r"(?: not)? (?:you|i|we|it|there|he|she|they|this|that)\b|(?:is|are|does|should|can"
    r"|will) (?:my|the)\b"
    r"|any\b)"
)
COMMANDS = lex.words(
    """please tell give show write make help find explain suggest recommend list create draft send
    remind let check fix translate summarise summarize add put set book plan call use keep answer
    reply respond ask stop avoid be speak talk say describe compare generate rewrite debug review
    imagine pretend suppose ignore forget remember include skip address refer act look try"""
)
_SUPPOSES = re.compile(
    r"(?:what if|imagine|suppose|supposing|pretend|hypothetically|assume|assuming|let us (?:say"
    r"|pretend|imagine|assume|suppose)|say (?:i|my|we)|in a world|for example if"
    r"|in (?:my|the|this|our) (?:novel|story|screenplay|dream))\b"
)
# After these a clause belongs to what came before: "the day when I", "she thinks I".
_BINDS = (
    lex.PREPOSITIONS
    | lex.AUXILIARIES
    | lex.words(
        """that if when whenever while where what which who why how whether unless like think thinks
        thought know knows said says say told me you wish hope guess sure glad feel mean time times
        something anything everything things thing all once now sometimes maybe then and or way"""
    )
)
_TELLS = re.compile(r"\b(?:tell you|mention|you know)(?: that)? $", re.IGNORECASE)
_DEPENDENT = re.compile(r"(?:if|when|whenever|unless|once|after|before|while|every time)\b")
_INFINITIVE = re.compile(rf"\b(?:to {lex.either(lex.VERBS)}|{lex.either(lex.MODALS)})\b")
_SUBJECT = re.compile(r"(?:i|we|he|she|they|(?:my|our) \w+)\b", re.IGNORECASE)


def clauses(sentence: str) -> list[Clause]:
    masked = mask_quotes(sentence)
    start = _skip_opening(masked, 0)
    spans: list[tuple[int, int, str]] = []
    subject = ""
    for joint in _JOINT.finditer(masked, start):
        if joint.start() <= start:
            continue
        left = f"{subject} {plain(masked[start : joint.start()])}".strip()
        if _SUPPOSES.match(left) or _DEPENDENT.match(left):
            break
        link = joint[0].strip().lower()
        right = plain(masked[joint.end() : joint.end() + 70]).split()
        if not (left and right):
            continue
        lent = _SUBJECT.match(subject or masked[start:])
        if _starts_clause(left, link, right):
            spans.append((start, joint.start(), subject))
            start, subject = _skip_opening(masked, joint.end()), ""
        elif lent and _shares_subject(left, link, right):
            spans.append((start, joint.start(), subject))
            start, subject = joint.end(), lent[0]
    spans.append((start, len(sentence), subject))
    found = [_clause(sentence, masked, *span) for span in spans]
    return [clause for clause in found if clause.said]


def supposes(said: str) -> bool:
    """Whether a clause is imagined, and so tells nothing."""
    return bool(_SUPPOSES.match(said)) or said.startswith(("if ", "i wish ", "unless "))


def is_question(text: str, said: str) -> bool:
    return bool(_ASKS.match(said)) or text.rstrip("!").endswith(("?", "？"))


def _skip_opening(masked: str, start: int) -> int:
    match = _OPENING.match(masked, start)
    return match.end() if match else start


def _clause(sentence: str, masked: str, start: int, end: int, subject: str) -> Clause:
    source = sentence[start:end].strip().rstrip(",;")
    said = f"{subject.lower()} {plain(masked[start:end])}".strip()
    # "Did I tell you I got promoted?" tells it.
    tells = _TELLS.search(masked[:start])
    asked = is_question("" if tells else source, said)
    return Clause(source, f"{subject} {source}".strip(), plain(said), asked)


def _starts_clause(left: str, link: str, right: list[str]) -> bool:
    before = left.split()
    if len(before) < 2 and not (link and before[0] in lex.SMALL_TALK):
        return False
    if not link and before[-1] in _BINDS:
        return False
    opening = " ".join(right)
    if opening.startswith(("who ", "which is", "which was", "where ")) and link == ",":
        return False
    # "I've sailed since I was ten" says how long, and not why.
    if link.endswith("since") and is_past(right[min(1, len(right) - 1)]):
        return False
    if _ASKS.match(opening) or opening.startswith("from now on "):
        return True
    if right[0] in COMMANDS or opening.startswith(("do not ", "never ", "always ")):
        # "I cook and write poems" goes on about the speaker; "be brief and use lists" is one order.
        return link != "and" and not lex.FIRST_PERSON.isdisjoint(before[:1]) and len(right) > 1
    whole = any(word in lex.FIRST_PERSON - {"my", "our"} or is_finite(word) for word in before)
    whole = whole or before[0] in COMMANDS or before[0] in lex.VERBS or bool(_ASKS.match(left))
    if right[0] in ("i", "we", "he", "she", "they"):
        if not link:  # "the book I read" is one clause
            complete = len(right) > 3 and right[1] in ("live", "work", "have")
            complete = right[1:2] == ["am"] or (complete and right[-1] not in lex.PREPOSITIONS)
            return whole and (complete or lex.DETERMINERS.isdisjoint(before[-3:]))
        return whole or (link != "and" and len(before) > 3)
    if right[0] in ("my", "our", "his", "her") and whole:
        if not link and (before[-1] in lex.VERBS or is_finite(before[-1]) or _ASKS.match(left)):
            return False
        for word in right[2:5]:
            if is_finite(word) or word in lex.FUNCTION_WORDS - lex.FILLERS - {"'s"}:
                return is_finite(word)
    return False


def _shares_subject(left: str, link: str, right: list[str]) -> bool:
    """ "I live in Oslo and work at Birch", but not "I want to move and work at Birch"."""
    verb = next((word for word in right if word not in lex.FILLERS | lex.FREQUENCY), "")
    if link.strip(", ") not in ("and", "but", "", "and also") or not link or len(right) < 2:
        return False
    if len(left.split()) < 3 or (_INFINITIVE.search(left) and verb != "am"):
        return False
    if is_past(verb):  # "I am tired and stressed out" has one verb
        return not re.search(r"\b(?:am|is|are|was|were|feel|like|love)\b", left)
    if left.startswith(("i ", "we ")):
        return verb in lex.VERBS or verb in ("am", "can")
    return is_finite(verb) and any(map(is_finite, left.split()))
