"""One proxied request: sent on, again if the driver says so, and answered."""

from dataclasses import dataclass

import httpx2
from starlette.concurrency import run_in_threadpool
from starlette.types import Send

from ipse.errors import ModelError
from ipse.guard.policy import Policy
from ipse.server import tool_gate, upstream
from ipse.server.answer import AnswerSender
from ipse.server.client_request import ClientRequest
from ipse.server.request_checks import RefusalError, as_refusal
from ipse.server.served import Target
from ipse.server.upstream import ForwardedRequest, Upstreams
from ipse.turn.delivery import Delivery
from ipse.turn.driver import Attempt, Driver
from ipse.wire import sse
from ipse.wire.formats import read_all
from ipse.wire.reply import Reply
from ipse.wire.values import dumped, parse

_WORTH_ANOTHER_MODEL = (404, 408, 429)


@dataclass(frozen=True)
class ProxiedTurn:
    """A turn through the proxy. `raw` is the client's body, sent if ipse changes nothing."""

    request: ClientRequest
    sent: ForwardedRequest
    raw: bytes
    policy: Policy | None
    upstreams: Upstreams

    async def run(self, send: Send) -> None:
        driver = self.request.driver()
        attempts = driver.attempts()
        attempt: Attempt | None = next(attempts)
        while attempt:
            try:
                if await self._try(send, driver, attempt):
                    return
            except (RefusalError, ModelError) as error:
                attempt.error = refusal = as_refusal(error)
                attempt.is_callers_fault = refusal.status < 500
            attempt = await run_in_threadpool(next, attempts, None)
        await self._answer(send, driver, driver.chosen)

    async def _try(self, send: Send, driver: Driver, attempt: Attempt) -> bool:
        """Whether the client has been answered."""
        target, content = await run_in_threadpool(self._prepare, driver, attempt)
        async with self.upstreams.open(self.sent, target, content) as response:
            status = response.status_code
            if driver.can_fall_back and (status >= 500 or status in _WORTH_ANOTHER_MODEL):
                raise RefusalError(502, "upstream_error", f"The upstream answered {status}.")
            attempt.response = target, response
            if driver.holds:
                attempt.reply = self._read_ahead(response, await _whole(target, response))
                return False
            await self._answer(send, driver, attempt)
            return True

    def _prepare(self, driver: Driver, attempt: Attempt) -> tuple[Target, bytes]:
        request = self.request
        target = request.served.target(attempt.fallback)
        body = request.upstream_body(driver, attempt)
        body = upstream.for_target(body, target, None if request.counts else request.wire.CAP)
        return target, self.raw if body is request.body else dumped(body)

    def _read_ahead(self, response: httpx2.Response, content: bytes) -> Reply:
        if not response.is_success:
            return Reply(ending="error")
        frames = sse.frames([content]) if _streams(response) else [sse.Frame(parse(content))]
        return read_all(self.request.wire, (frame.event for frame in frames))

    async def _answer(self, send: Send, driver: Driver, attempt: Attempt) -> None:
        request, (target, response) = self.request, attempt.response
        gate = tool_gate.gate(request.served, request.body.get("model"), attempt.fallback)
        delivery = Delivery(request.wire, attempt.added, self.policy, gate)
        answer = AnswerSender(
            request.wire,
            delivery,
            lambda: run_in_threadpool(request.record, driver, attempt, delivery),
        )
        if response.is_success and _streams(response):
            await answer.send_stream(send, response)
        else:
            await answer.send_whole(send, response, await _whole(target, response))


def _streams(response: httpx2.Response) -> bool:
    return sse.is_stream(response.headers.get("content-type", ""))


async def _whole(target: Target, response: httpx2.Response) -> bytes:
    try:
        return await response.aread()
    except httpx2.HTTPError as error:
        raise upstream.failure(target, error) from error
