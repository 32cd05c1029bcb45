"""Conversations, and each turn with what was injected, what slipped and what was done."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import Query
from pydantic import Field, FiniteFloat, TypeAdapter

from ipse.drift import monitor
from ipse.errors import InputError
from ipse.server.access import APPLICATIONS
from ipse.server.api.arguments import Id, PageQuery, Person, RowId
from ipse.server.api.context import Context, not_found
from ipse.server.api.route import api_router, keys
from ipse.server.request_checks import RefusalError
from ipse.speaker import Speaker
from ipse.store import conversations as stored
from ipse.store import pages
from ipse.store import turns as transcript
from ipse.store.conversations import Thread
from ipse.turn import details
from ipse.turn.details import TurnDetail

router = api_router()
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


class ConversationsQuery(PageQuery, Person):
    pass


@router.get("/conversations", openapi_extra=keys(APPLICATIONS))
def conversations(context: Context, given: Annotated[ConversationsQuery, Query()]) -> Conversations:
    """A person's conversations, the latest first. An admin who names nobody gets everyone's."""
    everyones = context.grant.scope == "admin" and given.user is None and not given.owner
    db, user = context.agent.db, None if everyones else context.speaker(given).key
    found = pages.of_conversations(db, context.agent.id, user, given.place(_PLACE), given.limit + 1)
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


class TurnsQuery(PageQuery, Person):
    # Longer than an id: the proxy adds the scope to one that a client uses in several.
    conversation: str = Field(min_length=1, max_length=600)
    anonymous: bool = Field(False, description="It named no user. It needs an admin key.")


@router.get("/turns", openapi_extra=keys(APPLICATIONS))
def turns(context: Context, given: Annotated[TurnsQuery, Query()]) -> Turns:
    """The newest turns of a conversation, oldest first, on the branch that is being followed."""
    agent, thread, start = context.agent, _thread(context, given), given.place(_TURN)
    last = transcript.get(agent.db, start) if start else transcript.head(agent.db, thread)
    within = last and stored.of_turn(agent.db, last.id)
    if not within or within.key != thread.key:
        raise not_found("conversation")
    path = transcript.path(agent.db, last, given.limit + 1)
    items, following = given.page(path[::-1], lambda turn: turn.parent_id)
    return Turns([details.turn_detail(agent, turn) for turn in reversed(items)], following)


def _thread(context: Context, given: TurnsQuery) -> Thread:
    name = given.conversation
    if not given.anonymous:
        return Thread(context.agent.id, context.speaker(given), name)
    if context.grant.scope != "admin":
        raise RefusalError(403, "wrong_scope", "Only an admin key reads anonymous conversations.")
    if given.user is not None or given.owner:
        raise InputError("An anonymous conversation is nobody's; leave out user and owner.")
    # A stranger is named after the client's own id, without the scope that the proxy added.
    threads = [
        Thread(context.agent.id, Speaker("stranger", n), name)
        for n in (name, name.rpartition(" in ")[0])
    ]
    return next((each for each in threads if transcript.head(context.agent.db, each)), threads[0])
