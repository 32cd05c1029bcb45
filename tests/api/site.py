"""A whole server on loopback in front of a scripted provider, for tests and for benchmarks."""

import socket
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import httpx2
import uvicorn
from fastapi import FastAPI
from provider import Provider

from ipse import Soul
from ipse.guard.policy import load
from ipse.server.app import create_app
from ipse.server.proxy import Proxy
from ipse.server.request_checks import RequestChecks
from ipse.server.served import ServedAgents
from ipse.store import access_keys


@dataclass
class Site:
    """`get` and `post` call an operation of the soul, with `key` if it is set."""

    soul: Soul
    name: str
    app: FastAPI
    origin: str
    http: httpx2.Client
    provider: Provider
    key: str | None = field(default=None, repr=False)

    def new_key(self, scope, user=None):
        return access_keys.create(self.soul._agent.db, scope, user)[1]

    def get(self, operation, status=200, /, key=None, **given):
        return self._call("GET", operation, status, key, params=given)

    def post(self, operation, status=200, /, key=None, **given):
        return self._call("POST", operation, status, key, json=given)

    def pages(self, operation, **given):
        page = self.get(operation, **given)
        yield page["items"]
        while page["next"]:
            page = self.get(operation, cursor=page["next"], **given)
            yield page["items"]

    def _call(self, method, operation, status, key, **given):
        url = f"/api/souls/{self.name}/{operation}"
        answer = self.http.request(method, url, headers=bearer(key or self.key), **given)
        assert answer.status_code == status, answer.text
        return answer.json() if "json" in answer.headers["content-type"] else answer


def bearer(key):
    return {"authorization": f"Bearer {key}"} if key else {}


@contextmanager
def running(source, door=None, single_user=False, **settings):
    with ExitStack() as stack:
        provider = stack.enter_context(Provider())
        given = {"upstream": provider.url, "embedding_model": "none", "context_window": 32_000}
        soul = stack.enter_context(Soul.open(source, **given | settings))
        proxy = Proxy(ServedAgents([soul._agent]), door or RequestChecks(), load(None), single_user)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        app = create_app(proxy)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx2.Client(base_url=origin, timeout=120, trust_env=False) as http:
                yield Site(soul, proxy.souls.agents[0].name, app, origin, http, provider)
        finally:
            server.should_exit = True
            thread.join()
