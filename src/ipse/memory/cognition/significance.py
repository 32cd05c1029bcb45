"""How much a fact matters, on the five bands of Soul Protocol §3.2."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.fact import Claim, Kind

_CORE = re.compile(
    r"\b(?:my (?:name|pronouns|birthday)|i was born|diabet\w+|epilep\w+|asthma\w*|autis\w+|adhd"
    r"|i am (?:gay|lesbian|bi|bisexual|trans\w*|deaf|blind|muslim|jewish|christian|hindu|sober))\b"
)
_LIFE = re.compile(
    r"\b(?:died|passed away|funeral|pregnant|married|wedding|divorc\w+|engaged|diagnos\w+|cancer"
    r"|surgery|depress\w+|anxiety|therapy|medication|fired|laid off|graduated|retired|promot\w+"
    r"|vegan|vegetarian|broke up|miscarriage|hospital|adopted)\b"
)
_PASSING = re.compile(
    r"\b(?:today|tonight|this (?:morning|afternoon|evening)|at the moment|right now|brb"
    r"|(?:am|feel|feeling) (?:\w+ ){0,2}(?:tired|hungry|bored|sleepy|busy|late|cold|confused))\b"
)
# How the speaker is, or what they are doing, at this moment; or talk about the chat itself.
_FLEETING = re.compile(
    rf"^i am (?:{lex.either(lex.FILLERS)} )*{lex.either(lex.FEELINGS)}$"
    r"|^i feel (?:\w+ ){0,2}\w+$|^i am just \w+ing\b|^i (?:may|might|need (?:an?|another) \w+$)"
    r"|\bi am (?:not sure|on (?:the|a|my) (?:train|bus|way|phone)\b)|\byour (?:\w+ )?(?:message"
    r"|answer|reply)\b|^i have (?:\w+ ){1,2}minutes$"
)
_LIFE_SLOTS = ("home", "employer", "job", "partner", "status", "age", "origin")


@dataclass(frozen=True)
class Temper:
    """Who is listening, and how the speaker feels."""

    valence: float = 0
    arousal: float = 0
    ocean: Mapping[str, float] | None = None


CALM = Temper()


def significance(kind: Kind, said: str, claims: Sequence[Claim], temper: Temper) -> float:
    identifies = _CORE.search(said) or any(claim[:2] == ("user", "name") for claim in claims)
    if kind in ("allergy", "boundary", "instruction") or (kind == "fact" and identifies):
        return 0.95
    social = not lex.COMPANIONS.isdisjoint(said.split())
    lasting = any(claim.current for claim in claims)
    if _LIFE.search(said) or any(c.current and c.slot in _LIFE_SLOTS for c in claims):
        base = 0.78
    elif _PASSING.search(said) or _FLEETING.search(said):
        base = 0.4 if social or kind != "fact" else 0.22
    elif social:
        base = 0.74 if lasting else 0.6
    else:
        base = 0.42 if kind == "event" else 0.6

    def lean(trait: str) -> float:
        return (temper.ocean or {}).get(trait, 0.5) - 0.5

    feeling = abs(temper.valence) * (0.5 + max(temper.arousal, 0) / 2)
    score = base + 0.2 * feeling * (
        1 + lean("neuroticism" if temper.valence < 0 else "extraversion")
    )
    if social:
        score += 0.06 * (lean("agreeableness") + lean("extraversion"))
    else:
        score += 0.1 * lean("conscientiousness" if kind in ("promise", "event") else "openness")
    # Feeling alone never makes a memory permanent.
    return round(min(max(score, 0.05), 0.89), 3)
