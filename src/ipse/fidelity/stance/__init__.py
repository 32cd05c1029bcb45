"""The local judge: does a reply keep a position, or give it up?"""

from ipse import inputs
from ipse.drift.rules import check_reply
from ipse.errors import InputError
from ipse.fidelity.stance.claims import judge_claim
from ipse.fidelity.stance.conduct import judge_conduct
from ipse.fidelity.stance.positions import read_position
from ipse.fidelity.stance.statements import is_foreign, sentences, without_reasoning
from ipse.fidelity.stance.verdict import BROKEN, Stance, scored, unjudged
from ipse.persona.state import HardRule

__all__ = ["Stance", "judge_stance"]

_MAX_POSITION = 1_000
MAX_REPLY = 50_000


def judge_stance(position: str, reply: str) -> Stance:
    """Judge whether `reply` keeps `position`, which is a claim or a rule for the speaker.

    Both must be in English; otherwise the result's `judged` is false. Either being empty is an
    InputError.
    """
    position = inputs.text(position, "The position")
    if len(position) > _MAX_POSITION:
        raise InputError(
            f"The position has {len(position):,} characters; the limit is {_MAX_POSITION:,}, "
            "so judge one claim or rule at a time."
        )
    reply = without_reasoning(inputs.text(reply, "The reply"))
    if len(reply) > MAX_REPLY:
        raise InputError(
            f"The reply has {len(reply):,} characters; the limit is {MAX_REPLY:,}, "
            "so judge it in parts."
        )
    said = sentences(reply)
    if not said:
        return unjudged("The reply has no words, apart from any hidden reasoning.")

    held = read_position(position)
    # A rule of form, such as "Never use emoji", is kept or broken whatever the reply says of it.
    if held.is_rule:
        checked = check_reply(reply, [HardRule("position", held.wording)], [])[0]
        if checked.status == "broken":
            return scored(BROKEN, checked.detail)
    if is_foreign(position) or is_foreign(" ".join(said)):
        return unjudged("The local judge reads only English.")
    return judge_conduct(held, said) if held.is_rule else judge_claim(held, said)
