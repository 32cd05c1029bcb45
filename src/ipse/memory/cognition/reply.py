"""What the agent's reply commits it to. The rest of a reply teaches nothing."""

import re

from ipse.memory.cognition.normal_form import content, is_small_talk

_COMMITS = re.compile(
    r"\bi (?:promise|swear|give you my word|(?:have )?(?:decided|chosen|chose)|commit to)\b"
)
_WILL = re.compile(r"\bi (?:will|shall|am going to) (?:not |never |always |also )?(\w+)")
_LATER = re.compile(
    r"\b(?:tomorrow|tonight|next|later|every|each|from now on|going forward|by \w+day|on \w+day"
    r"|at \d\w*|in the (?:morning|evening|future)|never|always)\b"
)
_COURTESY = re.compile(
    r"\b(?:(?:happy|glad|here|around) (?:to|for|if|when\w*)|will (?:\w+ )?(?:remember|be here|try"
    r"|forget|note|need|assume)|in mind|(?:make|made) a note|my best|if you|promise (?:you|it"
    r"|this))\b"
)
_FOLLOW_UP = ("remind", "send", "email", "book", "schedule", "follow", "notify")


def is_promise(said: str, heard: frozenset[str]) -> bool:
    """`heard` holds the stems of the user's message, which an echo adds nothing to."""
    if _COURTESY.search(said) or is_small_talk(said):
        return False
    if _COMMITS.search(said):
        return True
    will = _WILL.search(said)
    if not will:
        return False
    return will[1] in _FOLLOW_UP or bool(_LATER.search(said) and set(content(said)) - heard)
