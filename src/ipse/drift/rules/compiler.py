"""Turn the wording of a rule into checks.

A false violation is worse than an unchecked rule. So a condition anywhere leaves a standing rule
unchecked, and so does a neighbouring clause that may narrow the ones that were understood.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from ipse import inputs
from ipse.drift.rules.checks import DIVIDED, Check
from ipse.drift.rules.clause import NEUTRAL, Clause
from ipse.drift.rules.constraints import read_clause
from ipse.drift.rules.foreign import CONDITIONS, SCOPES, translations
from ipse.drift.rules.normal_form import PICTURES, QUOTES, Listed, mark_amounts, mask
from ipse.drift.rules.one_off import is_about_a_part, is_one_off
from ipse.drift.rules.parts import Part, parts_of
from ipse.drift.rules.text import caseless
from ipse.text.sentences import sentences

MAX_RULE_CHARACTERS = 2000


# A quotation is masked together with the stop that ends its sentence.
_AFTER_QUOTE = re.compile(rf"(?:(?<={QUOTES})|(?<=[Pp]\.[Ss])) (?=[A-Z][a-z]+ )")
_EMPHASIS = caseless(
    r",? (?:(?:not )?even (?:if|when)|no matter|regardless|whatever(?! language))\b[^.,;\n]*"
    r"|\b(?:no|without) exceptions?"
)
# Other ways to say a thing, put in the form that the readers know.
_REWORDINGS = (
    (r",? (ever|under any circumstances?),? ", " "),
    (r"^(\w+(?: \w+)?)\? (?:never|no|none)\b\.?$", r"no \1"),
    (
        r"\b(?:never|not|don't) (\w+(?: in)?) (?:any language|anything) (?:other than|but"
        r"|except)\b",
        r"only \1",
    ),
    (r"\bor (?:any )?other (?=markdown|formatting)", "or "),
    (r", so (?=no |never |don't )", ", "),
    (r"\b(words|phrases) to avoid:", r"avoid the \1:"),
    (r"\b(your name|the words?|the phrase), ", r"\1 "),
    (r"\blimit (?:on|for) (all|every|your)\b", r"limit in \1"),
)
_OWNS_TO_BEING_AI = caseless(
    r"\b(?:(?:calls?|describes?|refers? to) (?:your|my|him|her|it)self (?:as )?"
    r"|(?:say|admit|mention|reveal)s? (?:to being |being |(?:that )?(?:you|I|s?he|it)"
    r"(?: are| am| is|['’](?:re|m|s)) ))an AI(?: (?:language )?model| assistant)?(?=\.?$)"
)
_WAYS_TO_OWN_IT = 'say "as an AI", "I am an AI", "I\'m an AI" or "I\'m just an AI"'
# Brackets with a sentence in them give a reason, where "(on Discord)" gives a scope.
_BRACKETED_REASON = caseless(
    r" \((?:(?:the|our|my) \w+|they|it|we) \w+ (?!only)\w+(?:(?! (?:not|only)\b)[\w ',])*\)"
)
_REASON = caseless(r",? (?:because|since|so that|as they)\b.*")
_CONDITION = caseless(
    rf"\b(?:if|when|whenever|unless|except(?! (?:for )?{PICTURES})|exceptions?|until|while"
    r"|otherwise|however|usually|normally|generally|typically|mostly|often|sometimes|rarely"
    r"|occasionally|sparingly|ideally|prefer\w*|try|default|where|(?:on|upon) request|as needed"
    r"|as long as|depend\w*|exclud(?:ed|ing)|exempt|(?:is|are|'s) (?:fine|ok|okay)|appl(?:y|ies)"
    rf"|only (?:for|on|during))\b|{CONDITIONS}"
)
_PREPOSITION = (
    r"\b(?:in|on|for|to|with|during|inside|within|outside|at|about|around|after|before|over|via"
    rf"|from|as|that|which|only|not|instead|rather)\b|{SCOPES}"
)
_NARROWS = caseless(rf"{_PREPOSITION}|:")
_OPENS_SCOPE = caseless(rf"(?:just |especially )?(?:{_PREPOSITION})")
_AFRESH = caseless(r"(?:never|always|do not|don't|no|i|you|s?he)\b")
_MANNER = caseless(r"(?:be|stay|keep (?:it|things)|sound)\b")
_IDENTITY = caseless(r"(?:you are|you're|i am|i'm) (?:an? |(?-i:[A-Z]))")
_LABEL = caseless(
    r"^(?:(?:(?:hard|house|ground|my|your) )?rules?(?: \d+)?|style|tone|voice|format(?:ting)?"
    r"|length|do|important|note|critical|punctuation|brevity|boundaries|constraints?|speech"
    r"|(?:be|stay|keep it) \w+|emojis?(?=: .*(?:emoji|use))) ?[:—] ?"
)
_NEGATIVE_LABEL = caseless(
    r"^(?:(?:what |things )?(?:i |you |to )?(?:will )?(?:don't|do not|never|won't|must not|avoid)"
    r"(?: do)?|don'ts|forbidden|banned|prohibited): ?(?:(?:never|no|don't|do not) )?"
)
_EXAMPLE = caseless(r",? (?:such as|for example|i\.e\.?|e\.g\.?|like)[ :,].*?(?=, and |$)")
_BANS_A_THING = caseless(r"^(?:no|avoid) (?!\w+ing\b)|\b(?:never|not|don't) uses? ")
# In "no bold or dramatic claims", "bold" is not a noun.
_ADJECTIVES = ("bold", "markdown", "bullet", "table", "heading", "link", "question", "comma")
_NEGATING_JOINTS = ("without", "with no", "instead of", "rather than")

_DIVIDER = caseless(r"\b(?:separat|divid)[^.]{0,80}?(?<!\*)\*{3}(?![*\w])")
_ABOUT_REPLIES = caseless(r"\b(?:your|my|every|each|all) (?:\w+ )?(?:repl|respons|answer|messag)")


@dataclass(frozen=True)
class Compiled:
    """`complete` is whether the checks stand for everything that the rule says."""

    checks: tuple[Check, ...] = ()
    complete: bool = False


def compile_rule(wording: str) -> tuple[Check, ...]:
    """The checks that this wording asks for; empty when no program can check it."""
    return read_rule(inputs.text(wording, "The rule", may_be_empty=True)).checks


def read_rule(wording: str) -> Compiled:
    return _read_rule(wording) if len(wording) <= MAX_RULE_CHARACTERS else Compiled()


@lru_cache(maxsize=4096)
def _read_rule(wording: str) -> Compiled:
    stated = wording if _CONDITION.search(wording) else _BRACKETED_REASON.sub("", wording)
    text, lists = mask(_OWNS_TO_BEING_AI.sub(_WAYS_TO_OWN_IT, stated))
    for pattern, plain in _REWORDINGS:
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    parts = sentences(_AFTER_QUOTE.sub("\n", _EMPHASIS.sub("", text)))
    parts = [s.strip(" ,.!¡。！") for s in parts]
    parts = [s for s in parts if s.lower() not in ("", "ever", "never", "period", "always")]
    if is_one_off(text, len(parts)):
        general = (s for s in parts if not is_about_a_part(s, text))
        found = [check for sentence in general for check in _read_request(sentence, lists)]
        if _DIVIDER.search(wording):
            found = [replace(c, kind=DIVIDED) if c.kind == "paragraphs" else c for c in found]
        return Compiled(tuple(dict.fromkeys(found)))
    # "Unsure? Ask one question." is a condition too.
    if any(_CONDITION.search(s) or s.endswith(("?", "？")) for s in parts):
        return Compiled()
    checks: list[Check] = []
    complete, narrowed = True, False
    for sentence in parts:
        readings = (_read_sentence(s, lists) for s in (sentence, *translations(sentence)))
        reading = next((reading for reading in readings if reading.checks), Compiled())
        # After "Commit messages matter.", "Use lower case." is not about replies.
        if narrowed and not _ABOUT_REPLIES.search(sentence):
            reading = Compiled()
        if not reading.checks:
            if checks and _OPENS_SCOPE.match(sentence) and len(sentence.split()) <= 4:
                return Compiled()
            narrowed = narrowed or not _is_aside(sentence, parts_of(sentence))
        checks += reading.checks
        complete = complete and reading.complete
    return Compiled(tuple(dict.fromkeys(checks)), complete and bool(checks))


def _split(sentence: str) -> list[tuple[str, list[Part]]]:
    """Each clause's parts, after the joint that leads to it. A comma is the joint ""."""
    clauses: list[tuple[str, list[Part]]] = [(";", [])]
    for part in parts_of(mark_amounts(sentence)):
        if part.role == "joint":
            clauses.append((part.text, []))
        else:
            clauses[-1][1].append(part)
    return [(joint, parts) for joint, parts in clauses if parts]


def _inherits_negation(joint: str, parts: list[Part], in_or_list: bool) -> bool:
    """Whether the "never" of the clause before reaches this one."""
    if joint not in ("", "and", "or", "nor") or any(p.role in ("not", "banned") for p in parts):
        return False
    # "No emoji, English only" and "No emoji, use lowercase" go on to demand something.
    first = parts[0].role
    demands = first in ("verb", "reply", "cap", "subject", "include", "sign", "start", "end", "in")
    return in_or_list or not (
        demands or any(p.role in ("only", "every", "amount", "form") for p in parts)
    )


def _clauses(
    sentence: str, lists: dict[str, Listed], one_off: bool
) -> list[tuple[str, Clause, bool]]:
    """Each clause with its joint, and whether its negation comes from the clause before."""
    under_heading = _NEGATIVE_LABEL.match(sentence) is not None
    if under_heading and ";" in sentence and _is_list_of_things(sentence):
        sentence = sentence.replace(";", ",")
    pieces = _split(_NEGATIVE_LABEL.sub("never ", _LABEL.sub("", sentence)))
    clauses, negated = [], False
    for at, (joint, parts) in enumerate(pieces):
        in_or_list = under_heading or any(j in ("or", "nor") for j, _ in pieces[at:])
        inherits = negated and _inherits_negation(joint, parts, in_or_list)
        own = any(part.role in ("not", "banned") for part in parts)
        # "Never reply without emoji" is a double negative.
        negated = inherits or own or (joint in _NEGATING_JOINTS and not negated)
        clauses.append((joint, Clause(tuple(parts), lists, negated, one_off), inherits))
    return clauses


def _is_list_of_things(sentence: str) -> bool:
    """As in "Never: emoji; lists", but not in "Never: emoji; use lists instead"."""
    return all(p.role in ("thing", "joint") for p in parts_of(_NEGATIVE_LABEL.sub("", sentence)))


def _read_request(sentence: str, lists: dict[str, Listed]) -> list[Check]:
    if re.match(r"(?i)if\b|unless\b|when\b|(?:for )?example", sentence):
        return []
    if not re.search(QUOTES, sentence):
        sentence = _EXAMPLE.sub("", sentence)
    return [c for _, clause, _ in _clauses(sentence, lists, True) for c in read_clause(clause)[0]]


def _read_sentence(sentence: str, lists: dict[str, Listed]) -> Compiled:
    stated = _REASON.sub("", sentence)
    checks: list[Check] = []
    verb_is_known, complete, previous = False, stated == sentence, None
    for joint, clause, inherits in _clauses(stated, lists, False):
        text = " ".join(part.text for part in clause.parts)
        doubled = joint == "without" and not clause.negated
        if doubled or joint == "then" or (joint == "or" and not inherits):
            return Compiled()
        found, whole = read_clause(clause)
        # In "never dodge complaints or questions", the noun belongs to an unknown verb.
        if not inherits or clause.parts[0].role in ("verb", "include"):
            verb_is_known = bool(found or _BANS_A_THING.search(text))
        elif not verb_is_known:
            found = []
        if not found:
            known = all(
                part.role in NEUTRAL or part.role == "other language" for part in clause.parts
            )
            whole = known and not clause.all("manner", "saying") and not inherits
            if not known and _may_narrow(text, joint, clause, previous if checks else None):
                return Compiled()
            if known and _picks_out_replies(clause):
                return Compiled()
        checks += found
        complete, previous = complete and whole, clause
    return Compiled(tuple(checks), complete)


def _picks_out_replies(clause: Clause) -> bool:
    """As in "In formal replies, no emoji"."""
    return clause.parts[0].role in ("in", "to") and bool(clause.all("manner"))


def _is_aside(text: str, parts: list[Part]) -> bool:
    """Whether words that gave no check leave those after them as general as they read."""
    if all(part.role in NEUTRAL or part.role == "joint" for part in parts):
        return not _OPENS_SCOPE.match(text)
    if _IDENTITY.match(text):
        return True
    return bool(_AFRESH.match(text) or _MANNER.match(text)) and not _NARROWS.search(text)


def _may_narrow(text: str, joint: str, clause: Clause, previous: Clause | None) -> bool:
    if previous is None:
        # 'Say "folks", not "guys"' names what to say instead.
        offers = all(part.role in NEUTRAL or part.role == "terms" for part in clause.parts)
        return not (offers or _is_aside(text, list(clause.parts)))
    # In "No emoji and no tables on Discord", the scope may belong to both.
    shares_scope = joint in ("", "and") and clause.all("thing", "form", "amount")
    if _AFRESH.match(text) or (clause.parts[0].role == "verb" and joint == "and"):
        return bool(shares_scope and _NARROWS.search(text))
    if joint == "but" or clause.all("amount", "language", "may"):
        return True
    if joint in (";", "—", "–", "-", "--"):
        return _OPENS_SCOPE.match(text) is not None
    return bool(_NARROWS.search(text)) or previous.parts[-1].text in _ADJECTIVES
