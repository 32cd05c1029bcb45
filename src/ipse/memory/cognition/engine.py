"""A chat model's second reading of a message, which can add facts and can take none away.

A small model quotes fragments, passes over facts, and takes requests for them. So it only points
at the statements that the local rules left as remarks, and each is then kept whole.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from ipse.memory.cognition.claims import opaque
from ipse.memory.cognition.clause_facts import make_fact
from ipse.memory.cognition.clauses import Clause, supposes
from ipse.memory.cognition.extraction import MAX_FACTS
from ipse.memory.cognition.fact import Extraction, Fact
from ipse.memory.cognition.normal_form import content, plain
from ipse.memory.cognition.remarks import read_remark, tells
from ipse.memory.cognition.significance import Temper
from ipse.models.ask import Ask, with_control
from ipse.models.prompt import Prompt

_MESSAGE_CHARS = 4_000
_MAX_QUOTES = 50
_HARMLESS = "The library opens at ten."
_PROMPT = Path(__file__).with_suffix(".txt")


@dataclass(frozen=True)
class Quote:
    source: str


@dataclass(frozen=True)
class Facts:
    facts: list[Quote | str]


def reread(
    ask: Ask, local: Extraction, *, at: datetime, temper: Temper, user: str | None = None
) -> Extraction:
    """`local`, with the remarks that the model points at made facts.

    The model never sees the reply or pasted material, and is not asked if it could add nothing.
    """
    told = [remark for remark in local.remarks if tells(remark)]
    if not told or any(supposes(plain(remark)) for remark in local.remarks):
        return local
    message = local.own_words[:_MESSAGE_CHARS]

    def in_message(answer: Facts) -> list[str]:
        listed = answer.facts[:_MAX_QUOTES]
        quotes = (plain(fact if isinstance(fact, str) else fact.source) for fact in listed)
        found = [quote for quote in quotes if content(quote) and quote in plain(message)]
        if answer.facts and not found:
            raise ValueError("Each source must be copied exactly from the message.")
        return found

    prompt = Prompt(_PROMPT, {"message": message})
    question = partial(ask, prompt, Facts, user=user, check=in_message, answer_tokens=600)
    control = partial(ask, Prompt(_PROMPT, {"message": _HARMLESS}), Facts, answer_tokens=600)
    grounded = in_message(with_control(question, control))
    chosen = [
        remark
        for remark in told
        if any(quote in plain(remark) or plain(remark) in quote for quote in grounded)
    ][: MAX_FACTS - len(local.facts)]
    return replace(
        local,
        facts=(*local.facts, *(_promoted(remark, at, temper) for remark in chosen)),
        remarks=tuple(remark for remark in local.remarks if remark not in chosen),
    )


def _promoted(remark: str, at: datetime, temper: Temper) -> Fact:
    """The grammar could not read it, so it claims nothing that could retire another memory."""
    said = plain(remark)
    fact = make_fact(Clause(remark, remark, said), "fact", at, temper, [opaque(said)])
    return replace(fact, significance=max(fact.significance, read_remark(remark).significance))
