"""One proxied request: sent on, again if need be, and answered."""

from dataclasses import dataclass

import httpx2
from starlette.concurrency import run_in_threadpool
from starlette.types import Send

from ipse.errors import ModelError
from ipse.guard.policy import Policy
from ipse.server import tool_gate, upstream
from ipse.server.answer import Answer
from ipse.server.pipeline import Pipeline
from ipse.server.request_checks import RefusalError
from ipse.server.served import Target
from ipse.server.upstream import Forwarded, Upstreams
from ipse.turn.attempts import Attempts
from ipse.turn.delivery import Delivery
from ipse.turn.relay import Relayed
from ipse.wire import sse
from ipse.wire.formats import read_all
from ipse.wire.values import dumped, parse

_WORTH_ANOTHER_MODEL = (404, 408, 429)


@dataclass(frozen=True)
class _Draft:
    target: Target
    fallback: str | None
    relayed: Relayed | None
    response: httpx2.Response


@dataclass(frozen=True)
class ProxiedTurn:
    """`raw` is sent if the pipeline leaves the body as it is."""

    pipeline: Pipeline
    sent: Forwarded
    raw: bytes
    policy: Policy | None
    upstreams: Upstreams

    async def run(self, send: Send) -> None:
        attempts: Attempts[_Draft] = self.pipeline.attempts()
        while True:
            try:
                if await self._attempt(send, attempts):
                    return
            except RefusalError as error:
                if error.status >= 500 and attempts.can_fall_back:
                    await run_in_threadpool(attempts.fall_back, error)
                elif best := await run_in_threadpool(attempts.give_up):
                    await self._answer(send, best, was_held=True)
                    return
                else:
                    raise

    async def _attempt(self, send: Send, attempts: Attempts[_Draft]) -> bool:
        """Whether the client has been answered."""
        target, content, relayed = await run_in_threadpool(self._request, attempts)
        elsewhere = "://" in (attempts.fallback or "")
        opened = self.upstreams.open(self.sent, target, content, with_callers_key=not elsewhere)
        async with opened as response:
            status = response.status_code
            if attempts.can_fall_back and (status >= 500 or status in _WORTH_ANOTHER_MODEL):
                raise RefusalError(502, "upstream_error", f"The upstream answered {status}.")
            draft = _Draft(target, attempts.fallback, relayed, response)
            chosen = await self._judged(draft, attempts) if attempts.holds else draft
            if chosen:
                await self._answer(send, chosen, was_held=attempts.holds)
            return chosen is not None

    def _request(self, attempts: Attempts[_Draft]) -> tuple[Target, bytes, Relayed | None]:
        pipeline = self.pipeline
        try:
            target = pipeline.served.target(attempts.fallback)
        except ModelError as error:
            raise RefusalError(502, "upstream_error", str(error)) from error
        body, relayed = pipeline.request(attempts)
        body = upstream.for_target(body, target, None if pipeline.counts else pipeline.wire.CAP)
        return target, self.raw if body is pipeline.body else dumped(body), relayed

    async def _judged(self, draft: _Draft, attempts: Attempts[_Draft]) -> _Draft | None:
        """Read the whole reply ahead of the client. None if the model is to be asked again."""
        content = await _whole(draft)
        events = (
            [f.event for f in sse.frames([content])]
            if _streams(draft.response)
            else [parse(content)]
        )
        reply = read_all(self.pipeline.wire, events)
        if not draft.response.is_success or not reply.finished or reply.failed:
            return await run_in_threadpool(attempts.give_up) or draft
        if not draft.relayed or reply.calls:
            return draft
        return await run_in_threadpool(attempts.judge, draft, draft.relayed.said, reply.text)

    async def _answer(self, send: Send, draft: _Draft, *, was_held: bool) -> None:
        pipeline, response = self.pipeline, draft.response
        gate = tool_gate.gate(pipeline.served, pipeline.body.get("model"), draft.fallback)

        delivery = Delivery(pipeline.wire, [], self.policy, gate)

        async def observe() -> None:
            await run_in_threadpool(pipeline.record, draft.relayed, delivery, was_held=was_held)

        answered = Answer(pipeline.wire, delivery, observe)
        if response.is_success and _streams(response):
            await answered.send_stream(send, response)
        else:
            await answered.send_whole(send, response, await _whole(draft))


def _streams(response: httpx2.Response) -> bool:
    return response.headers.get("content-type", "").lower().startswith("text/event-stream")


async def _whole(draft: _Draft) -> bytes:
    try:
        return await draft.response.aread()
    except httpx2.HTTPError as error:
        raise upstream.failure(draft.target, error) from error
