"""Keeping what is private to a user, the owner included, out of the shared persona."""

import re
from collections.abc import Sequence

from ipse.agent.agent import Agent
from ipse.memory.cognition import instructions
from ipse.memory.cognition.normal_form import content, plain, stem
from ipse.reflection.topics import foreign_words
from ipse.reflection.wishes import MAX_ORDER, beside_orders, is_personal
from ipse.store import memories
from ipse.store.reflection import SourcedSignal
from ipse.text.secrets import redact

# Figures, addresses, markup and macros have no place in a lesson.
_UNFIT = re.compile(r"[\d@/\\<>{}\[\]`#\n]|\w\.\w")

# What someone wants left alone, or wants to be called, says something about them.
_ON_A_SUBJECT = re.compile(r"\b(?:about|call(?:ing)?|address(?:ing)?)\b")
# A capital that opens neither a sentence nor a quoted phrase.
_NAME = re.compile(r"(?<![.!?]) ([A-ZÀ-ÞА-Я]\w*)")


class PrivacyScreen:
    """Tells whether some wording is fit for every user's conversation."""

    def __init__(self, agent: Agent, heard: Sequence[SourcedSignal]) -> None:
        self._agent = agent
        self._corrections = {
            (each.user, words)
            for each in heard
            # The order too, since it may have been filed as that user's standing request.
            for words in (each.signal.words, f"{each.signal.text} {each.signal.instead}")
        }
        self._known: dict[str, set[str]] = {}

    def passes(self, order: str, user: str) -> bool:
        """A word beyond the vocabulary must be no name, and in no memory of the user's life."""
        if len(order) > MAX_ORDER or _UNFIT.search(order) or is_personal(order):
            return False
        foreign = foreign_words(order)
        if not foreign:
            return True
        if _ON_A_SUBJECT.search(order) or instructions.is_boundary(plain(order)):
            return False
        if redact(order) != order or foreign_words(" ".join(_NAME.findall(order))):
            return False
        return self._stems(user).isdisjoint(map(stem, foreign))

    def _stems(self, user: str) -> set[str]:
        """Every word that is remembered of a user's life."""
        if user not in self._known:
            db = self._agent.db
            self._known[user] = {
                word
                for namespace in memories.namespaces(db, self._agent.id, user)
                for record in memories.on(db, namespace)
                for word in content(plain(self._private_part(record)))
            }.union(content(plain(user)))
        return self._known[user]

    def _private_part(self, record: memories.Record) -> str:
        """Every sentence is kept as a remark, so only one that speaks of a person counts.

        Otherwise a complaint in words that no rule knows would bar the lesson that it asks for.
        """
        if record.kind == "remark" and not is_personal(record.text):
            return ""
        is_correction = record.kind != "boundary" and any(
            user == record.user_id and record.text.rstrip(".") in words
            for user, words in self._corrections
        )
        return beside_orders(record.text) if is_correction else record.text
