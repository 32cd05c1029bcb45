"""The server: the API, the dashboard and the status routes, and the proxy for all else."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route
from starlette.types import ASGIApp

from ipse.server import api, dashboard, status
from ipse.server.middleware import Metrics, RequestMonitor
from ipse.server.protected_route import ProtectedRoute
from ipse.server.proxy import Proxy


def create_app(proxy: Proxy) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await proxy.upstreams.close()

    relay: ASGIApp = proxy
    if origins := proxy.checks.origins:
        # Around the proxy alone: no other site is ever let near the API.
        relay = CORSMiddleware(proxy, origins, allow_methods=["*"], allow_headers=["*"])
    metrics = Metrics(proxy.souls)
    routes = [
        *api.routes(proxy.access),
        *status.routes(proxy.souls, proxy.access, metrics),
        *(ProtectedRoute(route, proxy.access, "anyone") for route in dashboard.routes()),
        Route("/{path:path}", relay),
    ]
    app = FastAPI(
        middleware=[Middleware(RequestMonitor, metrics)],
        lifespan=lifespan,
        # Its own description would skip the Host check, and its /docs page loads from a CDN.
        openapi_url=None,
        # Spans and error records would hold URLs and messages, which name users.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.proxy = proxy
    app.router.routes.extend(routes)
    return app
