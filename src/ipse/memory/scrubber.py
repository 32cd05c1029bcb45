"""Cutting what was forgotten out of a text."""

import re
from collections.abc import Callable, Collection

from ipse.memory.search import terms
from ipse.memory.search.words import is_general

GAP = "[forgotten]"
_SENTENCE = re.compile(r"[^.!?。！？\n]{1,2000}[.!?。！？]*")


def telling_terms(text: str) -> frozenset[str]:
    """The terms that would give a text away."""
    found = frozenset(terms(text))
    return frozenset(term for term in found if not is_general(term)) or found


def repeats(text: str, secrets: Collection[frozenset[str]]) -> bool:
    """Whether a text holds all the terms of any of the secrets."""
    found = set(terms(text))
    return any(secret and secret <= found for secret in secrets)


def hints_at(text: str, secrets: Collection[frozenset[str]]) -> bool:
    found = set(terms(text))
    return any(secret & found for secret in secrets)


def without(text: str, is_secret: Callable[[str], bool]) -> str:
    """The text with a gap for each sentence that is secret."""

    def cut(sentence: re.Match[str]) -> str:
        words = sentence[0]
        return " " * words.startswith(" ") + GAP if is_secret(words.replace(GAP, "")) else words

    return _SENTENCE.sub(cut, text)
