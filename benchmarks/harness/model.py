"""The model under test. Every answer is kept, so a run resumes and its arms share what they can."""

import argparse
import hashlib
import json
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.harness.records import Records
from benchmarks.harness.serve import USUAL_MODEL, served
from ipse.models import connect, discovery, embedded
from ipse.models.address import parse_upstream
from ipse.text import tokens
from ipse.wire.reply import Usage

Message = Mapping[str, Any]
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Answer:
    """Token counts are the server's, or estimates if it gives none. `seconds` includes queueing."""

    reply: str
    prompt_tokens: int
    cached_tokens: int
    reply_tokens: int
    seconds: float


class Model:
    def __init__(self, name: str, find_url: Callable[[], str], work: Path, jobs: int) -> None:
        self.name, self.jobs = name, jobs
        self._find_url, self._url = find_url, ""
        self._answers = Records(work, "answers")
        self._asking: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._stopped = threading.Event()

    @property
    def url(self) -> str:
        """For `upstream=`. An embedded model starts here, so a finished run needs none."""
        with self._asking["the server"]:
            self._url = self._url or self._find_url()
        return self._url

    def ask(self, messages: Sequence[Message], *, seed: int, max_tokens: int = 80) -> Answer:
        if self._stopped.is_set():
            raise KeyboardInterrupt
        request = json.dumps([self.name, messages, seed, max_tokens], sort_keys=True)
        key = hashlib.sha256(request.encode()).hexdigest()
        with self._asking[key]:
            return Answer(**self._answers.once(key, lambda: self._ask(messages, seed, max_tokens)))

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Like `map`, with `jobs` at once. A failure stops the others at their next question."""
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                return list(pool.map(work, items))
            except BaseException:
                self._stopped.set()
                raise

    def _ask(self, messages: Sequence[Message], seed: int, max_tokens: int) -> dict[str, Any]:
        endpoint, started = connect(self.url, self.name), time.perf_counter()
        pieces = list(
            endpoint.stream(
                messages, max_tokens=max_tokens, seed=seed, temperature=embedded.DEFAULT_TEMPERATURE
            )
        )
        reply = "".join(piece.text for piece in pieces)
        guess = Usage(tokens.of_messages([dict(m) for m in messages]), 0, tokens.estimate(reply))
        usage = next((piece.usage for piece in reversed(pieces) if piece.usage), guess)
        return asdict(Answer(reply, **asdict(usage), seconds=time.perf_counter() - started))


@contextmanager
def opened(upstream: str | None, name: str | None, work: Path, jobs: int) -> Iterator[Model]:
    with ExitStack() as stack:
        if upstream:
            name = name or discovery.only_model(parse_upstream(upstream, "IPSE_API_KEY"))
            yield Model(name, lambda: upstream, work, jobs)
        else:
            local = name or USUAL_MODEL
            local = str(Path(local).absolute()) if Path(local).is_file() else local
            yield Model(local, lambda: stack.enter_context(served(local, jobs)), work, jobs)


@contextmanager
def chosen(args: argparse.Namespace) -> Iterator[Model]:
    """The model that the options name."""
    with opened(args.upstream, args.model, args.work, args.jobs) as model:
        yield model
