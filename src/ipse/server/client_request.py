"""A client's request, and what ipse makes of it. A failure of ipse's never costs the reply."""

from dataclasses import dataclass

from ipse.context import history, pinned
from ipse.errors import ContextOverflowError, InputError, IpseError, StoreError
from ipse.server.request_checks import as_refusal
from ipse.server.served import UNKNOWN_WINDOW, ServedAgent
from ipse.store.notices import log
from ipse.turn.callers import Caller
from ipse.turn.delivery import Delivery
from ipse.turn.driver import Attempt, Driver
from ipse.wire.content import SYSTEM_ROLES, Message, has_thinking
from ipse.wire.formats import Format
from ipse.wire.values import Json


@dataclass(frozen=True)
class ClientRequest:
    """One request to the proxy. It is no turn if it `is_side` or only `counts` tokens."""

    served: ServedAgent
    wire: Format
    body: Json
    messages: list[Message]
    caller: Caller
    is_side: bool
    counts: bool

    def driver(self) -> Driver:
        tools, is_turn = self.body.get("tools"), not (self.is_side or self.counts)
        return Driver(self.served.agent, self.caller, self.messages, tools=tools, is_turn=is_turn)

    def upstream_body(self, driver: Driver, attempt: Attempt) -> Json:
        if self.is_side:
            return self._replayed(driver, attempt)
        window = self._window()
        try:
            request = driver.prepare(attempt, window)
        except InputError:
            raise
        except ContextOverflowError as error:
            if not self.counts:
                raise as_refusal(error) from error
        except Exception as error:  # noqa: BLE001 (the user still gets a reply)
            self._report("so the request went with the persona alone", error)
        else:
            return self.wire.with_messages(self.body, request.messages, request.persona)
        return self._with_persona_only(window)

    def record(self, driver: Driver, attempt: Attempt, delivery: Delivery) -> None:
        try:
            driver.record(attempt, delivery.reply, delivery.denials)
        except Exception as error:  # noqa: BLE001 (the user still gets the reply)
            self._report("so a turn was not kept", error)

    def _window(self) -> int:
        return self.served.window(self.body.get("model")) or UNKNOWN_WINDOW

    def _replayed(self, driver: Driver, attempt: Attempt) -> Json:
        """A side request, with the persona and notes if it holds reasoning signed with them."""
        if not any(isinstance(m, dict) and has_thinking(m) for m in self.messages):
            return self.body
        try:
            request = driver.prepare(attempt, self._window(), with_notes=False)
        except IpseError:
            return self.body
        if not (attempt.prepared and attempt.prepared.is_known):
            return self.body
        return self.wire.with_messages(self.body, request.messages, request.persona)

    def _with_persona_only(self, window: int) -> Json:
        """The request with only the persona added, which needs neither the store nor any file."""
        agent, messages = self.served.agent, self.messages
        text = pinned.pin(agent.identity.last_seen.sections, agent.budget(window).persona).text
        persona = pinned.address(text, self.caller.speaker.key)
        leading = messages[:1] if messages and messages[0]["role"] in SYSTEM_ROLES else []
        merged = [*history.with_persona(leading, persona), *messages[len(leading) :]]
        return self.wire.with_messages(self.body, merged, persona)

    def _report(self, outcome: str, error: Exception) -> None:
        log.debug("ipse's work on a request failed", exc_info=error)
        self.served.failures += 1
        # Only the store's errors are known never to quote a user.
        cause = f" {error}" if isinstance(error, StoreError) else ""
        message = f"ipse met a {type(error).__name__}, {outcome}.{cause}"
        self.served.agent.notices.tell("failure", message)
