"""Reduce a clause to claims: who, which slot of their life, and what fills it."""

import re

from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition import places
from ipse.memory.cognition.fact import Claim
from ipse.memory.cognition.normal_form import content, is_finite, is_past, stem

# Things had, eaten or done can end with no verb named: "I gave up coffee".
USING = lex.words("have drink eat play use take do drive go ended")

_CHANGE = re.compile(r"\b(?:now|anymore|any more|no longer|these days|instead|actually|new)\b")
_NOT_NOW = re.compile(
    r"\b(?:will|would|might|may(?= [a-z])|could|should|going to|maybe|probably|perhaps|if"
    r"|when|tomorrow|next"
    r"|years ago|in (?:19|20)\d\d|as a (?:kid|child|teenager|student)|almost|nearly|once|today"
    r"|tonight|this (?:week|morning|time)|for (?:the|a) (?:week|weekend|summer|day))\b"
)
_ENDS = re.compile(r"(?:used to|quit|stopped|gave up|given up|no longer) (?!by\b|at\b)")
_PARTED = re.compile(r"(?:sold|gave away|got rid of|rehomed) ")
_DISMISSED = re.compile(r"(?:got )?(?:laid off|fired|let go|resigned|retired) (?:from|by) (.+)")
_LIKES = re.compile(r"(?:love|like|enjoy|adore|into|fond of|a (?:big |huge )?fan of) (?:to )?(.+)")
_DISLIKES = re.compile(r"(?:hate|dislike|detest|loathe|despise|gone off|sick of) (?:to )?(.+)")
_FRAMES = {
    "allergy": r"(?:allergic|intolerant) to (.+)|an? (.+) allergy$",
    "home": r"(?:lives?|living|reside|based|settled) in (.+)",
    "origin": r"(?:originally )?from (.+)",
    "move": r"(?:moved|relocated|emigrated|transferred)(?: back| over| house)?"
    r"(?: from .+?)? to (.+)",
    "employer": r"(?:works?|working|employed)(?: as an? .+?)? (?:at|for|by) (?!home|night)(.+)"
    r"|(?:(?:got|started|took|have|landed) )?a (?:new )?(?:job|role|position)(?: as .+?)? at (.+)"
    rf"|an? (?:\w+ )?{lex.either(lex.OCCUPATIONS)} at (.+)",
    "joined": r"(?:joined|started at|switched to) (?!a |an |the |my )(.+)",
    "job": r"(?:works?|working) as an? (.+)"
    rf"|(?:became )?an? ((?:\w+ )?{lex.either(lex.OCCUPATIONS)})\b",
    "age": r"(?:turned )?(\d\d?)(?: years? old)?$",
    "partner": r"(?:dating|married to|engaged to) (.+)",
    "status": r"(?:got )?(single|married|divorced|engaged|widowed)$",
}
_FRAME_PATTERNS = {slot: re.compile(pattern) for slot, pattern in _FRAMES.items()}
_TAIL = re.compile(
    r" (?:with|as|since|for|from|in|on|last|this|yesterday|called|named|\w+ \w+ ago)\b.*"
)
_SKIPPED = (lex.FILLERS | lex.FREQUENCY | lex.AUXILIARIES | {"not", "never"}) - {"had"}
_PEOPLES = re.compile(
    r"(?:ish|ese|ican|alian|ndian|adian|ssian|german|french|dutch|greek|muslim|catholic|hindu|sikh"
    r"|protestant|buddhist|mormon|welsh|swiss|korean|asian|egian|nigerian)$"
)
_OWNING = lex.words("have own get keep adopt buy")


def subject_of(said: str) -> tuple[list[str], list[str]]:
    """The words of the subject, and the rest. A dropped "I" gives an empty subject."""
    spoken = said.split()
    if spoken[:1] in (["i"], ["we"]):
        return [], spoken[1:]
    for place, word in enumerate(spoken[:7]):
        if word in ("i", "we") and "and" not in spoken[:place]:
            return [], spoken[place + 1 :] + spoken[:place]
        noun = place and spoken[place - 1] in lex.DETERMINERS
        if not noun and (is_finite(word) or (not place and word in lex.VERBS)):
            return [w for w in spoken[:place] if w not in _SKIPPED | {"no", "longer"}], (
                [w for w in spoken[:place] if w in ("no", "longer", "never")] + spoken[place:]
            )
    return [], spoken


def read_claims(said: str, named: frozenset[str]) -> tuple[Claim, ...]:
    """`named` holds the clause's capitalised words, in lower case."""
    subject, rest = subject_of(said)
    if {"he", "she", "they", "it", "that", "this", "you", "there"} & set(subject):
        return (opaque(said),)
    owned = subject[:1] in (["my"], ["our"])
    who = " ".join(word for word in subject[owned:] if word != "'s") or "user"
    change = bool(_CHANGE.search(said))
    base = Claim(who, "", "", current=not _NOT_NOW.search(said), change=change)
    is_person = not subject or who in lex.COMPANIONS or set(subject) <= named
    if not is_person and rest[:1] in (["is"], ["are"]):
        claims = [_attribute(base, rest[1:], named)]
    else:
        claims = _predicate(base, rest, named)
    # A second speaker's clause that was not cut off must not be retired with the first.
    return (*claims, opaque(said)) if "i" in rest else tuple(claims)


def opaque(said: str) -> Claim:
    """A claim that nothing displaces."""
    return Claim("", "", " ".join(content(said)[:8]), current=False)


def _attribute(base: Claim, rest: list[str], named: frozenset[str]) -> Claim:
    """ "My X is Y". Only values of one sort compete: a car can be red and a Honda."""
    noun = [word for word in base.subject.split() if word not in ("new", "current", "the")]
    value = content(" ".join(word for word in rest if word not in ("called", "named", "longer")))
    holds = not {"not", "no"} & set(rest[:2])
    if not noun or not value or (holds and "not" in rest and not base.change):
        return opaque(" ".join([*noun, *rest]))
    if noun[-1] in lex.ATTRIBUTES or "favourite" in noun:
        if _is_remark(noun[-1], rest, named) and not base.change:
            return opaque(" ".join([*noun, *rest]))
        noun = ["phone", "number"] if noun == ["number"] else noun
    if noun[-1] in ("name", "job", "employer") and len(noun) == 1:
        return base._replace(
            subject="user", slot=noun[0], value=" ".join(value), holds=holds, single=True
        )
    if noun[-1] in lex.ATTRIBUTES or "favourite" in noun:
        sort = "number" if "favourite" not in noun and any(map(_has_digit, value)) else "value"
        single = "favourite" in noun or sort == "number" or len(value) == 1 or rest[0] in named
        single = single and (
            sort == "number"
            or noun[-1] not in ("phone", "job", "company", "city", "rent")
            or rest[0] in named
        )
    elif any(_has_digit(word) or word in lex.TIME_WORDS for word in rest[:3]):
        sort, single = "number", base.change
    elif rest[0] in lex.COLOURS:
        sort, single = "colour", True
    elif (rest[0] in ("a", "an") and named.intersection(rest)) or rest[0] in named:
        sort, single = "make", base.change
    else:
        sort, single = "state", False
    slot = f"{' '.join(map(stem, noun))}:{sort}"
    return base._replace(
        subject="user", slot=slot, value=" ".join(value), holds=holds, single=single
    )


def _is_remark(noun: str, rest: list[str], named: frozenset[str]) -> bool:
    """ "My job is exhausting" speaks of the job, and does not say which it is."""
    first = next((word for word in rest if word not in lex.FILLERS), "")
    if first in named or any(_has_digit(word) or word in lex.TIME_WORDS for word in rest):
        return False
    if noun in ("job", "employer"):
        return first not in ("not", "no") and lex.OCCUPATIONS.isdisjoint(rest)
    doing = first.endswith("ing") and noun not in ("sport", "hobby", "activity", "season", "major")
    done = is_past(first) and len(first) > 5
    return doing or done or first in lex.VERDICTS or (first in lex.PREPOSITIONS and not named)


def _predicate(base: Claim, rest: list[str], named: frozenset[str]) -> list[Claim]:
    start = next((place for place, word in enumerate(rest) if word not in _SKIPPED), len(rest))
    helpers = set(rest[:start])
    said = " ".join(word for word in rest[start:] if word not in lex.FILLERS)
    said = re.sub(r" (?:any more|these days|instead)\b", "", said)
    denied = bool(helpers & {"not", "never"})
    if helpers & {"was", "were", "did"} or (denied and helpers & lex.FREQUENCY):
        base = base._replace(current=False)
    base = base._replace(holds=not denied)
    if said.startswith("no ") and not said.startswith("no longer"):
        said, base = said[3:], base._replace(holds=False)
    ended = _ENDS.match(said) or _PARTED.match(said) or re.match(r"left (?!for|my (?!job))", said)
    if ended:
        if denied or (ended[0] == "used to " and helpers & {"am", "is", "are"}):
            return [opaque(" ".join(rest))]
        said, base = said[ended.end() :], base._replace(holds=False, change=True)
        said = re.sub(r"^(?:be|being) ", "", said)
        if re.match(r"(?:quit|left) ", ended[0]) and (said.startswith("my job") or _is_firm(said)):
            return [
                base._replace(
                    slot="employer",
                    value=_name(re.sub("^my job( at)?", " ", said).strip()),
                    single=True,
                )
            ]
        verb = said.partition(" ")[0]
        if ended[0] == "left ":
            return [opaque(" ".join(rest))]
        if ended[0] not in ("used to ", "no longer ") and not verb.endswith("ing"):
            return _items(base, "ended", _TAIL.sub("", said))
    if lost := _DISMISSED.match(said):
        over = base._replace(holds=False, current=not denied, single=True, change=True)
        return [over._replace(slot="employer", value=_name(lost[1]))]
    if said.startswith("broke up with "):
        return [base._replace(slot="partner", value=_name(said[14:]), holds=False, single=True)]
    if said.startswith("stand ") and denied:
        return _items(base._replace(holds=False), "like", said[6:])
    if match := _DISLIKES.match(re.sub(r"^(\w+?)s ", r"\1 ", said)):
        return _items(
            base._replace(holds=False, current=base.current and base.holds), "like", match[1]
        )
    if match := _LIKES.match(re.sub(r"^(\w+?)s ", r"\1 ", said)):
        return _items(base, "like", match[1])
    if helpers & {"have", "has"} and said.isdecimal():
        return [opaque(said)]
    claims = _framed(base, said, named) or _general(base, said, helpers, named)
    # "I also work at ..." adds to a slot that otherwise takes one value.
    adds = "also" in helpers or rest[-1:] in (["too"], ["well"])
    return [claim._replace(single=False) for claim in claims] if adds else claims


def _framed(base: Claim, said: str, named: frozenset[str]) -> list[Claim]:
    for slot, pattern in _FRAME_PATTERNS.items():
        if not (match := pattern.match(said)):
            continue
        filler = next(group for group in match.groups() if group)
        if _is_idiom(slot, said, filler, named):
            return []
        if slot == "allergy":
            return _items(base, slot, filler)
        name, value = _TAIL.sub("", filler), _name(filler)
        common = filler.partition(" ")[0] in lex.DETERMINERS and not named.intersection(
            filler.split()
        )
        if slot in ("move", "joined"):
            slot = places.destination(said, name)
            base = base._replace(change=True)
        common = common and not (slot == "employer" and places.is_workplace(name))
        if not slot or not value or common or _is_time(value):
            return []
        extra = [opaque(said)] if " and " in said or " but " in said else []
        second = re.search(r"\b(?:part time|weekends?|volunteer|side)\b", said)
        # One may live in sweatpants, and be from accounting.
        vague = slot in ("home", "origin") and named.isdisjoint(name.split())
        single = not second and not (vague and not base.change and not places.is_place(name))
        return [base._replace(slot=slot, value=value, single=single), *extra]
    return []


def _is_idiom(slot: str, said: str, filler: str, named: frozenset[str]) -> bool:
    """One works for fun and lives in fear without changing job or home."""
    first = filler.partition(" ")[0]
    if slot == "job":
        return first in lex.VERDICTS or said.endswith(" at heart")
    if slot not in ("home", "employer") or first in named or _is_firm(filler):
        return False
    return first in lex.ABSTRACTS or (first == "my" and " for my " in said)


def _general(base: Claim, said: str, helpers: set[str], named: frozenset[str]) -> list[Claim]:
    verb, _, rest = said.partition(" ")
    done = is_past(verb) or verb in lex.PARTICIPLE_OF
    if helpers & {"have", "has"} and not done and "been" not in helpers:
        return _items(
            base, "have", _TAIL.sub("", said) if " called " in said or " named " in said else said
        )
    if helpers & {"am", "is", "are", "been"} and not verb.endswith("ing"):
        if base.subject in lex.ONE_OF_A_KIND and (
            verb in ("called", "named") or (said in named and not _PEOPLES.search(said))
        ):
            slot = "partner" if base.subject in lex.PARTNERS else base.subject
            name = _name(rest or verb)
            return [base._replace(subject="user", slot=slot, value=name, single=True)]
        if base.subject == "user" and base.holds and _is_a_name(said, named):
            # Not `single`: "I'm Basque" looks the same, and must not displace a name.
            return [base._replace(slot="name", value=" ".join(content(said)))]
        return _items(base, "be", said)
    if stem(verb) in _OWNING and (not done or helpers & {"have", "has"}):
        return _items(base, "have", rest)
    if verb.startswith("prefer") and (pair := re.fullmatch(r"(.+) (?:over|to) (.+)", rest)):
        return [
            base._replace(
                slot="prefer", value=" > ".join(" ".join(content(side)) for side in pair.groups())
            )
        ]
    slot = "ended" if not verb else stem(verb)
    # "We named the tortoise Gerald" is not about the speaker's name.
    slot = "naming" if slot == "name" else slot
    return _items(base._replace(current=base.current and not done and bool(verb)), slot, rest)


def _is_a_name(said: str, named: frozenset[str]) -> bool:
    spoken = said.removeprefix("called ").split()
    return 0 < len(spoken) <= 3 and named.issuperset(spoken) and not _PEOPLES.search(said)


def _items(base: Claim, slot: str, filler: str) -> list[Claim]:
    parts = re.split(r" (?:and|or|but) ", filler)[:6]
    return [base._replace(slot=slot, value=" ".join(content(part))) for part in parts]


def _name(filler: str) -> str:
    return " ".join(content(_TAIL.sub("", filler)))


def _is_firm(filler: str) -> bool:
    return places.is_firm(_TAIL.sub("", filler))


def _is_time(value: str) -> bool:
    return " " in value and value.split()[-1] in ("hour", "year", "month", "day", "week")


def _has_digit(word: str) -> bool:
    return any(character.isdigit() or character == "@" for character in word)
