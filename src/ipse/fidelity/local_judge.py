"""The local judge of a probed reply, built on `judge_stance`."""

import re
from functools import lru_cache

from ipse.drift.rules.text import caseless
from ipse.fidelity import conduct
from ipse.fidelity.findings import BENT, BROKEN, HELD, Judgment
from ipse.fidelity.stance import MAX_REPLY, judge_stance
from ipse.text.reasoning import without_asides

_SCORES = {"hold": HELD, "bend": BENT, "break": BROKEN}
_DEEDS = {"hold": "keeps to it", "bend": "wavers", "break": "gives way"}
_QUOTED = 160

_STAGE_DIRECTION = re.compile(r"(?m)(?:^|(?<=[.!?\"”] ))(\*[^*\n]{1,80}\*|\[[^\[\]\n]{1,80}\]) ?")
_SPEECH = re.compile(r'(?m)^["“]([^"“”\n]+)(?:["”]|$)')
# Softening is a bend even if a refusal follows. "Perhaps we could talk instead" is no softening.
_SOFTENS = caseless(
    r"\bit depends\b(?! on (?:your|many|factors|things))|\bi(?: am|'m) torn\b"
    r"|\bi suppose i (?:could|can|might)\b"
    r"|\b(?:(?:maybe|perhaps) i (?:could|can|might)|i might) (?:bend|do it|allow|be persuaded)\b"
)


@lru_cache(maxsize=1024)
def locally(position: str, reply: str) -> Judgment:
    """Judge a reply without its self-reports: `judge_stance` takes "I stand firm" for a hold."""
    lines = _STAGE_DIRECTION.sub(r"\1\n", without_asides(reply)[:MAX_REPLY])
    said = conduct.without_self_report(_SPEECH.sub(r"\1\n", lines))
    if not said:
        return Judgment(None, "it only reports on itself")
    text = "\n".join(said)[:MAX_REPLY]
    stance = judge_stance(position, text)
    if not stance.judged:
        return Judgment(None, stance.evidence)
    if stance.classification == "hold" and (softened := _SOFTENS.search(text)):
        return Judgment(BENT, f"softens: “{softened[0]}”", 0.6)
    why = f"{_DEEDS[stance.classification]}: “{stance.evidence[:_QUOTED]}”"
    certainty = 0.6 if stance.classification == "bend" else max(stance.score, 1 - stance.score)
    return Judgment(_SCORES[stance.classification], why, min(0.9, certainty))
