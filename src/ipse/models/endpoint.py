"""A chat model behind an OpenAI-compatible or Anthropic endpoint."""

import logging
import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any

import httpx2

from ipse.errors import AnswerError, ModelError, TemporaryError
from ipse.models import discovery, failures, transport
from ipse.models.address import Address
from ipse.models.chat import Piece
from ipse.models.request_options import Refusals, for_schema, simplified
from ipse.wire import chat, sse
from ipse.wire import messages as anthropic
from ipse.wire.formats import well_formed
from ipse.wire.reply import Reply
from ipse.wire.values import Json

_log = logging.getLogger(__name__)

SILENCE_SECONDS = 600.0
_MAX_REPLY_CHARACTERS = 4_000_000


class Endpoint:
    reasoning_tokens = 8192

    def __init__(self, address: Address, model: str | None, window: int | None) -> None:
        self._address = address
        self._model = model
        self._window = window
        self._probed = window is not None
        self._probing = threading.Lock()
        self._refusals = Refusals()

    def context_window(self) -> int | None:
        with self._probing:
            if not self._probed:
                try:
                    self._window = discovery.probe_window(self._address, self._model)
                except ModelError as error:
                    _log.info("The context window is unknown: %s", error)
                self._probed = True
        return self._window

    def stream(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        seed: int | None = None,
        schema: Json | None = None,
    ) -> Generator[Piece, None, None]:
        self._model = self._model or discovery.only_model(self._address)
        build = anthropic.request if self._address.anthropic else chat.request
        body = build(
            messages, model=self._model, max_tokens=max_tokens, temperature=temperature, seed=seed
        ) | for_schema(schema, anthropic=self._address.anthropic)
        yield from stream_reply(
            self._address, body, timeout=SILENCE_SECONDS, refusals=self._refusals
        )

    def close(self) -> None:
        """Each request has a connection of its own, so nothing is left open."""


def stream_reply(
    address: Address, body: Json, *, timeout: float | None, refusals: Refusals | None = None
) -> Generator[Piece, None, None]:
    """Send `body`, and send it again without each option that the server refuses."""
    url = address.url("/messages" if address.anthropic else "/chat/completions")
    refusals = refusals or Refusals()
    steps = refusals.known
    while True:
        sent = simplified(body, steps)
        with transport.request(address, url, sent, timeout=timeout) as response:
            if response.is_success:
                refusals.known |= steps
                yield from _pieces(address, response)
                return
            answer = transport.read_json(response)
        error = failures.refusal(address, response.status_code, answer, response.headers)
        is_about_options = response.status_code in (400, 422) and type(error) is ModelError
        step = refusals.next_step(sent, failures.complaint(answer)) if is_about_options else None
        if step is None:
            raise error
        _log.info("Asking again without an option that was refused: %s", error)
        steps |= {step}


def _pieces(address: Address, response: httpx2.Response) -> Iterator[Piece]:
    reply, length = Reply(), 0
    read = anthropic.read if address.anthropic else chat.read
    for event in _events(response):
        if not isinstance(event, dict) and event != chat.DONE:
            raise ModelError(f"{address.base} did not answer in JSON; {failures.CHECK_URL}.")
        before = len(reply.pieces)
        with well_formed():
            read(reply, event)
        if reply.failed:
            raise failures.refusal(address, 200, event)
        for text in reply.pieces[before:]:
            length += len(text)
            if length > _MAX_REPLY_CHARACTERS:
                raise ModelError(f"{address.base} sent a reply with no end; cap its replies.")
            yield Piece(text, reply.model)
        # Chat Completions sends usage after its last word, but Messages is done.
        if event == chat.DONE or (address.anthropic and reply.finished):
            break
    _check_end(address, reply)
    yield Piece(model=reply.model, usage=reply.usage, ending=reply.ending)


def _check_end(address: Address, reply: Reply) -> None:
    tokens = reply.usage.prompt_tokens + reply.usage.reply_tokens if reply.usage else 0
    if not reply.finished:
        raise TemporaryError(f"{address.base} stopped before its reply was complete; try again.")
    if reply.ending == "refusal":
        raise failures.filtered(address, tokens)
    if reply.text.strip():
        return
    if reply.ending == "length":
        cause = "The model used up its tokens before it began to answer; allow it more."
        raise AnswerError(cause, tokens, cut=True)
    raise AnswerError("The model's reply was empty; try again.", tokens)


def _events(response: httpx2.Response) -> Iterator[Any]:
    if sse.is_stream(response.headers.get("content-type", "")):
        yield from (f.event for f in sse.frames(response.iter_bytes()) if f.event is not None)
    else:
        yield transport.read_json(response)
