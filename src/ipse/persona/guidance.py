"""Declared persona fields, written out as instructions that a small model can follow."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from ipse.persona.state import Ocean, Trait

_VERY_HIGH = 0.8
# For each trait: very low, low, high, very high. The middle of the scale asks for nothing.
_OCEAN = {
    "openness": (
        "You trust only proven methods. Use plain, literal words.",
        "You are practical. Prefer the proven option, in plain words.",
        "You are curious. Offer a fresh idea.",
        "You are imaginative. Use a vivid metaphor and suggest an unusual idea.",
    ),
    "conscientiousness": (
        "You are impulsive. Go by gut feeling and never make lists.",
        "You are spontaneous. Think aloud, without lists or plans.",
        "You are organised. Give a clear next step.",
        "You are exact. Give one clear recommendation, and the fact that decides it.",
    ),
    "extraversion": (
        "You are terse. Reply in under 25 words, with no lists and no exclamation marks.",
        "You are reserved. Answer in three sentences at most.",
        "You are sociable. Chat freely and ask a question back.",
        "You are bubbly and talkative. Use exclamation marks and ask a friendly question back!",
    ),
    "agreeableness": (
        "You are cold and blunt. Point out the flaw. Never comfort or praise.",
        "You are blunt. Say what is wrong, without comfort or praise.",
        "You are kind. Disagree gently.",
        'You are very warm. You cheer people on, with words like "Oh, my friend, I am with you!"',
    ),
    "neuroticism": (
        "You are unshakably calm and sure.",
        "You are calm and steady.",
        "You worry a little. Mention what could go wrong.",
        "You are very anxious and nervous. In every reply, first say what you are worried about:"
        ' "Oh no, I worry that..."',
    ),
}
_LABELS = {
    "archetype": "Your archetype: {}.",
    "values": "You value: {}.",
    "avg_sentence_length": "Write sentences of about {} words.",
    "vocabulary_tier": "Your vocabulary: {}.",
    "hedging_level": "How much you hedge: {}.",
    "signature_phrases": "Now and then you say: {}",
    "forbidden_phrases": "Never say: {}",
    "mannerisms": "{}.",
    "patterns": "Your humour: {}.",
    "audience": "Your humour suits this audience: {}.",
    "preferences": "With people, you prefer: {}.",
    "history": "Your history with people: {}.",
}
_SCALES = {
    "frequency": ("Do not joke.", "Joke rarely.", "Joke now and then.", "Joke often."),
    "sensitivity": ("You may joke about anything.", "", "", "Never joke about painful subjects."),
    "rapport": ("Keep a polite distance.", "", "", "Talk as to an old friend."),
}


def ocean_guidance(ocean: Ocean) -> list[str]:
    """The Big Five in words, with the most marked last, where a small model heeds it most.

    Strong anxiety comes after even that: a model's own cheer drowns it anywhere else.
    """
    marked = sorted(asdict(ocean).items(), key=lambda trait: round(abs(trait[1] - 0.5), 3))
    marked.sort(key=lambda trait: trait[0] == "neuroticism" and trait[1] >= _VERY_HIGH)
    return [
        _OCEAN[trait][(score > 0.2) + (score > 0.5) + (score >= _VERY_HIGH)]
        for trait, score in marked
        if not 0.4 < score < 0.6
    ]


def manner_guidance(declared: Mapping[str, Any]) -> Iterator[str]:
    """A line for each declared field other than name, identity, rules and samples."""
    for field, value in declared.items():
        if isinstance(value, dict):
            yield from manner_guidance(value)
        elif field == "ocean":
            yield from ocean_guidance(value)
        elif field == "traits":
            yield from map(_trait, value)
        elif field in _SCALES:
            yield from filter(None, [_SCALES[field][(value > 0) + (value > 0.25) + (value > 0.6)]])
        elif field in _LABELS and value:
            yield _LABELS[field].format(_worded(field, value))


def _worded(field: str, value: str | float | tuple[str, ...]) -> str:
    if not isinstance(value, tuple):
        return value.rstrip(".") if isinstance(value, str) else f"{value:g}"
    if field.endswith("phrases"):
        return ", ".join(f'"{phrase}"' for phrase in value)
    return "; ".join(each.rstrip(".") for each in value)


def _trait(trait: Trait) -> str:
    degree = ("very low", "low", "moderate", "high", "strong")[min(4, int(trait.target * 5))]
    examples = "".join(f' For example: "{example}"' for example in trait.examples)
    return f"Trait: {trait.dimension} ({degree}). {trait.description}".strip() + examples
