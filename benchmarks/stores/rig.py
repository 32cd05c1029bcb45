"""What the trials share: homes on either store, real `ipse serve` processes, and a mock model."""

import argparse
import http.client
import json
import multiprocessing
import os
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing import forkserver
from pathlib import Path
from unittest import mock

from benchmarks.harness import options
from benchmarks.stores.cluster import Cluster
from ipse import Soul
from ipse.store import souls

AGENT = "wren"
STORES = ("sqlite", "postgres")
# Forked from a process that has imported ipse, a replica starts in a fraction of the time.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["benchmarks.stores.warm"])


def arguments(doc: str | None, argv: list[str], **sizes: tuple[int, int]) -> argparse.Namespace:
    parser = options.parser(doc)
    parser.add_argument("--store", choices=STORES, help="only this one")
    if sizes:
        options.add_sizes(parser, **sizes)
    given = options.parse(parser, argv)
    given.stores = [given.store] if given.store else STORES
    return given


@contextmanager
def homes(store: str) -> Iterator[Callable[[], str]]:
    """Gives a function that makes an empty home. PostgreSQL has its default settings."""
    with ExitStack() as stack:
        if store == "postgres":
            yield stack.enter_context(Cluster()).new_database
        else:
            yield lambda: stack.enter_context(tempfile.TemporaryDirectory())


def without_embeddings(home: str) -> None:
    with Soul.open(AGENT, home=home) as soul:
        souls.set_setting(soul._agent.db, soul._agent.id, "embedding_model", "none")


class Upstream(ThreadingHTTPServer):
    """Keeps each request's bytes, and answers by its newest message alone."""

    request_queue_size = 128

    def __init__(self, answer: Callable[[str], str] = lambda _: "Noted.") -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = answer
        self.received: list[bytes] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address) -> None:
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):  # Killed.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.server.received.append(raw := self.rfile.read(int(self.headers["Content-Length"])))
        said = json.loads(raw)["messages"][-1]["content"].partition("\n")[0]
        message = {"role": "assistant", "content": self.server.answer(said)}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        body = json.dumps({"id": os.urandom(8).hex(), "model": "m", "choices": choices}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_) -> None:
        pass


class Replica:
    """`beside` is run in a thread of the same process."""

    def __init__(self, home: str, upstream: Upstream, window: int = 8192, beside=None) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        self._log.touch()
        flags = [
            f"--port={self.port}",
            f"--upstream={upstream.url}",
            f"--context-window={window}",
        ]
        self.answered = 0
        # The fork server finds what it preloads by the environment alone.
        with mock.patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)):
            forkserver.ensure_running()
        self.process = PROCESSES.Process(target=_serve, args=(home, flags, self._log, beside))
        self.process.start()

    def __enter__(self) -> "Replica":
        while self.process.is_alive():
            try:
                self._request("GET", "/health", None)
                return self
            except OSError:
                time.sleep(0.02)
        raise RuntimeError(f"The replica did not start: {self.log}")

    def __exit__(self, *_) -> None:
        self.process.kill()
        self.process.join()
        self._folder.cleanup()

    @property
    def log(self) -> str:
        return self._log.read_text()

    def say(self, user: str, messages: list[dict]) -> dict:
        """The reply, as a message. Raises OSError unless all of it came."""
        body = json.dumps({"model": "m", "user": user, "messages": messages})
        answer = json.loads(self._request("POST", "/v1/chat/completions", body))
        self.answered += 1
        return answer["choices"][0]["message"]

    def _request(self, method: str, path: str, body: str | None) -> bytes:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            content = response.read()
        except http.client.HTTPException as error:
            raise ConnectionError(str(error)) from error
        finally:
            connection.close()
        if response.status != 200:
            raise RuntimeError(f"The replica answered {response.status}: {content!r}")
        return content


def _serve(home: str, flags: list[str], log: Path, beside) -> None:
    from ipse.cli import main

    with log.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.environ["IPSE_HOME"] = home
    os.environ["IPSE_USER_REQUESTS_PER_MINUTE"] = "0"
    if beside:
        threading.Thread(target=beside, daemon=True).start()
    sys.argv = ["ipse", "serve", AGENT, *flags]
    main()


def user(text: str) -> dict:
    return {"role": "user", "content": text}
