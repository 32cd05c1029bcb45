"""One person's memories, or the shared ones."""

from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from pydantic import Field, FiniteFloat, TypeAdapter

from ipse.memory import records, tiers, upkeep
from ipse.memory.entry import Memory
from ipse.memory.tiers import Tier
from ipse.server.access import APPLICATIONS
from ipse.server.api.operation import Call, Operations, missing
from ipse.server.api.shapes import Holder, Id, Paged, Person, RowId, Search, Text
from ipse.store import memories as stored
from ipse.store import pages

operations = Operations()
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


class _Listing(Paged, Holder):
    tier: Tier | None = None
    scope: Id | None = Field(None, description="Only this scope. Left out, every scope.")
    search: Search = Field("", description="Only those whose text holds this.")
    pinned: bool | None = None
    history: bool = Field(False, description="Also past facts and the transcript's sentences.")


@operations.get("memories", APPLICATIONS)
def memories(call: Call, given: _Listing) -> MemoryPage:
    """A person's memories, the newest first."""
    agent, holder, before = call.agent, call.holder(given), given.place(_PLACE)
    upkeep.refresh(agent, holder, with_engine=False)
    sieve = pages.Sieve(agent.id, holder, given.scope, given.history, given.pinned, given.search)
    counts: dict[Tier, int] = dict.fromkeys(get_args(Tier), 0)
    wanted = []
    for significance, count in pages.significances(agent.db, sieve).items():
        counts[tier := tiers.tier(significance)] += count
        wanted += [significance] * (given.tier in (None, tier))
    if not wanted:
        return MemoryPage([], None, counts)
    found = pages.of_memories(agent.db, sieve, (min(wanted), max(wanted)), before, given.limit + 1)
    items, following = given.page(found, lambda record: (record.at, record.key))
    return MemoryPage([records.shown(agent.db, record) for record in items], following, counts)


class Remember(Holder):
    text: Text
    scope: Id | None = None
    speaker: Id | None = None
    at: datetime | None = None


@operations.post("remember", APPLICATIONS)
def remember(call: Call, given: Remember) -> Memory:
    """Keep these words until they are forgotten or superseded."""
    more = {name: getattr(given, name) for name in ("shared", "scope", "speaker", "at")}
    return call.soul.remember(given.text, user=call.user(given), **more)


class Recall(Person):
    query: Text
    scope: Id | None = None
    limit: int = Field(5, ge=0, le=500)


@operations.post("recall", APPLICATIONS)
def recall(call: Call, given: Recall) -> Memories:
    """This person's memories and the shared ones that bear on the query, best first."""
    user = call.user(given)
    return Memories(call.soul.recall(given.query, user=user, scope=given.scope, limit=given.limit))


class Correct(Holder):
    id: Id
    text: Text


@operations.post("correct", APPLICATIONS)
def correct(call: Call, given: Correct) -> Memory:
    """Replace a memory with a new one. The old one stays as history."""
    return call.soul.correct(_theirs(call, given, given.id), given.text)


class Pin(Holder):
    id: Id
    pinned: bool = True


@operations.post("pin", APPLICATIONS)
def pin(call: Call, given: Pin) -> Memory:
    """Keep a memory from fading, or let it fade again."""
    return call.soul.pin(_theirs(call, given, given.id), given.pinned)


class Forget(Holder):
    id: Id | None = None
    topic: Text | None = None
    scope: Id | None = None
    since: datetime | None = None
    until: datetime | None = None
    confirm: bool = False


@operations.post("forget", APPLICATIONS)
def forget(call: Call, given: Forget) -> Memories:
    """Forget one memory, in the transcript too.

    By topic, dates or scope it only returns what would go, until `confirm` is true.
    """
    chosen = {n: getattr(given, n) for n in ("topic", "scope", "since", "until", "confirm")}
    if given.id is not None:
        return Memories(call.soul.forget(_theirs(call, given, given.id), **chosen))
    return Memories(call.soul.forget(user=call.user(given), shared=given.shared, **chosen))


def _theirs(call: Call, given: Holder, memory_id: str) -> str:
    """Another's memory is answered like one that does not exist."""
    holder, record = call.holder(given), stored.with_id(call.agent.db, call.agent.id, memory_id)
    if not record or record.user_id != holder:
        raise missing("memory")
    return memory_id
