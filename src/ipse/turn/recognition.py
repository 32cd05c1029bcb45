"""Which conversation a request belongs to, when its client does not say.

Two chats can open alike. So a history that leaves a known conversation early is taken for another
one, and so is any history of a stranger's that leaves it at all.
"""

import time
import uuid
from dataclasses import dataclass, replace

from ipse.context import history
from ipse.context.history import History
from ipse.store import conversations, injections, turns
from ipse.store.conversations import Thread
from ipse.store.database import Database
from ipse.text.reasoning import without_reasoning
from ipse.text.secrets import redact
from ipse.turn.alignment import ANCHORS, PlacedHistory, align

_CANDIDATES = 8
# This much of the same talk does not occur in two conversations by chance.
_TELLING = 80
# After this long, the same opening is a new chat and not a regenerated reply.
_SITTING_SECONDS = 3600


def named(like: Thread, name: str) -> Thread:
    """The conversation with this name. A stranger is a user of their own in each one."""
    is_stranger = like.speaker.role == "stranger"
    return Thread(
        like.soul_id, replace(like.speaker, name=name) if is_stranger else like.speaker, name
    )


@dataclass(frozen=True)
class FoundThread:
    """A request's conversation. `placed` is its place in `known`, which it is or branches off."""

    thread: Thread
    placed: PlacedHistory | None = None
    known: Thread | None = None

    @property
    def branches(self) -> bool:
        return self.known not in (None, self.thread)


def recognise(db: Database, like: Thread, given: History, *, may_repeat: bool) -> FoundThread:
    """Find the conversation. If the caller `may_repeat`, a first message may be an old one."""
    natural = given.own_chains
    found: list[tuple[tuple[bool, bool, int, bool], Thread, PlacedHistory]] = []
    for thread in _candidates(db, like, given) if may_repeat or given.answered else ():
        placed = align(db, thread, given)
        # A program that sends the same thing twice wants two answers.
        is_known = any(placed.earlier if may_repeat else placed.earlier[: len(given.answered)])
        if not is_known or _is_greeting_again(db, thread, placed):
            continue
        last = max(place for place, earlier in enumerate(placed.earlier) if earlier)
        has_reply = _got_same_reply(db, thread, placed, last)
        is_open = not injections.is_followed(db, thread, placed.chains[last])
        awaits_this = is_open and has_reply and last == len(given.answered) - 1
        is_named = like.speaker.role != "stranger"
        several = is_named and placed.matches > 1
        is_sure = several or (is_named and awaits_this) or (has_reply and _is_telling(placed))
        if is_sure or placed.chains[last] == natural[last]:
            # A program's chats that have been the same so far each take one conversation.
            rank = (is_open or several, awaits_this and not may_repeat, placed.matches, has_reply)
            found.append((rank, thread, placed))
    fresh = named(like, uuid.uuid4().hex[:12])
    if not found:
        return FoundThread(fresh)
    best, thread, placed = max(found, key=lambda each: each[0])
    is_tied = sum(rank == best for rank, _, _ in found) > 1
    if is_tied and like.speaker.role == "stranger" and placed.chains != natural:
        return FoundThread(fresh)
    goes_on = best[0]
    return FoundThread(thread if goes_on else fresh, placed, thread)


def _candidates(db: Database, like: Thread, given: History) -> list[Thread]:
    natural = given.own_chains
    for chain in reversed(natural[-2:]):
        if exact := conversations.holding(db, like, "chain", chain, _CANDIDATES):
            # A short history can also be the recent end of a long conversation.
            if len(natural) > ANCHORS:
                return exact
            break
    else:
        exact = []
    earlier = given.answered
    digests = dict.fromkeys(injections.digest(e.said) for e in (*earlier[-2:], *earlier[:ANCHORS]))
    alike = (
        t for d in digests for t in conversations.holding(db, like, "said_digest", d, _CANDIDATES)
    )
    return list(dict.fromkeys([*exact, *alike]))


def _is_telling(placed: PlacedHistory) -> bool:
    """Whether enough matches to be sure: a wrong guess gives one stranger another's memories."""
    if placed.matches > 2 or placed.matches == len(placed.earlier) - 1 == 2:
        return True
    if placed.matches < 2:  # One question and its stock answer can be in anybody's chat.
        return False
    pairs = zip(placed.history.exchanges, placed.earlier, strict=True)
    known = {each.said + history.final_reply(each) for each, earlier in pairs if earlier}
    return sum(map(len, known)) >= _TELLING


def _is_greeting_again(db: Database, thread: Thread, placed: PlacedHistory) -> bool:
    first, *rest = placed.history.exchanges
    turn = None if rest or first.messages[1:] else turns.at_chain(db, thread, placed.chains[0])
    return bool(turn and time.time() - turn.at.timestamp() > _SITTING_SECONDS)


def _got_same_reply(db: Database, thread: Thread, placed: PlacedHistory, place: int) -> bool:
    turn = turns.at_chain(db, thread, placed.chains[place])
    reply = without_reasoning(history.final_reply(placed.history.exchanges[place]))
    return bool(turn and turn.reply_text.strip() == redact(reply).strip())
