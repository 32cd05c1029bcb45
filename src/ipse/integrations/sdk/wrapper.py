"""`ipse.wrap`."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ipse import inputs
from ipse.agent.guard_policy import named_policy
from ipse.async_soul import AsyncSoul, agent_of
from ipse.errors import InputError
from ipse.guard.policy import Policy
from ipse.integrations.sdk.calls import Binding, for_client
from ipse.integrations.sdk.methods import async_methods, sync_methods
from ipse.integrations.sdk.stand_ins import AsyncStandIn, StandIn, SyncStandIn, Unguarded
from ipse.soul import Soul
from ipse.speaker import Default, Speaker, User
from ipse.turn.callers import Caller

Client = TypeVar("Client")
_COPIERS = ("copy", "with_options", "with_middleware")
# The ways to a model's tool calls that are not covered. With a policy they are refused.
_UNCOVERED = (
    "responses",
    "beta",
    "parse",
    "stream",
    "with_raw_response",
    "with_streaming_response",
)


def wrap(
    client: Client,
    soul: Soul | AsyncSoul,
    *,
    user: User = Default.OWNER,
    id: str | None = None,
    scope: str | None = None,
    policy: str | os.PathLike[str] | None = None,
) -> Client:
    """An `openai` or `anthropic` client whose chat calls go through the soul.

    `user` serves the calls that name none. With no `id`, each history is its own conversation.
    `policy` is the guard's: a file, or "default".
    """
    if not isinstance(soul, Soul | AsyncSoul):
        raise InputError(f"soul must be a Soul, not {type(soul).__name__}; use Soul.open(...).")
    caller = Caller(Speaker.of(user, scope), None if id is None else inputs.identifier(id, "id"))
    # Wrapping twice would send one user's notes with another's messages.
    inner = vars(client) if isinstance(client, StandIn) else {}
    original: Any = inner.get("_ipse_original", client)
    guard = inner.get("_ipse_policy") if policy is None else _policy(policy)
    is_openai = hasattr(getattr(original, "chat", None), "completions")
    if not is_openai and not hasattr(getattr(original, "messages", None), "create"):
        raise InputError(
            f"wrap takes an openai or anthropic client, not {type(client).__name__};"
            " for others, use a conversation's prepare and observe."
        )
    binding = Binding(agent_of(soul), caller, guard, not is_openai)
    agent_of(soul).warn_if_chat_is_embedded()
    return cast(Client, _wrapped(original, binding))


def _policy(name: str | os.PathLike[str]) -> Policy | None:
    if not isinstance(name, str | os.PathLike):
        raise InputError(f'policy must be a file or "default", not {type(name).__name__}.')
    return named_policy(None if name == "default" else name)


def _wrapped(client: Any, binding: Binding) -> StandIn:
    is_async = hasattr(client, "__aenter__")
    methods = async_methods if is_async else sync_methods
    resource = client.messages if binding.is_anthropic else client.chat.completions

    def stand_in(kind: type[StandIn], original: Any, **replaced: Any) -> StandIn:
        uncovered = (name for name in _UNCOVERED if binding.policy and hasattr(original, name))
        return kind(original, **{name: Unguarded(name) for name in uncovered} | replaced)

    covered = stand_in(StandIn, resource, **methods(resource, for_client(binding, client)))
    replaced: dict[str, Any] = (
        {"messages": covered}
        if binding.is_anthropic
        else {"chat": stand_in(StandIn, client.chat, completions=covered)}
    )

    def copier(name: str) -> Callable[..., StandIn]:
        return lambda *given, **named: _wrapped(getattr(client, name)(*given, **named), binding)

    replaced |= {name: copier(name) for name in _COPIERS if hasattr(client, name)}
    replaced["_ipse_policy"] = binding.policy
    return stand_in(AsyncStandIn if is_async else SyncStandIn, client, **replaced)
