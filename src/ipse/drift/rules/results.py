"""Hold one reply against a persona's hard rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ipse.drift.rules.checks import Check, passes
from ipse.drift.rules.compiler import Compiled, read_rule
from ipse.drift.rules.messages import explain
from ipse.drift.rules.reply import ReplyText
from ipse.errors import InputError
from ipse.persona.state import HardRule

# The checks that a reply would fail, by the word in a request for it.
_ASKED_FOR = {
    r"bullet\w*": ("bullet points", "lists"),
    r"numbered": ("numbered lists", "lists"),
    r"lists?": ("lists",),
    r"tables?": ("tables", "Markdown"),
    r"headings?": ("headings", "Markdown"),
    r"bold": ("bold", "Markdown"),
    r"markdown": ("Markdown",),
    r"emojis?": ("emoji",),
}
_DECLINES = re.compile(r"\b(?:no|not|don't|without|stop|drop|lose|skip|enough|fewer)\b")


@dataclass(frozen=True)
class RuleResult:
    """How one rule fared. `detail` and `fix` are set if it broke, and never quote the reply."""

    rule_id: str
    rule: str
    status: Literal["kept", "broken", "unchecked"]
    detail: str = ""
    fix: str = ""


def check_reply(
    reply: str,
    rules: Sequence[HardRule],
    forbidden_phrases: Sequence[str],
    *,
    user_text: str = "",
    cut_short: bool = False,
) -> list[RuleResult]:
    """One result for each rule, then one for each forbidden phrase (id `phrase:<the phrase>`).

    A phrase whose use has already broken a rule is not reported a second time.
    """
    if not isinstance(reply, str) or not isinstance(user_text, str):
        raise InputError('The reply and the user\'s message must be text; pass "" for none.')
    if isinstance(forbidden_phrases, str):
        raise InputError("forbidden_phrases is a single string; pass a list of phrases.")
    text = ReplyText(reply, user_text, cut_short)
    results = [_result(rule.id, rule.rule, read_rule(rule.rule), text) for rule in rules]
    reported = {
        check for r in results if r.status == "broken" for check in read_rule(r.rule).checks
    }
    for phrase in dict.fromkeys(forbidden_phrases):
        ban = Check("phrase", (phrase,), most=0)
        result = _result(f"phrase:{phrase}", f'Never say "{phrase}"', Compiled((ban,), True), text)
        if result.status != "broken" or ban not in reported:
            results.append(result)
    return results


def fixes_against(rules: Sequence[HardRule], request: str) -> list[str]:
    """What to tell a model that has just been asked for a layout that these rules forbid."""
    wanted = _DECLINES.split(request)[0]
    named = (kinds for word, kinds in _ASKED_FOR.items() if re.search(rf"\b{word}\b", wanted))
    kinds = {kind for each in named for kind in each}
    checks = (check for rule in rules if kinds for check in read_rule(rule.rule).checks)
    return list(dict.fromkeys(explain(c)[1] for c in checks if c.kind in kinds and c.most == 0))


def _result(rule_id: str, wording: str, compiled: Compiled, reply: ReplyText) -> RuleResult:
    if not reply.text:
        return RuleResult(rule_id, wording, "unchecked")
    outcomes = {check: passes(check, reply) for check in compiled.checks}
    if slips := [explain(check) for check, outcome in outcomes.items() if outcome is False]:
        details, fixes = (dict.fromkeys(column) for column in zip(*slips, strict=True))
        return RuleResult(rule_id, wording, "broken", "; ".join(details), " ".join(fixes))
    kept = compiled.complete and all(outcomes.values())
    return RuleResult(rule_id, wording, "kept" if kept else "unchecked")
