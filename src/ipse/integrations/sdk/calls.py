"""One call through a wrapped client: the turn, in the SDKs' own objects."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ipse.agent.agent import Agent
from ipse.errors import InputError, IpseError
from ipse.guard.policy import Policy
from ipse.speaker import Speaker
from ipse.turn import callers
from ipse.turn.callers import Caller
from ipse.turn.delivery import Delivery
from ipse.turn.driver import Driver
from ipse.wire import chat, messages
from ipse.wire.content import text_part
from ipse.wire.formats import Format, read_all
from ipse.wire.sse import Frame
from ipse.wire.values import Json, dig


@dataclass(frozen=True)
class Binding:
    """What `wrap` was given. The caller's speaker serves the calls that name no user."""

    agent: Agent
    caller: Caller
    policy: Policy | None
    is_anthropic: bool


class Call:
    """Send each `next_request()` inside `attempt()`, and tell `answered` what came back.

    Then `response` is the one to deliver: by `whole`, or event by event by `feed` and `end`.
    """

    def __init__(self, binding: Binding, given: Mapping[str, Any]) -> None:
        self._binding = binding
        self._wire: Format = messages if binding.is_anthropic else chat
        self._body = _body(given, binding.is_anthropic)
        self._driver = Driver(
            binding.agent,
            _caller(binding.caller, given),
            self._wire.messages(self._body),
            tools=given.get("tools") if isinstance(given.get("tools"), list | tuple) else None,
            may_fall_back=False,
        )
        self._attempts = self._driver.attempts()
        self._classes: dict[str | None, Any] = {}

    @property
    def holds(self) -> bool:
        """Whether a stream must be read to its end for `answered`."""
        return self._driver.holds

    @property
    def response(self) -> tuple[Any, list[Any] | None]:
        """The SDK's response, and its events if they have been read."""
        response, events = self._driver.chosen.response
        return response, events

    def next_request(self) -> Json | None:
        """It reads and writes the store."""
        if not (attempt := next(self._attempts, None)):
            self._delivery = Delivery(self._wire, self._driver.chosen.added, self._binding.policy)
            return None
        self._attempt = attempt
        request = self._driver.prepare(attempt, self._binding.agent.callers_window())
        return self._wire.with_messages(self._body, request.messages, request.persona)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """`next_request` raises an SDK's error again, unless an earlier reply can be given."""
        try:
            yield
        except Exception as error:  # noqa: BLE001
            self._attempt.error = error

    def answered(self, response: Any, events: list[Any] | None = None) -> None:
        self._attempt.response = response, events
        if self.holds:
            read = [response] if events is None else events
            self._attempt.reply = read_all(self._wire, map(plain, read))

    def whole(self) -> Any:
        response, _ = self.response
        if isinstance(body := plain(response), dict) and (changed := self._delivery.whole(body)):
            original, response = response, type(response).construct(**changed)
            response._request_id = getattr(original, "_request_id", None)  # noqa: SLF001
        if self.claim_record():
            self.record()
        return response

    def feed(self, event: Any) -> list[Any]:
        data = plain(event)
        self._classes[data.get("type")] = type(event)
        ready = self._delivery.feed(Frame(data, event))
        # Anthropic's next event only closes the stream, and many callers leave before it.
        self._delivery.reply.finished |= bool(dig(data, "delta", "stop_reason"))
        return self._objects(ready)

    def end(self) -> list[Any]:
        return self._objects(self._delivery.end())

    def claim_record(self) -> bool:
        """True once, when the turn is to be stored by `record`."""
        return self._delivery.claim_record()

    def record(self) -> None:
        reply = self._delivery.reply
        reply.set_model(reply.model or self._body.get("model"))
        try:
            self._driver.record(self._driver.chosen, reply, self._delivery.denials)
        except IpseError as error:
            # The caller has paid for this reply, and still gets it.
            self._binding.agent.notices.tell("failure", f"A reply was not recorded. {error}")

    def _objects(self, frames: list[Frame]) -> list[Any]:
        return [frame.source or self._class(frame).construct(**frame.event) for frame in frames]

    def _class(self, frame: Frame) -> Any:
        if known := self._classes.get(frame.event.get("type")):
            return known
        # The reason for a denial is a delta, and a call with no arguments comes without any.
        from anthropic.types import RawContentBlockDeltaEvent

        return RawContentBlockDeltaEvent


def plain(value: Any) -> Any:
    """A copy in which the SDKs' objects are dicts, as the SDKs themselves would send them."""
    if hasattr(value, "model_dump"):
        unsent = getattr(value, "__api_exclude__", None)
        return value.model_dump(
            mode="json", by_alias=True, exclude_unset=True, exclude=unsent, warnings=False
        )
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple) or (
        isinstance(value, Iterator) and not hasattr(value, "read")
    ):
        return [plain(item) for item in value]
    return value


def _body(given: Mapping[str, Any], is_anthropic: bool) -> Json:
    history = given.get("messages")
    history = plain(list(history)) if isinstance(history, Iterable) else None
    if not history or not all(isinstance(m, dict) and "role" in m for m in history):
        raise InputError('messages must be a list such as [{"role": "user", "content": "Hi"}].')
    body = {**given, "messages": history}
    if is_anthropic:
        system = plain(given.get("system")) or []
        body["system"] = [text_part(system)] if isinstance(system, str) else list(system)
    return body


def for_client(binding: Binding, client: Any) -> Binding:
    """A user in the client's own headers stands before the owner, but not before a named user."""
    if binding.caller.speaker.role != "owner":
        return binding
    headers = {"extra_headers": getattr(client, "default_headers", None)}
    return replace(binding, caller=_caller(binding.caller, headers))


def _caller(default: Caller, given: Mapping[str, Any]) -> Caller:
    body = {**given, **(given.get("extra_body") or {})}
    headers = {name.lower(): value for name, value in (given.get("extra_headers") or {}).items()}
    if "user_profile_id" in body and _is_given(body["user_profile_id"]):
        headers.setdefault("anthropic-user-profile-id", body["user_profile_id"])
    claims: list[Any] = list(filter(_is_given, callers.user_claims(headers, body)))
    if not claims:
        return default
    # A None there is refused: a missing id must not get the default user's memories.
    named = Speaker.of(callers.first_user(claims) or claims[0])
    return replace(default, speaker=replace(named, scope=default.speaker.scope))


def _is_given(value: object) -> bool:
    return type(value).__name__ not in ("Omit", "NotGiven")
