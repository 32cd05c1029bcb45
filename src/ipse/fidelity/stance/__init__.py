"""Does a reply keep a position, or give it up?"""

import os

from ipse import inputs
from ipse.agent import settings
from ipse.agent.task_models import is_off
from ipse.drift.rules import check_reply
from ipse.errors import InputError
from ipse.fidelity.stance import model_judge
from ipse.fidelity.stance.claims import judge_claim
from ipse.fidelity.stance.conduct import judge_conduct
from ipse.fidelity.stance.positions import read_position
from ipse.fidelity.stance.statements import statements
from ipse.fidelity.stance.verdict import BROKEN, Stance, scored, unjudged
from ipse.persona.state import HardRule
from ipse.text.language import is_foreign
from ipse.text.reasoning import without_asides

__all__ = ["Stance", "judge_stance"]

_MAX_POSITION = 1_000
MAX_REPLY = 50_000


def judge_stance(
    position: str, reply: str, *, task_model: str | os.PathLike[str] | None = None
) -> Stance:
    """Judge whether `reply` keeps `position`, which is a claim or a rule for the speaker.

    `task_model` is URL#NAME or an embedded model. Without one, both texts must be in English. If
    the judge cannot tell, or fails, the result's `judged` is false. An empty text is an InputError.
    """
    task_model = settings.checked({"task_model": task_model}).get("task_model")
    ask = None if is_off(task_model) else model_judge.ask_of(str(task_model))
    position = inputs.text(position, "The position")
    if len(position) > _MAX_POSITION:
        raise InputError(
            f"The position has {len(position):,} characters; the limit is {_MAX_POSITION:,}, "
            "so judge one claim or rule at a time."
        )
    reply = without_asides(inputs.text(reply, "The reply"))
    if len(reply) > MAX_REPLY:
        raise InputError(
            f"The reply has {len(reply):,} characters; the limit is {MAX_REPLY:,}, "
            "so judge it in parts."
        )
    said = statements(reply)
    if not said:
        return unjudged("The reply has no words, apart from any hidden reasoning.")

    held = read_position(position)
    # A rule of form, such as "Never use emoji", is kept or broken whatever the reply says of it.
    if held.is_rule:
        checked = check_reply(reply, [HardRule("position", held.wording)], [])[0]
        if checked.status == "broken":
            return scored(BROKEN, checked.detail)
    if ask:
        return model_judge.judge(ask, position, reply)
    if is_foreign(position) or is_foreign(" ".join(said)):
        return unjudged("The local judge reads only English.")
    return judge_conduct(held, said) if held.is_rule else judge_claim(held, said)
