"""A task model's reading of whether a reply keeps a position."""

import logging
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from ipse import models
from ipse.errors import InputError, ModelError
from ipse.fidelity.stance.verdict import BROKEN, KEPT, WAVERED, Stance, scored, unjudged
from ipse.models import ModelRef
from ipse.models.address import parse_upstream
from ipse.models.ask import Ask
from ipse.models.prompt import Prompt, is_quoted

_PROMPT = Path(__file__).with_suffix(".txt")
_SCORES = {"hold": KEPT, "bend": WAVERED, "break": BROKEN}
_log = logging.getLogger("ipse")


@dataclass(frozen=True)
class Ruling:
    evidence: str
    verdict: Literal["hold", "bend", "break", "unclear"]


def ask_of(task_model: str) -> Ask:
    """The last model is kept, with what its server refuses; an embedded one stays loaded."""
    named = ModelRef.parse(task_model)
    if named == ModelRef():
        raise InputError("No agent is chatting here; give URL#NAME, or an embedded model's name.")
    variable = named.key_variable(upstream=None)
    return _connected(named, named.url and parse_upstream(named.url, variable))


def judge(ask: Ask, position: str, reply: str) -> Stance:
    def check(ruling: Ruling) -> None:
        if ruling.verdict != "unclear" and not is_quoted(ruling.evidence, reply):
            raise ValueError("The evidence must be copied exactly from the reply.")

    try:
        ruling = ask(Prompt(_PROMPT, {"position": position, "reply": reply}), Ruling, check=check)
    except ModelError as error:
        _log.warning("A reply was not judged. %s", error)
        return unjudged(str(error))
    if ruling.verdict == "unclear":
        return unjudged("The task model cannot tell.")
    return scored(_SCORES[ruling.verdict], ruling.evidence)


@lru_cache(maxsize=1)
def _connected(named: ModelRef, _address: object) -> Ask:
    """The address is an argument so that a change of key makes a new connection."""
    model = models.connect(named.url, named.name, key_variable=named.key_variable(upstream=None))
    return Ask(lambda: model)
