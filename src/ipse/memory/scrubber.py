"""Cutting what was forgotten out of a text."""

from collections.abc import Callable, Collection

from ipse.text.sentences import spans
from ipse.text.terms import is_general, terms

GAP = "[forgotten]"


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
    parts, done = [], 0
    for start, end in spans(text):
        if is_secret(text[start:end].replace(GAP, "")):
            parts += [text[done:start], GAP]
            done = end
    return "".join([*parts, text[done:]])
