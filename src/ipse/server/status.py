"""The routes for an operator's tools: /health, /ready and /metrics."""

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ipse.errors import StoreError
from ipse.server.access import MONITORS, Access
from ipse.server.middleware import Metrics
from ipse.server.protected_route import ProtectedRoute
from ipse.server.served import ServedAgents


def routes(souls: ServedAgents, access: Access, metrics: Metrics) -> list[ProtectedRoute]:
    async def health(_: Request) -> Response:
        failures = sum(served.failures for served in souls.agents)
        return JSONResponse({"status": "ok", "failures": failures})

    def ready(_: Request) -> Response:
        try:
            for served in souls.agents:
                served.agent.identity.record()
        except StoreError as error:
            raise StoreError("The store does not answer; see `ipse doctor`.") from error
        return JSONResponse({"status": "ready"})

    def measured(_: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return [
        ProtectedRoute(Route("/health", health), access, "anyone"),
        ProtectedRoute(Route("/ready", ready), access, "anyone"),
        ProtectedRoute(Route("/metrics", measured), access, MONITORS),
    ]
