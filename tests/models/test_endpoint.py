import json
import socket
import subprocess
import sys

import pytest
from upstream import MockUpstream

from ipse.errors import ContextOverflowError, InputError, ModelError
from ipse.models import connect, endpoint
from ipse.models.address import parse_upstream

HELLO = [{"role": "user", "content": "Hello"}]
KEY = "sk-made-up-for-this-test"


@pytest.fixture(params=["url", "messages_url"])
def model(request, upstream, monkeypatch):
    monkeypatch.setenv("IPSE_API_KEY", KEY)
    return connect(getattr(upstream, request.param), "asked-for")


def say(model, messages=HELLO, **options):
    return "".join(piece.text for piece in model.stream(messages, **options))


def test_importing_is_light():
    code = (
        "import sys, ipse.models as m; m.connect(None, None).context_window(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "httpx2", "xllamacpp", "gguf"} & set(loaded)


def test_a_reply_streams_without_its_reasoning(model, upstream):
    upstream.replies, upstream.reasoning = ["Olá,\u2028 東京 🦉"], "Let me think."
    upstream.pause_after = 1
    stream = model.stream(HELLO)
    first = next(stream)
    upstream.resume.set()
    *rest, last = stream
    assert first.text + "".join(piece.text for piece in rest) == "Olá,\u2028 東京 🦉"
    assert (last.model, last.usage.reply_tokens) == ("mock-model", 3)
    assert KEY in str(upstream.headers[0])


def test_no_defaults_are_added(upstream):
    say(connect(upstream.url, "m"))
    assert upstream.requests == [{"model": "m", "messages": HELLO, "stream": True}]
    assert "Authorization" not in upstream.headers[0]


@pytest.mark.parametrize(
    ("setting", "value", "expected"),
    [
        ("status", 401, "refused the key.*IPSE_API_KEY"),
        ("status", 404, "/v1"),
        ("status", 429, "wait"),
        ("status", 500, "try again"),
        ("status", 308, "redirects"),
        ("die_after", 1, "before its reply was complete"),
        ("replies", [" \n"] * 2, "empty"),
        ("raw", ("text/html", b"<html>Welcome</html>"), "not answer in JSON"),
        ("raw", ("application/json", b"[" * 100_000), "not answer in JSON"),
        ("raw", ("text/event-stream", b'data: {"error": {"message": "busy"}}\n\n'), "busy"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_failure_is_one_line_without_the_key(model, upstream, setting, value, expected):
    upstream.error = f"You sent\n\x1b[2J{KEY}"
    setattr(upstream, setting, value)
    with pytest.raises(ModelError, match=expected) as caught:
        say(model)
    assert str(caught.value).isprintable()
    assert KEY not in str(caught.value)
    assert not isinstance(caught.value, ContextOverflowError)


@pytest.mark.parametrize("text", ["", "Half a"])
def test_why_a_reply_ended_is_heeded(upstream, text):
    def ended(url, reason):
        upstream.replies, upstream.ending = [text], reason
        return say(connect(url, "m"))

    with pytest.raises(ModelError, match="failed while replying"):
        ended(upstream.url, "error")
    for url, reason in ((upstream.url, "content_filter"), (upstream.messages_url, "refusal")):
        with pytest.raises(ModelError, match="content policy; reword"):
            ended(url, reason)
    if text:
        assert ended(upstream.url, "length") == text
    else:
        with pytest.raises(ModelError, match="allow it more"):
            ended(upstream.url, "length")


def test_overflow_has_its_own_error(model, upstream):
    upstream.window = 5
    with pytest.raises(ContextOverflowError):
        say(model)


def test_silence_times_out(model, upstream, monkeypatch):
    monkeypatch.setattr(endpoint, "SILENCE_SECONDS", 0.1)
    upstream.pause_after = 0
    with pytest.raises(ModelError, match="timed out"):
        say(model)


def test_a_dead_upstream():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        model = connect(f"http://127.0.0.1:{unused.getsockname()[1]}/v1?key=secret", "m")
        assert model.context_window() is None
        with pytest.raises(ModelError, match="Cannot reach") as caught:
            say(model)
    assert "secret" not in str(caught.value)


def test_plain_json_is_accepted(model, upstream):
    both_dialects = {
        "choices": [{"message": {"content": "Hi"}}],
        "type": "message",
        "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Hi"}],
    }
    upstream.raw = ("application/json", json.dumps(both_dialects).encode())
    assert say(model) == "Hi"


def test_options_that_a_model_refuses_are_dropped_or_renamed(upstream):
    upstream.status, upstream.error = 400, "No temperature here; use max_completion_tokens"
    with pytest.raises(ModelError, match="400"):
        say(connect(upstream.url, "m"), temperature=0, max_tokens=9)
    assert len(upstream.requests) == 3
    assert upstream.requests[-1].keys() == {"model", "messages", "stream", "max_completion_tokens"}


def test_a_proxy_does_not_see_loopback_requests(model, monkeypatch):
    with MockUpstream() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        assert say(model) == "Noted."


def test_with_no_name_the_only_model_answers(upstream):
    say(connect(upstream.url, None))
    assert upstream.requests[0]["model"] == "mock-model"
    upstream.routes["/v1/models"] = {"data": [{"id": "ash"}, {"id": "elm"}]}
    with pytest.raises(ModelError, match="ash, elm"):
        say(connect(upstream.url, None))


@pytest.mark.parametrize(
    ("routes", "window"),
    [
        ({"/props": {"default_generation_settings": {"n_ctx": 2048}}}, 2048),
        ({"/v1/models": {"data": [{"id": "x", "max_model_len": 1}, {"id": "m"}]}}, None),
        ({"/v1/models": {"data": [{"id": "m", "max_model_len": 9000}]}}, 9000),
        ({"/api/ps": {"models": [{"name": "m:latest", "context_length": 4096}]}}, 4096),
        ({"/api/ps": {"models": []}, "/api/show": {"parameters": "a 1\nnum_ctx   512"}}, 512),
        ({"/api/ps": {}, "/api/show": {"model_info": {"llama.context_length": 9}}}, None),
        ({"/v1/models/m": {"max_input_tokens": 200_000}}, 200_000),
    ],
)
def test_the_window_is_probed_once(upstream, routes, window):
    upstream.routes = routes
    model = connect(upstream.messages_url if "/v1/models/m" in routes else upstream.url, "m")
    assert not upstream.gets
    assert model.context_window() == window
    upstream.gets.clear()
    assert model.context_window() == window
    assert connect(upstream.url, "m", context_window=77).context_window() == 77
    assert not upstream.gets


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.openai.com/v1", "openai"),
        ("https://api.anthropic.com", "anthropic"),
        ("http://api.openai.com/v1", ""),
        ("https://api.openai.com.example/v1", ""),
        ("https://example.test/api.anthropic.com/messages", ""),
    ],
)
def test_a_vendors_key_is_for_that_vendor_only(monkeypatch, url, key):
    monkeypatch.setenv("OPENAI_API_KEY", "openai")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "anthropic")
    assert parse_upstream(url).key == key
    monkeypatch.setenv("IPSE_API_KEY", f"{KEY}\n")
    assert parse_upstream(url).key == KEY
    assert KEY not in repr(parse_upstream(url))


@pytest.mark.parametrize(
    "url", ["", "localhost:80", "ftp://h", "http://", "http://h:x", "http://[", "http://a:b@h", 7]
)
def test_a_bad_url_is_refused(url):
    with pytest.raises(InputError):
        connect(url, "m")


@pytest.mark.parametrize(
    ("name", "window"),
    [("", None), (3, None), ("gpt-9", None), ("a\0", None), (None, 0), (None, True)],
)
def test_a_bad_model_or_window_is_refused(name, window):
    with pytest.raises(InputError):
        connect(None, name, context_window=window)
