"""One person's memories, or the shared ones."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import Query
from pydantic import Field, FiniteFloat, TypeAdapter

from ipse.memory import memory_pages, records
from ipse.memory.entry import Memory
from ipse.memory.tiers import Tier
from ipse.server.access import APPLICATIONS
from ipse.server.api.arguments import Id, PageQuery, Person, PersonOrShared, RowId, Search, Text
from ipse.server.api.context import Context, not_found
from ipse.server.api.route import api_router, keys

router = api_router()
_PLACE = TypeAdapter(tuple[FiniteFloat, RowId])


@dataclass(frozen=True)
class Memories:
    items: list[Memory]


@dataclass(frozen=True)
class MemoryPage:
    """`counts` is by tier, for all pages, with every filter applied but `tier`."""

    items: list[Memory]
    next: str | None
    counts: dict[Tier, int]


class MemoriesQuery(PageQuery, PersonOrShared):
    tier: Tier | None = None
    scope: Id | None = Field(None, description="Only this scope. Left out, every scope.")
    search: Search = Field("", description="Only those whose text holds this.")
    pinned: bool | None = None
    history: bool = Field(False, description="Also past facts and the transcript's sentences.")


@router.get("/memories", openapi_extra=keys(APPLICATIONS))
def memories(context: Context, given: Annotated[MemoriesQuery, Query()]) -> MemoryPage:
    """A person's memories, the newest first."""
    agent = context.agent
    found, counts = memory_pages.newest(
        agent.memory,
        context.speaker(given),
        tier=given.tier,
        scope=given.scope,
        history=given.history,
        pinned=given.pinned,
        contains=given.search,
        before=given.place(_PLACE),
        limit=given.limit + 1,
    )
    items, following = given.page(found, lambda record: (record.at, record.key))
    return MemoryPage([records.shown(agent.db, record) for record in items], following, counts)


class Remember(PersonOrShared):
    text: Text
    scope: Id | None = None
    speaker: Id | None = None
    at: datetime | None = None


@router.post("/remember", openapi_extra=keys(APPLICATIONS))
def remember(context: Context, given: Remember) -> Memory:
    """Keep these words until they are forgotten or superseded."""
    more = {name: getattr(given, name) for name in ("shared", "scope", "speaker", "at")}
    return context.soul.remember(given.text, user=context.user(given), **more)


class Recall(Person):
    query: Text
    scope: Id | None = None
    limit: int = Field(5, ge=0, le=500)


@router.post("/recall", openapi_extra=keys(APPLICATIONS))
def recall(context: Context, given: Recall) -> Memories:
    """This person's memories and the shared ones that bear on the query, best first."""
    user = context.user(given)
    return Memories(
        context.soul.recall(given.query, user=user, scope=given.scope, limit=given.limit)
    )


class Correct(PersonOrShared):
    id: Id
    text: Text


@router.post("/correct", openapi_extra=keys(APPLICATIONS))
def correct(context: Context, given: Correct) -> Memory:
    """Replace a memory with a new one. The old one stays as history."""
    return context.soul.correct(_own_memory(context, given, given.id), given.text)


class Pin(PersonOrShared):
    id: Id
    pinned: bool = True


@router.post("/pin", openapi_extra=keys(APPLICATIONS))
def pin(context: Context, given: Pin) -> Memory:
    """Keep a memory from fading, or let it fade again."""
    return context.soul.pin(_own_memory(context, given, given.id), given.pinned)


class Forget(PersonOrShared):
    id: Id | None = None
    topic: Text | None = None
    scope: Id | None = None
    since: datetime | None = None
    until: datetime | None = None
    confirm: bool = False


@router.post("/forget", openapi_extra=keys(APPLICATIONS))
def forget(context: Context, given: Forget) -> Memories:
    """Forget one memory, in the transcript too.

    By topic, dates or scope it only returns what would go, until `confirm` is true.
    """
    chosen = {n: getattr(given, n) for n in ("topic", "scope", "since", "until", "confirm")}
    if given.id is not None:
        return Memories(context.soul.forget(_own_memory(context, given, given.id), **chosen))
    return Memories(context.soul.forget(user=context.user(given), shared=given.shared, **chosen))


def _own_memory(context: Context, given: PersonOrShared, memory_id: str) -> str:
    """The id, if the memory is that person's. Another's is refused like one that does not exist."""
    if not memory_pages.holds(context.agent.memory, context.speaker(given), memory_id):
        raise not_found("memory")
    return memory_id
