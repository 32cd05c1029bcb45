"""Conversations, and each turn with what was injected, what slipped and what was done."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import Field, FiniteFloat, TypeAdapter

from ipse.drift import monitor
from ipse.errors import InputError
from ipse.server.access import APPLICATIONS
from ipse.server.api.operation import Call, Operations, missing
from ipse.server.api.shapes import Id, Paged, Person, RowId
from ipse.server.request_checks import RefusalError
from ipse.speaker import Speaker
from ipse.store import conversations as stored
from ipse.store import pages
from ipse.store import turns as transcript
from ipse.store.conversations import Thread
from ipse.turn import details
from ipse.turn.details import TurnDetail

operations = Operations()
_PLACE: TypeAdapter[tuple[float, str]] = TypeAdapter(tuple[FiniteFloat, Id])
_TURN: TypeAdapter[int] = TypeAdapter(RowId)
_PREVIEW = 120


@dataclass(frozen=True)
class KnownConversation:
    """It is a `user`'s, the `owner`'s or `anonymous`. The other fields are of its last turn."""

    id: str
    user: str | None
    owner: bool
    anonymous: bool
    scope: str | None
    at: datetime
    last_said: str
    model: str | None
    sync_score: float | None


@dataclass(frozen=True)
class Conversations:
    items: list[KnownConversation]
    next: str | None


class _Listing(Paged, Person):
    pass


@operations.get("conversations", APPLICATIONS)
def conversations(call: Call, given: _Listing) -> Conversations:
    """A person's conversations, the latest first. An admin who names nobody gets everyone's."""
    everyones = call.grant.scope == "admin" and given.user is None and not given.owner
    db, user = call.agent.db, None if everyones else call.holder(given)
    found = pages.of_conversations(db, call.agent.id, user, given.place(_PLACE), given.limit + 1)
    threads, following = given.page(found, lambda each: (each[1], each[0].key))
    items = [
        KnownConversation(
            id=thread.id,
            user=thread.speaker.user_id,
            owner=thread.speaker.role == "owner",
            anonymous=thread.speaker.role == "stranger",
            scope=thread.scope or None,
            at=last.at,
            last_said=last.user_text[:_PREVIEW],
            model=last.model,
            sync_score=monitor.reading_of(last).sync_score,
        )
        for thread, _ in threads
        if (last := transcript.head(db, thread))
    ]
    return Conversations(items, following)


@dataclass(frozen=True)
class Turns:
    """`next` leads to earlier turns."""

    items: list[TurnDetail]
    next: str | None


class _Reading(Paged, Person):
    # Longer than an id: the proxy adds the scope to one that a client uses in several.
    conversation: str = Field(min_length=1, max_length=600)
    anonymous: bool = Field(False, description="It named no user. It needs an admin key.")


@operations.get("turns", APPLICATIONS)
def turns(call: Call, given: _Reading) -> Turns:
    """The newest turns of a conversation, oldest first, on the branch that is being followed."""
    agent, thread, start = call.agent, _thread(call, given), given.place(_TURN)
    last = transcript.get(agent.db, start) if start else transcript.head(agent.db, thread)
    within = last and stored.of_turn(agent.db, last.id)
    if not within or within.key != thread.key:
        raise missing("conversation")
    path = transcript.path(agent.db, last, given.limit + 1)
    items, following = given.page(path[::-1], lambda turn: turn.parent_id)
    return Turns([details.turn_detail(agent, turn) for turn in reversed(items)], following)


def _thread(call: Call, given: _Reading) -> Thread:
    name = given.conversation
    if not given.anonymous:
        return Thread.stored(call.agent.id, call.holder(given), name)
    if call.grant.scope != "admin":
        raise RefusalError(403, "wrong_scope", "Only an admin key reads anonymous conversations.")
    if given.user is not None or given.owner:
        raise InputError("An anonymous conversation is nobody's; leave out user and owner.")
    # A stranger is named after the client's own id, without the scope that the proxy added.
    threads = [
        Thread(call.agent.id, Speaker("stranger", n), name)
        for n in (name, name.rpartition(" in ")[0])
    ]
    return next((each for each in threads if transcript.head(call.agent.db, each)), threads[0])
