"""How a new fact bears on an old one. In doubt they are unrelated, and both are kept."""

from collections.abc import Sequence
from hashlib import blake2b

from ipse.memory.cognition import lexicon as lex
from ipse.memory.cognition.claims import USING
from ipse.memory.cognition.fact import Claim, Fact, Relation
from ipse.memory.cognition.normal_form import content, plain, stem

_MAX_TOPICS = 8
_WHEN = frozenset(map(stem, lex.TIME_WORDS))
_PARAPHRASE = frozenset(map(stem, lex.words("love like enjoy adore hate dislike stand own got")))
_REGIONS = frozenset(map(stem, lex.COUNTRIES))


def relate(new: Fact, old: Fact) -> Relation:
    """`old` is replaced only if none of its claims is left standing."""
    if new.by_agent != old.by_agent or set(new.topics).isdisjoint(old.topics):
        return "unrelated"
    if _repeats(new, old):
        return "same"
    if old.claims and all(any(_displaces(n, o) for n in new.claims) for o in old.claims):
        return "replaces"
    return "unrelated"


def topics_of(text: str, claims: Sequence[Claim]) -> tuple[str, ...]:
    digest = blake2b(_wording(text).encode(), digest_size=8).hexdigest()
    keys = [key for claim in claims if claim.current for key in _keys(claim)]
    return tuple(dict.fromkeys([digest, *keys]))[:_MAX_TOPICS]


def _keys(claim: Claim) -> list[str]:
    if claim.single or claim.slot.endswith(("home", "origin", ":number", ":make")):
        return [f"{claim.subject}|{claim.slot}"]
    slot = "using" if claim.slot in USING else claim.slot
    things = sorted(_things(claim))
    # A long value is only ever matched whole, so it needs one key.
    parts = things if 0 < len(things) <= 2 else [" ".join(things)]
    return [f"{claim.subject}|{slot}|{part}"[:120] for part in parts]


def _things(claim: Claim) -> set[str]:
    return {w for w in claim.value.split() if w not in _WHEN and w != ">" and not w[0].isdigit()}


def _wording(text: str) -> str:
    spoken = [word for word in plain(text).split() if word not in ("really", "still", "btw", "lol")]
    return " ".join(spoken) or text


def _repeats(new: Fact, old: Fact) -> bool:
    if new.happened != old.happened:
        return False
    if _wording(new.text) == _wording(old.text):
        return new.about == old.about
    if {claim[:5] for claim in new.claims} != {claim[:5] for claim in old.claims}:
        return False
    if not new.claims or not all(claim.current and claim.value for claim in new.claims):
        return False
    if new.kind == "instruction":
        return all(claim.single for claim in new.claims)
    said, before = plain(new.text), plain(old.text)
    relations = set(said.split()) & (lex.PREPOSITIONS | lex.NEGATIONS - {"not"} | {"or"})
    return relations <= {*before.split(), "at", "for"} and set(content(said)) <= {
        *content(before),
        *_PARAPHRASE,
    }


def _displaces(new: Claim, old: Claim) -> bool:
    if not (new.current and old.current) or new.subject != old.subject:
        return False
    # One may have several sisters or dogs, so only news of a change is surely about the same one.
    if new.subject in lex.COMPANIONS - lex.ONE_OF_A_KIND and not new.change:
        return False
    fresh, stale = set(new.value.split()), set(old.value.split())
    if new.slot == "ended":
        # The last noun names the thing: selling a car does not end a car seat.
        things = [word for word in old.value.split() if word in _things(old)]
        return old.holds and old.slot in USING and bool(fresh & set(things[-1:])) and fresh <= stale
    if new.slot != old.slot:
        return old.slot == "ended" and new.slot in USING and new.holds and fresh == stale
    if new.holds != old.holds:
        if fresh == stale:
            return True
        ends = new.change and new.slot != "like" and (bool(fresh) or new.single or not _things(old))
        return old.holds and (ends or (new.single and bool(fresh))) and fresh <= stale
    if not new.holds:
        return False
    if new.single:
        # "Portugal" may be where "Lisbon" is, and "nurse" what a "senior nurse" is.
        wider = new.slot in ("home", "origin") and _REGIONS.isdisjoint(
            fresh
        ) != _REGIONS.isdisjoint(stale)
        return not (fresh <= stale or stale <= fresh or (wider and not new.change))
    if new.slot == "prefer":
        return " > " in new.value and new.value.split(" > ")[::-1] == old.value.split(" > ")
    return _recounts(new, fresh ^ stale, fresh, stale)


def _recounts(new: Claim, differing: set[str], fresh: set[str], stale: set[str]) -> bool:
    """Whether the two say the same thing with another number."""
    if fresh <= stale or stale <= fresh or not all(word[0].isdigit() for word in differing):
        return False
    counted = new.slot == "have" and new.value[0].isdigit() and "old" not in fresh
    return counted or new.change
