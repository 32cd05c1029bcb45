"""Reporting in the background that the gateway has restricted an agent."""

import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

from ipse.errors import InputError, ModelError
from ipse.fidelity.credential import iso
from ipse.fidelity.gateway.trust_level import TrustLevel
from ipse.models import transport
from ipse.models.address import Address, is_http_url

Event = dict[str, Any]
OnEscalate = Callable[[Event], object]

_QUIET_SECONDS = 3600
_MOST_AN_HOUR = 10
_RETRY_SECONDS = (2.0, 20.0)
_TIMEOUT_SECONDS = 10
# A model or a client chooses these names, and could put anything in them.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:/-]{0,63}")


class Escalation:
    """Sends reports, each state at most once an hour. None holds a user, message or argument."""

    def __init__(
        self, tell: Callable[[str], None], callback: OnEscalate | None, webhook: str | None
    ) -> None:
        if webhook is not None and (not is_http_url(webhook) or "@" in urlsplit(webhook).netloc):
            raise InputError("webhook must be an http or https URL, with no login in it.")
        self._tell = tell
        self._callback = callback
        self._webhook = webhook and webhook.strip()
        self._lock = threading.Lock()
        self._sent_at: dict[tuple[str, str, str | None], float] = {}
        self._denied = 0
        self._closed = threading.Event()
        self._sender = ThreadPoolExecutor(1, thread_name_prefix="ipse-escalation")

    def report(
        self, standing: TrustLevel, agent: str | None, model: str | None, tool: str | None
    ) -> None:
        """`tool` is the one that was denied, or None if a probe found the state."""
        state, now = (standing.classification, standing.cause, _plain(model)), time.monotonic()
        with self._lock:
            self._denied += tool is not None
            self._sent_at = {s: at for s, at in self._sent_at.items() if now - at < _QUIET_SECONDS}
            # Calls from unknown models must not use up the room for news of a measured one.
            alike = sum(each[1] == "missing" for each in self._sent_at)
            is_full = standing.cause == "missing" and alike >= _MOST_AN_HOUR // 2
            is_full |= len(self._sent_at) >= _MOST_AN_HOUR
            if state in self._sent_at or is_full or self._closed.is_set():
                return
            self._sent_at[state] = now
            event = {
                "text": f"{agent or 'The agent'} on {_plain(model) or 'an unnamed model'} is"
                f" allowed {standing.tools}: {standing.why}. `ipse fidelity` measures it again.",
                "agent": agent,
                "model": _plain(model),
                "classification": standing.classification,
                "cause": standing.cause,
                "run": standing.run and standing.run.id,
                "tool": _plain(tool),
                "denied": self._denied,
                "at": iso(time.time()),
            }
            self._denied = 0
            self._sender.submit(self._deliver, event)

    def close(self) -> None:
        """Try once more to send the reports that are waiting."""
        with self._lock:
            self._closed.set()
        self._sender.shutdown()

    def _deliver(self, event: Event) -> None:
        self._tell(event["text"])
        if self._callback:
            try:
                self._callback(dict(event))
            except Exception as error:  # noqa: BLE001 (the webhook must still be called)
                self._tell(f"on_escalate raised {type(error).__name__}, so a report was missed.")
        if self._webhook:
            failure = _post(self._webhook, event)
            for pause in _RETRY_SECONDS:
                if failure and not self._closed.is_set():
                    self._closed.wait(pause)
                    failure = _post(self._webhook, event)
            if failure:
                self._tell(f"The gateway's webhook {failure}, so a report was missed; check it.")


def _post(url: str, event: Event) -> str | None:
    """What went wrong, in words that leave out the URL: its path is often its password."""
    try:
        with transport.request(Address(url), url, event, timeout=_TIMEOUT_SECONDS) as response:
            return None if response.is_success else f"answered {response.status_code}"
    except ModelError:
        return "could not be reached"


def _plain(name: str | None) -> str | None:
    return name if name is None or _PLAIN_NAME.fullmatch(name) else "(unusual name)"
