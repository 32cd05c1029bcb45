"""What an operation on a soul is handed: the soul, and whom the caller's key may reach."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path, Request

from ipse import inputs
from ipse.agent.agent import Agent
from ipse.errors import InputError
from ipse.server.access import Access, Grant
from ipse.server.api.arguments import Person, PersonOrShared
from ipse.server.request_checks import RefusalError
from ipse.server.served import ServedAgent
from ipse.soul import Soul
from ipse.speaker import EVERYONE, OWNER, Default, Speaker, User


@dataclass(frozen=True)
class RequestContext:
    served: ServedAgent
    grant: Grant
    access: Access

    @property
    def agent(self) -> Agent:
        return self.served.agent

    @property
    def soul(self) -> Soul:
        return Soul(self.agent)

    def speaker(self, given: Person) -> Speaker:
        """Whom the request is about, if the key may reach them. It counts against their rate."""
        may_share = isinstance(given, PersonOrShared)
        shared, fixed = isinstance(given, PersonOrShared) and given.shared, self.grant.user
        if (given.owner or shared) and self.grant.scope != "admin":
            message = "Only an admin key reaches the owner or the shared memories; name a user."
            raise RefusalError(403, "wrong_scope", message)
        if not fixed and sum([given.user is not None, given.owner, shared]) != 1:
            others = "owner=true or shared=true" if may_share else "owner=true"
            raise InputError(f"Say whom this is about, in one way only: user, or else {others}.")
        if given.owner or shared:
            return OWNER if given.owner else EVERYONE
        speaker = Speaker.of(fixed or inputs.identifier(given.user, "user"))
        self.access.count(self.grant, speaker.key)
        return speaker

    def user(self, given: Person) -> User:
        """The speaker as the library's `user=`. There the shared memories go by `shared=`."""
        return self.speaker(given).user_id or Default.OWNER


async def _context(
    request: Request, soul: Annotated[str, Path(description="An `id` from /api/souls.")]
) -> RequestContext:
    proxy = request.app.state.proxy
    return RequestContext(proxy.souls.chosen(soul), request.state.grant, proxy.access)


Context = Annotated[RequestContext, Depends(_context)]


def not_found(what: str) -> RefusalError:
    return RefusalError(404, "not_found", f"There is no such {what}; list them to find its id.")
