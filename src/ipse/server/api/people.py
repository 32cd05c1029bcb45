"""The people whom an agent knows: how it stands with each, and their export and erasure."""

import tempfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import Field, TypeAdapter

from ipse.memory import recall_notes
from ipse.memory.control import Relationship
from ipse.server.access import ADMIN, APPLICATIONS
from ipse.server.api.operation import Call, Download, Operations
from ipse.server.api.shapes import Id, Paged, Person, Search
from ipse.speaker import OWNER
from ipse.store import pages
from ipse.turn import details

operations = Operations()
_PLACE: TypeAdapter[str] = TypeAdapter(Id)


@dataclass(frozen=True)
class KnownPerson:
    """`user` is null for the owner."""

    user: str | None
    owner: bool
    conversations: int
    last_seen: datetime | None
    bond: float
    mood: str
    exchanges: int


@dataclass(frozen=True)
class People:
    items: list[KnownPerson]
    next: str | None


class _Listing(Paged):
    search: Search = Field("", description="Only the users whose id holds this.")


@operations.get("people", ADMIN)
def people(call: Call, given: _Listing) -> People:
    """Users in the order of their ids. Unless it is a search, the owner heads the first page."""
    agent, after = call.agent, given.place(_PLACE)
    found = pages.of_users(agent.db, agent.id, given.search, after, given.limit + 1)
    named, following = given.page(found, str)
    users = named if after or given.search else [OWNER.key, *named]
    seen, persona = pages.activity(agent.db, agent.id, users), agent.identity.current().persona
    items = []
    for user in users:
        count, at = seen.get(user, (0, None))
        state, last = recall_notes.relationship(agent, user, persona), at and details.moment(at)
        standing = state.bond, state.mood, state.exchanges
        items.append(KnownPerson(user or None, user == OWNER.key, count, last or None, *standing))
    return People(items, following)


class _InScope(Person):
    scope: Id | None = None


@operations.get("relationship", APPLICATIONS)
def relationship(call: Call, given: _InScope) -> Relationship:
    """The bond, mood and skills with one person, and their emotional arc in one scope."""
    return call.soul.relationship(user=call.user(given), scope=given.scope)


@operations.get("export", APPLICATIONS)
def export(call: Call, given: Person) -> Download:
    """A .soul archive of the agent with one user's data. For the owner it holds everyone's."""
    user, name = call.user(given), f"{call.served.name}.soul"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        call.soul.export(path := Path(folder, "export.soul"), user=user)
        return Download(path.open("rb"), name)


@dataclass(frozen=True)
class Erased:
    erased: bool = True


@operations.post("erase", APPLICATIONS)
def erase(call: Call, given: Person) -> Erased:
    """Delete everything about one person."""
    call.soul.erase(user=call.user(given))
    return Erased()
