"""One call to a model: its request prepared, and its reply observed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from ipse.errors import InputError, IpseError
from ipse.integrations.sdk import wire
from ipse.integrations.sdk.histories import Histories
from ipse.integrations.sdk.wire import Data, Reply
from ipse.soul import Soul
from ipse.speaker import User

# By soul, not by client, since a web program may wrap anew for each request.
_HISTORIES: WeakKeyDictionary[Soul, Histories] = WeakKeyDictionary()


@dataclass(frozen=True)
class Binding:
    """What `wrap` was given."""

    soul: Soul
    user: User
    id: str | None
    scope: str | None
    is_anthropic: bool


class Call:
    """`request` is what to send. Making one reads and writes the store."""

    def __init__(self, binding: Binding, given: Mapping[str, Any]) -> None:
        soul, user = binding.soul, _user(given, binding.user)
        self._soul = soul
        self._messages = _messages(given.get("messages"))
        self._histories = _HISTORIES.setdefault(soul, Histories())
        self._owner = repr((user, binding.scope, binding.id))
        known = binding.id or self._histories.find(self._owner, self._messages)
        self._chat = soul.conversation(user=user, id=known, scope=binding.scope)
        self._streamed = Reply()
        if binding.is_anthropic:
            self.request = {**given, **self._for_anthropic(given.get("system"))}
        else:
            self.request = {**given, "messages": self._chat.prepare(self._messages)}

    def finish(self, response: Any) -> None:
        match wire.plain(response):
            # Some servers send an error with status 200, which the SDKs hand over as a reply.
            case {"choices": [{"message": dict(message)}, *_]} | ({"content": _} as message):
                self._observe(Reply.whole(message, getattr(response, "model", None)))

    def is_finished_by(self, event: Any) -> bool:
        """Take in a streamed event. True once, for the event that completes the reply."""
        if self._streamed.complete:
            return False
        self._streamed.add(wire.plain(event))
        return self._streamed.complete

    def finish_stream(self) -> None:
        self._observe(self._streamed)

    def _for_anthropic(self, system: Any) -> Data:
        own = {"role": "system", "content": _as_blocks(wire.plain(system))}
        merged, *messages = self._chat.prepare([own, *self._messages])
        # The API gives meaning to the first block's place, so the persona goes last.
        blocks = sorted(
            _as_blocks(merged["content"]), key=lambda block: block not in own["content"]
        )
        return {"system": blocks, "messages": messages}

    def _observe(self, reply: Reply) -> None:
        message = reply.message()
        self._histories.add(self._owner, [*self._messages, message], self._chat.id)
        try:
            self._chat.observe(
                wire.newest_said(self._messages),
                message["content"],
                model=reply.model or self.request.get("model"),
                tool_calls=message["tool_calls"],
            )
        except IpseError as error:
            # The caller has paid for this reply, and still gets it.
            self._soul._agent.notices.tell("failure", f"A reply was not recorded. {error}")


def _user(request: Mapping[str, Any], default: User) -> Any:
    """A call's own user. If that is None, the soul refuses it: it must not mean the default."""
    named = wire.named_users(request)
    return next((user for user in named if user is not None), None) if named else default


def _messages(given: object) -> list[Data]:
    messages = wire.plain(list(given)) if isinstance(given, Iterable) else None
    if not messages or not all(isinstance(m, dict) and "role" in m for m in messages):
        raise InputError('messages must be a list such as [{"role": "user", "content": "Hi"}].')
    return list(messages)


def _as_blocks(system: Any) -> list[Data]:
    if not system:
        return []
    return [{"type": "text", "text": system}] if isinstance(system, str) else list(system)
