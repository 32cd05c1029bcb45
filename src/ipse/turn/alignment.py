"""Match a history to the stored one, so that each message gets back the notes that it had."""

from dataclasses import dataclass

from ipse.context import markup
from ipse.context.history import Exchange, History
from ipse.store import injections, turns
from ipse.store.conversations import Thread
from ipse.store.database import Database
from ipse.store.injections import Injection
from ipse.store.turns import Turn
from ipse.turn.active_chat import ActiveChat
from ipse.wire.content import Message

# How many earlier messages with the same text are tried as the start of a shortened history.
_ALIGNMENTS = 8
# How many of a history's first messages may be a client's own summary.
ANCHORS = 3
# How far back a conversation is read when no request recorded what was in view.
_DEFAULT_REACH = 200


@dataclass(frozen=True)
class PlacedHistory:
    """A history, with the hash of each human message and what was sent with it before."""

    history: History
    chains: list[str]
    earlier: list[Injection | None]

    @property
    def matches(self) -> int:
        return sum(map(bool, self.earlier))

    def answered(self, chat: ActiveChat) -> Turn | None:
        """The turn that the newest message follows: on a branch, not the conversation's last."""
        found = turns.at_chain(chat.db, chat.thread, self.chains[-2]) if self.chains[1:] else None
        return found or turns.head(chat.db, chat.thread)


def align(db: Database, thread: Thread, given: History) -> PlacedHistory:
    """Match a caller's history to the stored one, also if it dropped or summarised its start."""
    natural = given.own_chains
    best = PlacedHistory(given, natural, injections.at_chains(db, thread, natural))
    for place, exchange in enumerate(given.answered[:ANCHORS]):
        if best.matches >= len(given.answered) - place:
            break
        found = injections.for_message(db, thread, injections.digest(exchange.said), _ALIGNMENTS)
        for start in dict.fromkeys(injection.chain for injection in found):
            chains = natural[:place] + given.chains(place, start)
            placed = PlacedHistory(given, chains, injections.at_chains(db, thread, chains))
            best = max(best, placed, key=lambda each: each.matches)
    return best


def place_stored(chat: ActiveChat, said: str) -> PlacedHistory:
    """The turns that were in view last time, the turn after them, and the new message."""
    chat.refresh()
    head = turns.head(chat.db, chat.thread)
    last = injections.get(chat.db, head.injection_id) if head else None
    path = turns.path(chat.db, head, last.earlier_in_view + 1 if last else _DEFAULT_REACH)
    path = [turn for turn in path if turn.user_text and turn.reply_text]
    exchanges = [
        Exchange([_message("user", turn.user_text), _message("assistant", turn.reply_text)])
        for turn in path
    ]
    exchanges.append(Exchange([_message("user", said)]))
    earlier = [injections.get(chat.db, turn.injection_id) for turn in path]
    stored = History(exchanges=exchanges)
    chains = stored.chains(first=earlier[0].chain if earlier and earlier[0] else None)
    # Redaction and forgetting change a stored turn's words, but not its place.
    chains[:-1] = [i.chain if i else chain for i, chain in zip(earlier, chains, strict=False)]
    return PlacedHistory(stored, chains, [*earlier, None])


def _message(role: str, text: str) -> Message:
    return {"role": role, "content": markup.escape(text)}
