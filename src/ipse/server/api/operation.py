"""An operation is a typed function: its argument is what it takes, and its result what it gives."""

import inspect
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any, Literal, TypeVar, get_args, get_type_hints

from pydantic import BaseModel, TypeAdapter

from ipse import inputs
from ipse.agent.agent import Agent
from ipse.errors import InputError
from ipse.server.access import Grant
from ipse.server.api.shapes import Person
from ipse.server.proxy import Proxy
from ipse.server.request_checks import RefusalError
from ipse.server.served import ServedAgent
from ipse.soul import Soul
from ipse.speaker import EVERYONE, OWNER, Default, Speaker, User
from ipse.store.access_keys import Scope

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OF_SOUL = "/api/souls/{soul}/"


@dataclass(frozen=True)
class Call:
    proxy: Proxy
    grant: Grant
    served: ServedAgent

    @property
    def agent(self) -> Agent:
        return self.served.agent

    @property
    def soul(self) -> Soul:
        return Soul(self.agent)

    def holder(self, given: Person) -> str:
        """Whom the request is about, as the store names them, if this key may reach them."""
        shared, fixed = getattr(given, "shared", False), self.grant.user
        if (given.owner or shared) and self.grant.scope != "admin":
            message = "Only an admin key reaches the owner or the shared memories; name a user."
            raise RefusalError(403, "wrong_scope", message)
        if not fixed and sum([given.user is not None, given.owner, shared]) != 1:
            others = "owner=true" + " or shared=true" * hasattr(given, "shared")
            raise InputError(f"Say whom this is about, in one way only: user, or else {others}.")
        if given.owner or shared:
            return (OWNER if given.owner else EVERYONE).key
        user = fixed or inputs.identifier(given.user, "user")
        self.proxy.access.count(self.grant, user)
        return user

    def user(self, given: Person) -> User:
        """The same, as the library takes it. There the shared memories go by `shared=`."""
        return Speaker.stored(self.holder(given)).user_id or Default.OWNER


@dataclass(frozen=True)
class Events:
    """An answer that is sent as server-sent events."""

    each: Generator[Any, None, None]


@dataclass(frozen=True)
class Download:
    """An answer that is a zip file. It is closed once it has been sent."""

    file: IO[bytes]
    name: str


@dataclass(frozen=True)
class Operation:
    method: Literal["GET", "POST"]
    path: str
    scopes: tuple[Scope, ...]
    run: Callable[[Call, Any], Any]

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def description(self) -> str:
        return inspect.getdoc(self.run) or ""

    @cached_property
    def takes(self) -> type[BaseModel]:
        model: type[BaseModel] = get_type_hints(self.run)["given"]
        return model

    @cached_property
    def kinds(self) -> tuple[Any, ...]:
        result = get_type_hints(self.run)["return"]
        return get_args(result) or (result,)

    @cached_property
    def gives(self) -> TypeAdapter[Any] | None:
        """The JSON of its answer, if it has any."""
        return next((TypeAdapter(k) for k in self.kinds if k not in (Events, Download)), None)


class Operations(list[Operation]):
    """One module's operations. A path with no leading slash is under a soul."""

    def get(self, path: str, scopes: tuple[Scope, ...]) -> Callable[[_Function], _Function]:
        return self._adding("GET", path, scopes)

    def post(self, path: str, scopes: tuple[Scope, ...]) -> Callable[[_Function], _Function]:
        return self._adding("POST", path, scopes)

    def _adding(
        self, method: Literal["GET", "POST"], path: str, scopes: tuple[Scope, ...]
    ) -> Callable[[_Function], _Function]:
        def add(run: _Function) -> _Function:
            whole = path if path.startswith("/") else _OF_SOUL + path
            self.append(Operation(method, whole, scopes, run))
            return run

        return add


def missing(what: str) -> RefusalError:
    return RefusalError(404, "not_found", f"There is no such {what}; list them to find its id.")
