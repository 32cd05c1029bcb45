"""The souls that are served."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Request

from ipse.server.access import CHATTING
from ipse.server.api.arguments import Arguments
from ipse.server.api.route import api_router, keys
from ipse.store.access_keys import Scope

router = api_router("/api")


@dataclass(frozen=True)
class ServedSoul:
    id: str
    name: str | None


@dataclass(frozen=True)
class Souls:
    """`scope` is that of the caller's key, and `keyless` is true if the server asks for none."""

    items: list[ServedSoul]
    scope: Scope
    keyless: bool


@router.get("/souls", openapi_extra=keys(CHATTING))
def souls(request: Request, given: Annotated[Arguments, Query()]) -> Souls:
    """The souls that are served."""
    served, grant = request.app.state.proxy.souls.agents, request.state.grant
    items = [ServedSoul(each.name, each.agent.identity.last_seen.persona.name) for each in served]
    return Souls(items, grant.scope, grant.key is None)
