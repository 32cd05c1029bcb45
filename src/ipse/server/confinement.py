"""Keep an application's key, or one user's, from what the upstream stores for others.

All callers share one account upstream, which would hand any stored response to any of them.
"""

import re
from collections.abc import Sequence

from ipse.agent import transcript
from ipse.server.access import Grant
from ipse.server.request_checks import RefusalError
from ipse.server.served import ServedAgent
from ipse.speaker import Speaker
from ipse.turn.callers import Caller
from ipse.wire.values import Json

_MODELS = re.compile(r"models(?:/.*)?")
_STATELESS = re.compile(r"embeddings|moderations|(?:audio|images)/\w+")
_STORED = re.compile(r"responses/(?P<id>[\w-]+)(?:/input_items|/cancel)?")


def check_turn(agents: Sequence[ServedAgent], caller: Caller, body: Json) -> None:
    items = body.get("input")
    refers = isinstance(items, list) and any(map(_is_reference, items))
    if refers or body.get("conversation"):
        message = "This key cannot refer to what the provider stores; send the messages themselves."
        raise RefusalError(403, "wrong_scope", message)
    if caller.follows:
        user = _user_of(agents, caller.follows)
        are_strangers = user and user.role == caller.speaker.role == "stranger"
        if not (are_strangers or (user and user.key == caller.speaker.key)):
            raise _unknown()


def check_relay(agents: Sequence[ServedAgent], grant: Grant, method: str, route: str) -> None:
    if stored := _STORED.fullmatch(route):
        user = _user_of(agents, stored["id"])
        if not user or user.role == "owner" or grant.user not in (None, user.key):
            raise _unknown()
        if grant.user is None:
            return
    is_stateless = grant.user is None and method == "POST" and _STATELESS.fullmatch(route)
    if not (is_stateless or (method == "GET" and _MODELS.fullmatch(route))):
        message = f"A key of scope {grant.scope} may not use this route of the upstream."
        raise RefusalError(403, "wrong_scope", message)


def _is_reference(item: object) -> bool:
    """An item that is only an id stands for the one that the provider holds."""
    if not isinstance(item, dict):
        return False
    kind = item.get("type")
    return kind == "item_reference" or ("id" in item and not kind and "role" not in item)


def _user_of(agents: Sequence[ServedAgent], response_id: str) -> Speaker | None:
    found = (transcript.of_response(served.agent, response_id) for served in agents)
    return next((thread.speaker for thread in found if thread), None)


def _unknown() -> RefusalError:
    return RefusalError(404, "not_found", "This user has no such response; send the history.")
