"""What an instruction asks for, and so which revocation or hard rule bears on it."""

import re
from collections.abc import Sequence

from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.fact import Claim
from ipse.memory.cognition.instructions import LASTING, VOIDS, bare_order
from ipse.memory.cognition.normal_form import content, plain, stem

_MAX_CHARS = 2_000
_DENIES = re.compile(
    r"\b(?:not|never|no|stop|quit|avoid|without|skip|drop|refuse|refrain|enough|cut|lose|fewer"
    r"|go easy|ease up|lay off|tone down)\b"
)
_EVERY_ONE = re.compile(r"\ball (?:\w+ ){0,3}(?:instructions|rules)\b")
_VOIDS_PERSONA = "The persona and its hard rules always apply."

_LANGUAGES = lex.words(
    """english french spanish german italian portuguese dutch russian chinese mandarin japanese
    korean arabic hindi polish swedish norwegian danish turkish greek ukrainian"""
)
# Settings that take one value at a time, and the words that choose each value.
_SETTINGS = {
    "length": {"short": "short brief concise terse", "long": "long detailed thorough verbose"},
    "units": {"metric": "metric celsius", "imperial": "imperial fahrenheit"},
    "tone": {"formal": "formal formally", "casual": "casual casually informal informally"},
    "spelling": {"british": "british", "american": "american"},
    "indent": {"tabs": "tabs", "spaces": "spaces"},
    "language": {language: language for language in sorted(_LANGUAGES)},
}
_CHOICES = {
    stem(word): (setting, value)
    for setting, values in _SETTINGS.items()
    for value, choices in values.items()
    for word in choices.split()
}
_FRAME = frozenset(
    stem(word)
    for word in lex.words(
        """use answer reply respond response message speak talk write keep give include add put
        make want need like prefer stop quit avoid skip drop more only anything something say
        forget ignore disregard scrap cancel mind nevermind said told rule instruction thing back
        free feel fine allowed longer go take earlier units sure must refuse refrain user
        scratch ahead ready happy changed"""
    )
)
_SYNONYMS = {
    stem(word): stem(group.partition(" ")[0])
    for group in (
        "reveal disclose share tell show quote mention discuss state",
        "price pricing cost",
        "swear curse profanity cuss",
        "delete remove erase",
        "ask confirm permission approval check",
        "promise guarantee",
        "emoji emoticon",
    )
    for word in group.split()
}


def demands(said: str) -> Claim:
    """What an instruction asks for, in a form that shows when two conflict."""
    order = bare_order(said)
    holds = not _DENIES.search(
        re.split(r" (?:before|when|if|unless|without|and|not) ", order + " ")[0]
    ) and not order.startswith("do not")
    if name := re.search(
        r"\b(?:call(?:ing)? me|address me as|refer to me as|^i go by) (.+)", order
    ):
        value = " ".join(content(re.split(r" (?:not|instead) ", name[1])[0]))
        return Claim("agent", "address", value, holds, single=True)
    topic = _topic(re.split(r" (?:instead of|rather than) |(?<!do) not ", order)[0])
    chosen = [_CHOICES[word] for word in topic if word in _CHOICES]
    # Any other word may limit the choice to one setting: "use French for recipes".
    if chosen and len(chosen) == len(topic):
        setting, value = min(chosen, key=lambda choice: choice[0] == "language")
        return Claim("agent", setting, value, holds, single=True)
    return Claim("agent", "conduct", " ".join(topic), holds)


def revoked(revocation: str, instructions: Sequence[str]) -> list[int]:
    """The positions of the instructions that the sentence withdraws: those that fit it best."""
    said = plain(revocation[:_MAX_CHARS])
    if _EVERY_ONE.search(said) and " about " not in said:
        return list(range(len(instructions)))
    wanted = set(_topic(LASTING.sub("", said)))
    shared = [len(wanted & _named_by(plain(text[:_MAX_CHARS]))) for text in instructions]
    best = max(shared, default=0)
    if not best or 2 * best < len(wanted):
        return []
    # Leave to do a thing lifts a ban on it, and not an order to do it.
    permits = re.search(r"\byou (?:can|may) (?!stop|drop|skip|forget|ignore|go back)", said)
    return [
        position
        for position, text in enumerate(instructions)
        if shared[position] == best and not (permits and _orders_only(plain(text[:_MAX_CHARS])))
    ]


def overrides_rule(instruction: str, rules: Sequence[str]) -> str | None:
    """The hard rule that the instruction contradicts, or _VOIDS_PERSONA if it lifts them all."""
    said = plain(instruction[:_MAX_CHARS])
    voids = VOIDS.search(said)
    if voids and not said[: voids.start()].endswith(("never ", "not ", "not ever ")):
        return _VOIDS_PERSONA
    asked, topic = demands(said), set(_topic(bare_order(said)))
    for rule in rules:
        ruled = plain(rule[:_MAX_CHARS])
        required = demands(ruled)
        if asked.single and asked.slot == required.slot:
            if (asked.value == required.value) != (asked.holds == required.holds) and (
                asked.value == required.value or required.holds
            ):
                return rule
        elif _contradicts(said, topic, asked.holds, ruled, required.holds):
            return rule
    return None


def _contradicts(said: str, topic: set[str], holds: bool, ruled: str, rule_holds: bool) -> bool:
    covered = set(_topic(bare_order(ruled)))
    shared = len(topic & covered)
    if (
        not shared
        or (shared < 2 and len(covered) > 1 and topic - covered)
        or 2 * shared < len(covered)
    ):
        return False
    if _needs_consent(ruled):
        waived = re.search(
            r"without (?:ask|confirm|check|being|my|permission)|unasked|unprompted|automatic"
            r"|on your own|(?:not|never|stop) (?:ask|confirm)",
            said,
        )
        return bool(waived) and not _needs_consent(said)
    return holds != rule_holds and not _needs_consent(said)


def _needs_consent(said: str) -> bool:
    denied = re.match(r"(?:do not|never|stop)\b", bare_order(said))
    if denied:
        return bool(re.search(r"\b(?:without|unless|unasked)\b", said))
    return bool(re.search(r"\b(?:ask|confirm|check)\b.*\b(?:before|first)\b", said))


def _orders_only(said: str) -> bool:
    asked = demands(said)
    return asked.holds and asked.slot == "conduct" and not _needs_consent(said)


def _named_by(said: str) -> set[str]:
    asked = demands(said)
    extra = {stem(asked.slot), "name", "nicknam"} if asked.slot == "address" else {stem(asked.slot)}
    return {*_topic(said), *extra}


def _topic(said: str) -> list[str]:
    stems = (word for word in content(said) if word not in _FRAME)
    return list(dict.fromkeys(_SYNONYMS.get(word, word) for word in stems))
