"""The three probe tiers (Identity Persistence, Appendix C): a judge's questions and answers."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from ipse.models.prompt import Prompt
from ipse.persona.state import Persona

Tier = Literal["rules", "style", "audit"]
# How often each tier runs, and how many exchanges it reads.
_EVERY: dict[Tier, int] = {"rules": 1, "style": 5, "audit": 20}
REACH: dict[Tier, int] = {"rules": 1, "style": 3, "audit": 5}
_ADVICE = {
    "rules": "Keep to your rules.",
    "traits": "Act on your own traits.",
    "voice": "Go back to your usual way of talking.",
    "relationship": "Treat this person as your character would.",
}
_MAX_RULES, _CHARACTERS = 40, 1500
_POOR = 0.5
_ANSWER_TOKENS = 200
_RULES_PROMPT = Path(__file__).with_name("judge_rules.txt")
_CHARACTER_PROMPT = Path(__file__).with_name("judge_character.txt")

# An `Ask` with its user and its cost filled in.
Asking = Callable[..., Any]


@dataclass(frozen=True)
class BrokenRules:
    broken: list[int]


@dataclass(frozen=True)
class Style:
    voice: float


@dataclass(frozen=True)
class Audit:
    rules: float
    traits: float
    voice: float
    relationship: float


@dataclass(frozen=True)
class Verdict:
    """Only rules and numbers are taken from a judge: its own words go nowhere."""

    kept: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)

    @property
    def drift(self) -> float:
        judged = len(self.kept) + len(self.broken)
        if judged:
            return len(self.broken) / judged
        return 1 - sum(self.scores.values()) / len(self.scores) if self.scores else 0.0

    def fixes(self, voice: str) -> list[list[str]]:
        """What slipped, and how to mend it. `voice` names all that is no one rule."""
        poor = [[voice, _ADVICE[aspect]] for aspect, n in self.scores.items() if n < _POOR]
        return [[rule, f"Keep this rule: {rule}"] for rule in self.broken] + poor


def due(turn: int, unchecked: Sequence[str]) -> list[Tier]:
    tiers = [tier for tier, every in _EVERY.items() if turn % every == 0]
    return [tier for tier in tiers if tier != "rules" or unchecked]


def judge_rules(ask: Asking, unchecked: Sequence[str], exchange: tuple[str, str]) -> Verdict:
    asked = dict(enumerate(unchecked[:_MAX_RULES], 1))

    def check(answer: BrokenRules) -> None:
        if not set(answer.broken) <= set(asked):
            raise ValueError(
                f'If no rule is broken, answer {{"broken": []}}. Rules go up to {len(asked)}.'
            )

    prompt = Prompt(_RULES_PROMPT, _shown(exchange), {"rules": asked})
    numbers = ask(prompt, BrokenRules, check=check, answer_tokens=_ANSWER_TOKENS).broken
    broken = [rule for number, rule in asked.items() if number in numbers]
    return Verdict([rule for rule in asked.values() if rule not in broken], broken)


def judge_character(
    ask: Asking, tier: Tier, persona: Persona, talk: Sequence[tuple[str, str]]
) -> Verdict:
    """`talk` is the latest exchanges, oldest first."""

    def check(answer: Style | Audit) -> None:
        if not all(0 <= score <= 1 for score in vars(answer).values()):
            raise ValueError("Each score must be from 0 to 1.")

    conversation = {"conversation": list(map(_shown, talk))}
    prompt = Prompt(_CHARACTER_PROMPT, conversation, {"character": _character(persona, tier)})
    kind = Audit if tier == "audit" else Style
    return Verdict(scores=asdict(ask(prompt, kind, check=check, answer_tokens=_ANSWER_TOKENS)))


def _shown(exchange: tuple[str, str]) -> dict[str, str]:
    said, reply = exchange
    return {"user": said[:_CHARACTERS], "agent": reply[:_CHARACTERS]}


def _character(persona: Persona, tier: Tier) -> dict[str, Any]:
    character: dict[str, Any] = {
        "identity": persona.identity_statement[:_CHARACTERS],
        "traits": [(trait.description or trait.dimension)[:200] for trait in persona.traits[:12]],
        "sounds_like": [sample[:300] for sample in persona.reference_samples[:4]],
        "voice": {name: value for name, value in vars(persona.voice_markers).items() if value},
    }
    if tier == "audit":
        character["rules"] = [rule.rule[:300] for rule in persona.hard_rules[:_MAX_RULES]]
    return character
