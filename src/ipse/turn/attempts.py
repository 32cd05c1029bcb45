"""Strict mode and fallback models: whether to ask again for a reply, of whom, and with what."""

from typing import Generic, TypeVar

from ipse.drift import corrector
from ipse.note import Note
from ipse.turn.active_chat import ActiveChat

_Draft = TypeVar("_Draft")


class Attempts(Generic[_Draft]):
    """The tries at one reply. The caller makes them, and a draft is what it keeps of each.

    `fallback` names the model to ask, once the first has failed. If `holds` is set, no part of a
    reply may be shown before it is judged.
    """

    def __init__(self, chat: ActiveChat, *, is_turn: bool = True) -> None:
        self._agent = chat.agent
        settings = chat.agent.settings
        self.holds = is_turn and bool(settings.strict) and not settings.observe_only
        self.fallback: str | None = None
        self._fallbacks = list(settings.fallback_models) if is_turn else []
        self._mending: dict[Note, None] = {}
        self._faulty: list[tuple[int, _Draft]] = []

    @property
    def can_fall_back(self) -> bool:
        return bool(self._fallbacks)

    def notes(self) -> list[Note]:
        """For the next request: what earlier drafts broke, and a rebase for a model that is new."""
        if not self.fallback:
            return [*self._mending]
        persona = self._agent.identity.current().persona
        return [*self._mending, *corrector.rebase_notes(self._agent.monitor, persona)]

    def fall_back(self, error: Exception) -> None:
        self.fallback = self._fallbacks.pop(0)
        self._agent.notices.tell("fallback", f"{error} The next model is being tried.")

    def judge(self, draft: _Draft, said: str, reply: str) -> _Draft | None:
        """The draft to send, or None to ask again."""
        persona = self._agent.identity.last_seen.persona
        if not self.holds or not (faults := corrector.strict_notes(persona, said, reply)):
            return draft
        self._faulty.append((len(faults), draft))
        self._mending |= dict.fromkeys(faults)
        return self.give_up() if len(self._faulty) > self._agent.settings.strict else None

    def give_up(self) -> _Draft | None:
        """The draft that broke the fewest rules, if there has been any."""
        if not self._faulty:
            return None
        count = len(self._faulty)
        message = f"Strict mode gave up: all {count} replies broke a rule, and one was sent."
        self._agent.notices.tell("strict", message)
        return min(self._faulty, key=lambda pair: pair[0])[1]
