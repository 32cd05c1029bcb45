"""The chat model that runs on this machine: a known one, or any GGUF file."""

import functools
import os
from collections.abc import Generator, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ipse.errors import InputError, ModelError
from ipse.models.catalog import DEFAULT_MODEL, FORMER_DEFAULT, KNOWN_MODELS, install
from ipse.models.chat import Piece
from ipse.models.download import announce
from ipse.models.gguf_header import Header, read_header
from ipse.models.request_options import for_schema
from ipse.wire import chat
from ipse.wire.content import texts_of
from ipse.wire.values import Json

if TYPE_CHECKING:
    from ipse.models.llama_server import LlamaServer

DEFAULT_REPLY_TOKENS = 512
# Memory for the whole window is taken at the start, and many models declare 128k or more.
_DEFAULT_WINDOW_CAP = 8192
_MAX_CHARACTERS_PER_TOKEN = 16
SAMPLING = {"top_p": 0.9, "min_p": 0.05, "repeat_penalty": 1.05}
DEFAULT_TEMPERATURE = 0.4
_ROLES = {"system": "system", "developer": "system", "assistant": "assistant"}


class EmbeddedModel:
    reasoning_tokens = 0  # Its server switches reasoning off.

    def __init__(self, model: str | None, window: int | None) -> None:
        self._is_default = not model
        model = model or DEFAULT_MODEL
        self._known = KNOWN_MODELS.get(model.lower())
        self._path = self._known.path if self._known else _find_file(model)
        self._name = self._known.name if self._known else self._path.stem
        self._window = window
        self._server: LlamaServer | None = None

    def context_window(self) -> int:
        return min(self._window or _DEFAULT_WINDOW_CAP, self._trained_window())

    def stream(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        seed: int | None = None,
        schema: Json | None = None,
    ) -> Generator[Piece, None, None]:
        from ipse.models.endpoint import stream_reply
        from ipse.models.failures import overflow

        window = self._served_window()
        texts = ["\n".join(texts_of(message)) for message in messages]
        if sum(map(len, texts)) > window * _MAX_CHARACTERS_PER_TOKEN:
            raise overflow(f" of {window} tokens")
        server = self.serve()
        body = chat.request(
            [
                {"role": _ROLES.get(message["role"], "user"), "content": self.defused(text)}
                for message, text in zip(messages, texts, strict=True)
            ],
            max_tokens=max_tokens or DEFAULT_REPLY_TOKENS,
            temperature=DEFAULT_TEMPERATURE if temperature is None else temperature,
            seed=seed,
            **SAMPLING,
            **for_schema(schema, anthropic=False),
        )
        try:
            # No time limit: a long prompt takes minutes, and a dead server hangs up.
            yield from stream_reply(server.address, body, timeout=None)
        except ModelError as error:
            if server.has_stopped(wait=0.2):
                raise ModelError(
                    f"The embedded model stopped ({server.cause_of_death()}); "
                    "try again, or use a smaller model or an upstream."
                ) from error
            raise

    def preload(self, messages: Sequence[Mapping[str, Any]], user: str = "") -> None:
        """Load the model, and let it read the persona that opens `messages` in the background.

        Its state is kept on disk for the next start, as far as the first mention of `user`.
        """
        server = self.serve()
        if messages and messages[0]["role"] == "system":
            text = self.defused("\n".join(texts_of(messages[0])))
            persona = text.partition(user)[0] if user else text
            server.preload(persona, text[len(persona) :])

    def serve(self) -> "LlamaServer":
        """The running server, fetched and started if need be."""
        from ipse.models.llama_server import shared_server

        self._server = server = shared_server(self.installed(), self._name, self._served_window())
        return server

    def installed(self) -> Path:
        """The GGUF file, fetched if need be."""
        if self._is_default and not self._path.is_file():
            _offer_former_default()
        if self._known:
            self._path = install(self._known)
        return self._path

    def defused(self, text: str) -> str:
        return defuse(text, self._header.control_tokens)

    def close(self) -> None:
        self._server = None

    @functools.cached_property
    def _header(self) -> Header:
        return read_header(self._path)

    def _served_window(self) -> int:
        """Callers who ask for less than the default share one server."""
        return min(max(self._window or 0, _DEFAULT_WINDOW_CAP), self._trained_window())

    def _trained_window(self) -> int:
        return self._known.window if self._known else self._header.window


def defuse(text: str, control_tokens: Iterable[str]) -> str:
    """Split each control token with a zero-width space, so that it is read as text."""
    for token in control_tokens:
        if len(token) > 1:
            text = text.replace(token, f"{token[0]}\u200b{token[1:]}")
    return text


def _offer_former_default() -> None:
    if (former := KNOWN_MODELS[FORMER_DEFAULT].path).is_file():
        announce(
            f"The default model is now {DEFAULT_MODEL}, which answers better and more slowly. To "
            f"keep {FORMER_DEFAULT} and download nothing, stop with Ctrl-C and give --model "
            f"{FORMER_DEFAULT}, or run `ipse config SOUL model {FORMER_DEFAULT}` once. "
            f"Otherwise you can delete {former}."
        )


def _find_file(model: str) -> Path:
    # Unlike pathlib's, these calls do not raise on an unknown ~user or an overlong name.
    path = os.path.expanduser(model)  # noqa: PTH111
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(
            f"{model[:200]!r} is neither a GGUF file nor an embedded model; choose from "
            f"{', '.join(KNOWN_MODELS)}, or give the upstream that serves it."
        )
    return Path(path).absolute()
