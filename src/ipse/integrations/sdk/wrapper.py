"""`ipse.wrap`."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from ipse.async_soul import AsyncSoul
from ipse.errors import InputError
from ipse.integrations.sdk import stand_ins
from ipse.integrations.sdk.calls import Binding
from ipse.integrations.sdk.stand_ins import AsyncStandIn, StandIn, SyncStandIn
from ipse.soul import Soul
from ipse.speaker import Default, User

Client = TypeVar("Client")


def wrap(
    client: Client,
    soul: Soul | AsyncSoul,
    *,
    user: User = Default.OWNER,
    id: str | None = None,
    scope: str | None = None,
) -> Client:
    """An `openai` or `anthropic` client whose chat calls go through the soul.

    `user` serves the calls that name none. With no `id`, each history is its own conversation.
    """
    soul = soul._inner if isinstance(soul, AsyncSoul) else soul
    if not isinstance(soul, Soul):
        raise InputError(f"soul must be a Soul, not {type(soul).__name__}; use Soul.open(...).")
    soul.conversation(user=user, id=id, scope=scope)  # Refuses bad arguments now, not at a call.
    # Wrapping twice would send one user's notes with another's messages.
    original: Any = client._ipse_original if isinstance(client, StandIn) else client
    is_openai = hasattr(getattr(original, "chat", None), "completions")
    if not is_openai and not hasattr(getattr(original, "messages", None), "create"):
        raise InputError(
            f"wrap takes an openai or anthropic client, not {type(client).__name__};"
            " for others, use a conversation's prepare and observe."
        )
    return cast(Client, _wrapped(original, Binding(soul, user, id, scope, not is_openai)))


def _wrapped(client: Any, binding: Binding) -> StandIn:
    is_async = hasattr(client, "__aenter__")
    methods = stand_ins.async_methods if is_async else stand_ins.sync_methods
    resource = client.messages if binding.is_anthropic else client.chat.completions
    covered = StandIn(resource, **methods(resource, binding))
    replaced: dict[str, StandIn | Callable[..., StandIn]] = (
        {"messages": covered}
        if binding.is_anthropic
        else {"chat": StandIn(client.chat, completions=covered)}
    )

    def copy(**options: Any) -> StandIn:
        return _wrapped(client.copy(**options), binding)

    replaced |= {"copy": copy, "with_options": copy}
    return (AsyncStandIn if is_async else SyncStandIn)(client, **replaced)
