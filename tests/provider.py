"""A scripted provider in all three wire formats, streamed or not, with tools and thinking."""

import json
import threading
from dataclasses import dataclass, field

from upstream import LoopbackServer, QuietHandler


@dataclass
class Script:
    """One reply. `calls` are (name, arguments) pairs."""

    text: str = "Noted."
    calls: list = field(default_factory=list)
    thinking: bool = False
    dies: bool = False
    waits: bool = False


class Provider(LoopbackServer):
    def __init__(self):
        super().__init__(_Handler)
        self.url = f"{self.origin}/v1"
        self.requests, self.headers, self.paths, self.sent = [], [], [], []
        self.script = []
        self.model = "mock-model"
        self.refusal = None  # (status, bytes)
        self.hung_up = threading.Event()


class _Handler(QuietHandler):
    def do_GET(self):
        models = json.dumps({"object": "list", "data": [{"id": "mock-model"}]}).encode()
        self.reply(200 if self.path == "/v1/models" else 404, models)

    def do_POST(self):
        mock = self.server.owner
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(raw)
        mock.paths.append(self.path)
        mock.headers.append(self.headers)
        mock.requests.append(body)
        build = _FORMATS.get(self.path.partition("?")[0])
        if mock.refusal:
            return self.reply(*mock.refusal)
        if not build:
            return self.reply(200, b'{"input_tokens": %d}' % len(raw))
        script = mock.script.pop(0) if mock.script else Script()
        script = script(body) if callable(script) else script
        whole, frames = build(script, mock.model, len(mock.requests))
        if not body.get("stream"):
            return self.reply(200, json.dumps(whole).encode())
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        mock.sent.append(b"".join(frames))
        for frame in frames[: len(frames) // 2] if script.dies or script.waits else frames:
            # Network chunks split frames, and characters.
            self.wfile.write(frame[:17])
            self.wfile.write(frame[17:])
        if script.waits and self.rfile.read(1) == b"":
            mock.hung_up.set()
        return None

    def reply(self, status, body):
        self.server.owner.sent.append(body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Request-Id", "req-7")
        self.end_headers()
        self.wfile.write(body)


def _frame(data, named=True):
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode(
        errors="backslashreplace"
    )


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _chat(script, model, number):
    calls = [
        {
            "id": f"call{number}_{n}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(given)},
        }
        for n, (name, given) in enumerate(script.calls)
    ]
    finish = "tool_calls" if calls else "stop"
    top = {"id": f"c{number}", "created": 1, "model": model}
    message = {"role": "assistant", "content": script.text or None} | (
        {"tool_calls": calls} if calls else {}
    )
    deltas = [{"role": "assistant"}, *({"content": half} for half in _halves(script.text) if half)]
    for n, call in enumerate(calls):
        begun = call | {"index": n, "function": call["function"] | {"arguments": ""}}
        deltas.append({"tool_calls": [begun]})
    for half in (0, 1):
        for n, call in enumerate(calls):
            piece = {"arguments": _halves(call["function"]["arguments"])[half]}
            deltas.append({"tool_calls": [{"index": n, "function": piece}]})
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": finish})
    frames = [
        _frame(top | {"object": "chat.completion.chunk", "choices": [c]}, False) for c in choices
    ]
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return top | {"object": "chat.completion", "choices": [choice]}, [*frames, b"data: [DONE]\n\n"]


def _messages(script, model, number):
    blocks = []
    if script.thinking:
        thought = {"type": "thinking", "thinking": "Hm.", "signature": f"sig{number}"}
        steps = [
            {"type": "thinking_delta", "thinking": "Hm."},
            {"type": "signature_delta", "signature": f"sig{number}"},
        ]
        blocks.append((thought, thought | {"thinking": "", "signature": ""}, steps))
        blocks.append(({"type": "redacted_thinking", "data": "xyz"},) * 2 + ([],))
    if script.text:
        steps = [{"type": "text_delta", "text": half} for half in _halves(script.text)]
        blocks.append(({"type": "text", "text": script.text}, {"type": "text", "text": ""}, steps))
    for n, (name, given) in enumerate(script.calls):
        use = {"type": "tool_use", "id": f"use{number}_{n}", "name": name, "input": given}
        steps = [
            {"type": "input_json_delta", "partial_json": h} for h in _halves(json.dumps(given))
        ]
        blocks.append((use, use | {"input": {}}, steps))
    usage, stop = (
        {"input_tokens": 1, "output_tokens": 1},
        "tool_use" if script.calls else "end_turn",
    )
    top = {
        "type": "message",
        "id": f"m{number}",
        "role": "assistant",
        "model": model,
        "usage": usage,
    }
    events = [{"type": "message_start", "message": top | {"content": []}}, {"type": "ping"}]
    for index, (_, begun, steps) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": begun})
        events += [{"type": "content_block_delta", "index": index, "delta": step} for step in steps]
        events.append({"type": "content_block_stop", "index": index})
    events += [
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    return top | {"content": [b[0] for b in blocks], "stop_reason": stop}, list(map(_frame, events))


def _responses(script, model, number):
    top = {"id": f"resp{number}", "object": "response", "model": model, "status": "completed"}
    events, output = [{"type": "response.created", "response": top | {"output": []}}], []

    def add(item, begun, *steps):
        at = {"output_index": len(output)}
        output.append(item)
        events.append({"type": "response.output_item.added", "item": item | begun} | at)
        events.extend(step | at | {"item_id": item["id"], "content_index": 0} for step in steps)
        events.append({"type": "response.output_item.done", "item": item} | at)

    if script.text:
        part = {"type": "output_text", "text": script.text, "annotations": []}
        add(
            {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]},
            {"content": []},
            {"type": "response.content_part.added", "part": part | {"text": ""}},
            *(
                {"type": "response.output_text.delta", "delta": h, "logprobs": []}
                for h in _halves(script.text)
            ),
        )
    for n, (name, given) in enumerate(script.calls):
        call = {
            "type": "function_call",
            "id": f"fc_{number}x{n}",
            "call_id": f"call{number}_{n}",
            "name": name,
        }
        add(
            call | {"arguments": json.dumps(given)},
            {"arguments": ""},
            *(
                {"type": "response.function_call_arguments.delta", "delta": h}
                for h in _halves(json.dumps(given))
            ),
        )
    events.append({"type": "response.completed", "response": top | {"output": output}})
    return top | {"output": output}, [
        _frame(e | {"sequence_number": n}) for n, e in enumerate(events)
    ]


_FORMATS = {"/v1/chat/completions": _chat, "/v1/messages": _messages, "/v1/responses": _responses}
