"""A scripted model server on loopback, in the OpenAI and Anthropic dialects."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class LoopbackServer:
    """Serves `handler` for the length of a `with` block. A handler finds this at `server.owner`."""

    def __init__(self, handler):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self._server.owner = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self._server.shutdown()
        self._server.server_close()


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def handle(self):
        # Clients under test hang up on purpose.
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True


class MockUpstream(LoopbackServer):
    """Answers at `url` (Chat Completions) and `messages_url` (Anthropic Messages)."""

    def __init__(self, replies=(), *, model="mock-model"):
        super().__init__(_Handler)
        self.url = f"{self.origin}/v1"
        self.messages_url = f"{self.url}/messages"
        self.requests = []  # The parsed body of each chat request,
        self.headers = []  # and its headers.
        self.gets = []  # The path of each GET.
        self.replies = list(replies)  # Popped from the front; then "Noted."
        self.model = model
        self.status = 200  # Anything else refuses every request with `error`.
        self.error = "refused by the mock"
        self.fault = lambda body: None  # Or (status, JSON, headers), to answer that request with.
        self.ending = None  # The finish_reason or stop_reason, if not the usual one.
        self.window = None  # Tokens, at four characters each; a longer prompt overflows.
        self.reasoning = None  # Streamed ahead of the reply.
        self.die_after = None  # Hang up after this many words.
        self.pause_after = None  # Wait for `resume` after this many words.
        self.resume = threading.Event()
        self.raw = None  # (content type, bytes) to answer chat requests with.
        self.routes = {}  # Path -> JSON, for anything but chat.

    def __exit__(self, *exc_info):
        self.resume.set()
        super().__exit__(*exc_info)


class _Handler(QuietHandler):
    def do_GET(self):
        self.server.owner.gets.append(self.path)
        self.look_up()

    def look_up(self):
        mock = self.server.owner
        routes = {"/v1/models": {"object": "list", "data": [{"id": mock.model}]}, **mock.routes}
        path = self.path.partition("?")[0]
        if mock.status != 200:
            self.refuse(mock.status, mock.error)
        elif path in routes:
            self.answer(200, "application/json", json.dumps(routes[path]).encode())
        else:
            self.refuse(404, "no such route")

    def do_POST(self):
        mock = self.server.owner
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        dialects = {"/v1/chat/completions": _chat_frames, "/v1/messages": _messages_frames}
        frames = dialects.get(self.path.partition("?")[0])
        if frames is None:
            return self.look_up()
        mock.requests.append(body)
        mock.headers.append(self.headers)
        prompt = json.dumps([body.get("system"), body["messages"]], ensure_ascii=False)
        tokens = len(prompt) // 4
        if mock.status != 200:
            return self.refuse(mock.status, mock.error)
        if fault := mock.fault(body):
            status, error, headers = fault
            return self.answer(status, "application/json", json.dumps(error).encode(), headers)
        if mock.window is not None and tokens > mock.window:
            return self.refuse(400, f"This model's maximum context length is {mock.window} tokens.")
        if mock.raw is not None:
            return self.answer(200, *mock.raw)
        reply = mock.replies.pop(0) if mock.replies else "Noted."
        reply = reply(body) if callable(reply) else reply
        return self.stream(*frames(mock, re.findall(r"\S+\s*|\s+", reply), tokens))

    def stream(self, opening, words, closing):
        mock = self.server.owner
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(opening)
        for sent, frame in enumerate([*words, closing]):
            if sent == mock.die_after:
                return
            if sent == mock.pause_after:
                mock.resume.wait(60)
            self.wfile.write(frame)

    def refuse(self, status, message):
        error = {"error": {"type": "invalid_request_error", "message": message}}
        self.answer(status, "application/json", json.dumps(error).encode())

    def answer(self, status, content_type, body, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _data(payload):
    return f"data: {json.dumps(payload, ensure_ascii=False)}\n\n".encode(errors="backslashreplace")


def _chat_frames(mock, words, tokens):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return _data({"model": mock.model, "choices": [choice]})

    usage = {"prompt_tokens": tokens, "completion_tokens": len(words)}
    return (
        chunk({"role": "assistant", "content": None, "reasoning_content": mock.reasoning}),
        [chunk({"content": word}) for word in words],
        chunk({}, mock.ending or "stop")
        + _data({"model": mock.model, "choices": [], "usage": usage})
        + b"data: [DONE]\n\n",
    )


def _messages_frames(mock, words, tokens):
    def event(kind, **fields):
        return f"event: {kind}\n".encode() + _data({"type": kind, **fields})

    def delta(index, **fields):
        return event("content_block_delta", index=index, delta=fields)

    message = {"model": mock.model, "content": [], "usage": {"input_tokens": tokens}}
    opening = event("message_start", message=message)
    index = 0
    if mock.reasoning:
        block = {"type": "thinking", "thinking": ""}
        opening += event("content_block_start", index=0, content_block=block)
        opening += delta(0, type="thinking_delta", thinking=mock.reasoning)
        opening += event("content_block_stop", index=0)
        index = 1
    opening += event("content_block_start", index=index, content_block={"type": "text", "text": ""})
    usage = {"output_tokens": len(words)}
    return (
        opening,
        [delta(index, type="text_delta", text=word) for word in words],
        event("content_block_stop", index=index)
        + event("message_delta", delta={"stop_reason": mock.ending or "end_turn"}, usage=usage)
        + event("message_stop"),
    )
