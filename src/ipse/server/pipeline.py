"""ipse's own work on a proxied request and its reply. Its failure never costs the user a reply."""

import json
from dataclasses import dataclass
from typing import Any

from ipse.context import history, tokens
from ipse.errors import ContextOverflowError, InputError, IpseError, StoreError
from ipse.server.request_checks import as_refusal
from ipse.server.served import UNKNOWN_WINDOW, ServedAgent
from ipse.store.notices import log
from ipse.turn import relay
from ipse.turn.attempts import Attempts
from ipse.turn.delivery import Delivery
from ipse.turn.relay import Caller, Relayed
from ipse.wire.formats import Format
from ipse.wire.values import Json


@dataclass(frozen=True)
class Pipeline:
    """A side request stores nothing, and nor does one that only `counts` tokens."""

    served: ServedAgent
    wire: Format
    body: Json
    caller: Caller
    is_side: bool
    counts: bool

    def attempts(self) -> Attempts[Any]:
        chat = relay.unplaced(self.served.agent, self.caller)
        return Attempts(chat, is_turn=not (self.is_side or self.counts))

    def request(self, attempts: Attempts[Any]) -> tuple[Json, Relayed | None]:
        """The body to send, and what `record` needs if its reply is to be kept."""
        messages = self.wire.messages(self.body)
        if self.is_side:
            return self._replayed(messages), None
        size, overhead = self._window_and_overhead()
        try:
            relayed = relay.prepare(
                self.served.agent,
                self.caller,
                messages,
                overhead=overhead,
                size=size,
                extra=attempts.notes(),
                keep=not self.counts,
            )
        except InputError:
            raise
        except ContextOverflowError as error:
            if not self.counts:
                raise as_refusal(error) from error
        except Exception as error:  # noqa: BLE001 (the user still gets a reply)
            self._report("so the request went with the persona alone", error)
        else:
            sent = relayed.request
            body = self.wire.with_messages(self.body, sent.messages, sent.persona)
            return body, None if self.counts else relayed
        return self._with_persona_only(messages, size), None

    def record(self, relayed: Relayed | None, delivery: Delivery, *, was_held: bool) -> None:
        reply = delivery.reply
        for denial in delivery.denials:
            self.served.agent.notices.tell("denial", denial)
        if not relayed or not (reply.text.strip() or reply.calls):
            return
        calls = [{"name": call.name, "arguments": call.arguments} for call in reply.calls.values()]
        try:
            relayed = relay.chosen(relayed) if was_held else relayed
            relay.observe(relayed, reply.text, calls, reply.model, reply.id)
        except Exception as error:  # noqa: BLE001 (the user still gets the reply)
            self._report("so a turn was not kept", error)

    def _window_and_overhead(self) -> tuple[int, int]:
        tools = self.body.get("tools")
        overhead = tokens.estimate(json.dumps(tools, ensure_ascii=False)) if tools else 0
        return self.served.window(self.body.get("model")) or UNKNOWN_WINDOW, overhead

    def _replayed(self, messages: list[history.Message]) -> Json:
        """Reasoning was signed against the persona and the notes, and is refused without them."""
        if not any(isinstance(m, dict) and history.has_thinking(m) for m in messages):
            return self.body
        size, overhead = self._window_and_overhead()
        try:
            sent = relay.replay(self.served.agent, self.caller, messages, overhead, size)
        except IpseError:
            return self.body
        return (
            self.wire.with_messages(self.body, sent.messages, sent.persona) if sent else self.body
        )

    def _with_persona_only(self, messages: list[history.Message], size: int) -> Json:
        persona = relay.persona_only(self.served.agent, self.caller, size)
        leading = messages[:1] if messages and messages[0]["role"] in history.SYSTEM_ROLES else []
        merged = [*history.with_persona(leading, persona), *messages[len(leading) :]]
        return self.wire.with_messages(self.body, merged, persona)

    def _report(self, outcome: str, error: Exception) -> None:
        log.debug("The pipeline failed", exc_info=error)
        self.served.failures += 1
        # Only the store's errors are known never to quote a user.
        cause = f" {error}" if isinstance(error, StoreError) else ""
        message = f"ipse met a {type(error).__name__}, {outcome}.{cause}"
        self.served.agent.notices.tell("failure", message)
