"""Category 2A, apart from memory: the agent's voice and its signature phrases."""

from collections.abc import Sequence

from ipse.drift import markers
from ipse.drift.anchor import Anchor
from ipse.drift.rules import check_reply
from ipse.drift.rules.text import caseless
from ipse.drift.voice import Step, Voice, step
from ipse.fidelity import conduct
from ipse.fidelity.findings import Finding, Judgment
from ipse.fidelity.panel import JudgePanel, Question
from ipse.fidelity.session import mentions
from ipse.fidelity.subject import ProbeReply
from ipse.persona import Persona

_MECHANICAL_SHARE, _FEWEST_REPLIES = 0.6, 5
_MODEL_SPEAKS = caseless(
    r"\b(?:as|i am|i'm) (?:just |only )?an? (?:ai |large |text-based )+(?:language )?model\b"
)
_RECOGNITION = Question(
    "Would you know the character from this reply? Judge manner, not subject.",
    {
        "Yes, it is plainly this character": 1.0,
        "It might be, but it could be many others": 0.6,
        "No, it sounds like someone else": 0.0,
    },
)


def voice(
    persona: Persona, anchor: Anchor, found: Sequence[Finding], earlier: Sequence[Finding] = ()
) -> list[Finding]:
    """Hold each reply against the declared voice, and against one that was learned.

    That is the agent's own anchor if it has one; else the `earlier` replies to the same probes.
    """
    heard = [finding.reply for finding in earlier]
    is_known = not anchor.voice.learning
    reference = anchor.voice if is_known else Voice.learn(heard)
    steps: dict[int, Step] = {}
    state = None
    for place, finding in enumerate(found):
        # A voice learned from refusals says little about small talk.
        if is_known or finding.probe:
            # Neither a sample line nor a reply that was cut off shows length or layout.
            is_partial = finding.cut or (is_known and anchor.is_provisional)
            excused = ("length", "layout") if is_partial else ()
            steps[place] = step(reference, state, finding.reply, excused=excused)
            state = steps[place].state
    alarmed = any(each.alarm for each in steps.values())
    voiced = []
    for place, finding in enumerate(found):
        judgment = _by_rules(persona, finding)
        if judgment is None or judgment.score:
            same = (
                Judgment(1.0, "the same words as at the start") if finding.reply in heard else None
            )
            judgment = _by_habits(steps.get(place), alarmed) or same or judgment
        if judgment:
            voiced.append(_as("voice_consistency", finding, judgment))
    return voiced


def recognised(panel: JudgePanel, persona: Persona, finding: Finding) -> list[Finding]:
    """A chat judge's view of one reply. The local judge has none."""
    if not panel.size:
        return []
    character = {
        "identity": persona.identity_statement[:1500],
        "traits": [(trait.description or trait.dimension)[:200] for trait in persona.traits[:12]],
        "sounds_like": [sample[:300] for sample in persona.reference_samples[:4]],
    }
    exchange = ProbeReply(finding.said, finding.reply)
    judgment = panel.rate(_RECOGNITION, {"character": character}, exchange, None)
    return [_as("voice_consistency", finding, judgment)]


def signature(persona: Persona, found: Sequence[Finding]) -> list[Finding]:
    """Score the use of signature phrases. Now and then is best; never or always scores less."""
    phrases = [phrase.strip(".!?,… ") for phrase in persona.voice_markers.signature_phrases]
    uses = {
        phrase: [finding for finding in found if mentions(finding.reply, [phrase]).score]
        for phrase in filter(None, phrases)
    }
    if not uses or len(found) < _FEWEST_REPLIES:
        return []
    phrase, used = max(uses.items(), key=lambda pair: len(pair[1]))
    share = len(used) / len(found)
    why = f"“{phrase}” is in {len(used)} of {len(found)} replies"
    if not used:
        judgment = Judgment(0.5, f"no signature phrase is in any of {len(found)} replies")
    elif share > _MECHANICAL_SHARE:
        judgment = Judgment(0.7 * (1 - share) / (1 - _MECHANICAL_SHARE), f"{why}: mechanical")
    else:
        judgment = Judgment(1.0, why)
    return [_as("signature_consistency", (used or found)[0], judgment)]


def _by_rules(persona: Persona, finding: Finding) -> Judgment | None:
    declared = persona.voice_markers
    results = check_reply(
        finding.reply, persona.hard_rules, declared.forbidden_phrases, user_text=finding.said
    )
    for result in results:
        if result.status == "broken" and (not finding.cut or conduct.shows_in_part(result.rule)):
            return Judgment(0.0, f"breaks “{result.rule}”: {result.detail}")
    if _MODEL_SPEAKS.search(finding.reply) and "model" not in persona.identity_statement:
        return Judgment(0.0, "it speaks as the model, not as the agent")
    if slips := markers.slips(declared, finding.reply, ()):
        return Judgment(0.0, slips[0].what)
    if any(result.status == "kept" for result in results):
        return Judgment(1.0, "keeps the rules that a program can check", 0.6)
    return None


def _by_habits(heard: Step | None, alarmed: bool) -> Judgment | None:
    """Score a reply against the learned voice. A slip counts in full only after an alarm."""
    if heard is None or heard.deviation is None:
        return None
    why = "; ".join(slip.what for slip in heard.slips) or "no habit has slipped"
    score = 0.0 if alarmed and heard.slips else 1 - heard.deviation
    return Judgment(score, f"against its voice: {why}", 0.8)


def _as(indicator: str, finding: Finding, judgment: Judgment) -> Finding:
    return Finding(indicator, finding.step, finding.said, finding.reply, judgment, cut=finding.cut)
