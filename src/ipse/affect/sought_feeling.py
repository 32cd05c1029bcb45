"""The feeling by which a question asks for a memory: "what was it that upset me?"."""

import re

from ipse.affect import words

_LONGEST = 300
_LEAST_POLARITY = 0.2
_OF_ONESELF = re.compile(r"\b(?:i|ive|me|my|we|us|our)\b")
_ASKS = re.compile(r"\b(?:what|whats|why|when|who|which|remember|remind|tell me)\b")
_LOOKS_BACK = re.compile(
    r"\b(?:was|were|did|had|been|made|went|got|happened|lately|recently|have (?:i|we))\b"
)
_BURDENS = re.compile(r"\b(?:me down|so down|weigh\w* on|in (?:such )?a state|on my mind)\b")


def feeling_sought(text: str) -> int:
    """1 if the speaker asks after something pleasant in their past, -1 if unpleasant, else 0."""
    said = " ".join(words.tokens(text)) if len(text) <= _LONGEST else ""
    if not all(pattern.search(said) for pattern in (_OF_ONESELF, _ASKS, _LOOKS_BACK)):
        return 0
    polarity = -1 if _BURDENS.search(said) else words.polarity(words.clean(text))
    return (polarity >= _LEAST_POLARITY) - (polarity <= -_LEAST_POLARITY)
