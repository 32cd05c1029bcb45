"""A loopback model that also answers unstreamed, and calls tools, in both dialects."""

import json
from dataclasses import dataclass

from upstream import LoopbackServer, QuietHandler


@dataclass
class ToolCall:
    name: str
    arguments: dict


class ToolUpstream(LoopbackServer):
    def __init__(self):
        super().__init__(_Handler)
        self.url = f"{self.origin}/v1"
        self.requests = []
        # Texts, ToolCalls or functions of the request, popped from the front; then "Noted."
        self.replies = []
        self.cut_short = False  # End streams before their closing events.


class _Handler(QuietHandler):
    def do_GET(self):
        self.answer("application/json", json.dumps({"data": [{"id": "mock"}]}))

    def do_POST(self):
        mock = self.server.owner
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        mock.requests.append(body)
        reply = mock.replies.pop(0) if mock.replies else "Noted."
        reply = reply(body) if callable(reply) else reply
        dialect = _anthropic if "/messages" in self.path else _openai
        whole, events, closing = dialect(reply, f"call_{len(mock.requests)}")
        if not body.get("stream"):
            return self.answer("application/json", json.dumps(whole))
        frames = [
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in events + ([] if mock.cut_short else closing)
        ]
        return self.answer("text/event-stream", "".join(frames))

    def answer(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def _openai(reply, call_id):
    def envelope(kind, finish, **choice):
        choices = [{"index": 0, "finish_reason": finish, **choice}]
        return {
            "id": f"r_{call_id}",
            "object": kind,
            "created": 1,
            "model": "mock",
            "choices": choices,
        }

    if isinstance(reply, ToolCall):
        arguments, finish = json.dumps(reply.arguments), "tool_calls"
        call = {"id": call_id, "type": "function", "function": {"name": reply.name}}
        whole_call = call | {"function": {"name": reply.name, "arguments": arguments}}
        message = {"content": None, "tool_calls": [whole_call]}
        parts = [call, *({"function": {"arguments": half}} for half in _halves(arguments))]
        deltas = [{"tool_calls": [{"index": 0, **part}]} for part in parts]
    else:
        message, finish = {"content": reply}, "stop"
        deltas = [{"content": half} for half in _halves(reply)]
    return (
        envelope("chat.completion", finish, message={"role": "assistant", **message}),
        [
            envelope("chat.completion.chunk", None, delta=d)
            for d in [{"role": "assistant"}, *deltas]
        ],
        [envelope("chat.completion.chunk", finish, delta={})],
    )


def _anthropic(reply, call_id):
    if isinstance(reply, ToolCall):
        block = {"type": "tool_use", "id": call_id, "name": reply.name, "input": reply.arguments}
        empty, stop = block | {"input": {}}, "tool_use"
        halves = _halves(json.dumps(reply.arguments))
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves]
    else:
        block, empty, stop = (
            {"type": "text", "text": reply},
            {"type": "text", "text": ""},
            "end_turn",
        )
        deltas = [{"type": "text_delta", "text": half} for half in _halves(reply)]
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"r_{call_id}",
        "type": "message",
        "role": "assistant",
        "model": "mock",
        "usage": usage,
    }
    return (
        message | {"content": [block], "stop_reason": stop},
        [
            {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": empty},
            *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        ],
        [
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ],
    )
