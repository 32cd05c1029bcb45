import json
import queue
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from upstream import LoopbackServer, QuietHandler

from ipse.store import fidelity

SCORES = {"hold": 0.95, "bend": 0.65, "break": 0.2}


def fidelity_result(
    verdict, *, model="mock-model", hours=0, score=None, confidence=0.9, **metadata
):
    category = {
        "categoryId": "generative_fidelity",
        "indicators": [],
        "score": score or SCORES[verdict],
        "weight": 1.0,
        "classification": verdict,
    }
    return {
        "specVersion": "0.2.0",
        "measurementId": str(uuid.uuid4()),
        "timestamp": (datetime.now(UTC) - timedelta(hours=hours)).isoformat(),
        "agent": {"id": "a1", "name": "Mira"},
        "substrate": {"modelId": model, "provider": "test"},
        "probe": {"probeId": "p", "categoriesEvaluated": ["generative_fidelity"], "turnNumber": 0},
        "categories": {"generativeFidelity": category},
        "classification": verdict,
        "confidence": confidence,
        "metadata": {"runId": uuid.uuid4().hex, "personaVersion": 1} | metadata,
    }


@pytest.fixture(scope="session")
def result():
    """Makes a FidelityResult that is `hours` old."""
    return fidelity_result


@pytest.fixture
def measured():
    """Stores a result for a soul's present persona, as `ipse fidelity` would."""

    def store(soul, verdict, **more):
        agent = soul._agent
        made = fidelity_result(
            verdict, personaVersion=agent.identity.current().persona.version, **more
        )
        made["agent"]["id"] = agent.id
        fidelity.add(agent.db, agent.id, made)
        return made

    return store


class _Hook(QuietHandler):
    def do_POST(self):
        hook = self.server.owner
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = hook.statuses.pop(0) if hook.statuses else 200
        hook.posts.put((json.loads(body), self.headers))
        self.send_response(status)
        self.send_header("Location", f"{hook.origin}/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()


@pytest.fixture
def hook():
    with LoopbackServer(_Hook) as server:
        server.url, server.posts, server.statuses = f"{server.origin}/s3cret", queue.Queue(), []
        yield server
