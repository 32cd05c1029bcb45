"""Small runs of the benchmarks that try the server with wrong keys and damaged input."""

import json
import subprocess
import sys
from pathlib import Path

import provider
import pytest
from support import user

pytestmark = pytest.mark.sqlite_only


@pytest.mark.parametrize(
    "command",
    [
        "access --methods GET POST",
        "api-schema --examples 2 --phases fuzzing --once",
        "fuzz --examples 25",
    ],
)
def test_it_finds_no_fault(command):
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks", *command.split()],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        encoding="utf-8",
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_reply_whose_calls_cannot_be_told_apart_is_an_error(site, monkeypatch):
    call = {"function": {"name": "Bash", "arguments": '{"command": "rm -rf ~"}'}}
    choices = [{"index": {"a": 1}, "message": {"tool_calls": [call]}}]
    made = {"choices": choices}, [f"data: {json.dumps({'choices': choices})}\n\n".encode()] * 2
    monkeypatch.setitem(provider._FORMATS, "/v1/chat/completions", lambda *_: made)
    for stream, status in ((False, 502), (True, 200)):
        body = {"messages": [user("Hi")], "stream": stream}
        answer = site.http.post("/v1/chat/completions", json=body)
        assert answer.status_code == status
        assert "upstream_error" in answer.text
        assert "rm -rf" not in answer.text
