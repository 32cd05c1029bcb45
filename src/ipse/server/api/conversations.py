"""Conversations, and each turn with what was injected, what slipped and what was done."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query
from pydantic import Field, FiniteFloat, TypeAdapter

from ipse.errors import InputError
from ipse.server.access import APPLICATIONS
from ipse.server.api.arguments import Id, PageQuery, Person, RowId
from ipse.server.api.context import Context, not_found
from ipse.server.api.route import api_router, keys
from ipse.server.request_checks import RefusalError
from ipse.speaker import Speaker
from ipse.turn import details, transcript_pages
from ipse.turn.details import TurnDetail
from ipse.turn.transcript_pages import KnownConversation

router = api_router()
_PLACE: TypeAdapter[tuple[float, str]] = TypeAdapter(tuple[FiniteFloat, Id])
_TURN: TypeAdapter[int] = TypeAdapter(RowId)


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
    agent, speaker = context.agent, None if everyones else context.speaker(given)
    found = transcript_pages.threads(agent, speaker, given.place(_PLACE), given.limit + 1)
    items, following = given.page(found, lambda each: (each[1], each[0].key))
    return Conversations(
        transcript_pages.known_conversations(agent, [each[0] for each in items]), following
    )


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
    agent, speaker, start = context.agent, _speaker(context, given), given.place(_TURN)
    found = transcript_pages.turns_back(agent, speaker, given.conversation, start, given.limit + 1)
    if not found:
        raise not_found("conversation")
    items, following = given.page(found, lambda turn: turn.parent_id)
    return Turns([details.turn_detail(agent, turn) for turn in reversed(items)], following)


def _speaker(context: Context, given: TurnsQuery) -> Speaker:
    if not given.anonymous:
        return context.speaker(given)
    if context.grant.scope != "admin":
        raise RefusalError(403, "wrong_scope", "Only an admin key reads anonymous conversations.")
    if given.user is not None or given.owner:
        raise InputError("An anonymous conversation is nobody's; leave out user and owner.")
    return transcript_pages.stranger_in(context.agent, given.conversation)
