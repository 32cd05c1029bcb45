import json
import socket
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import anthropic
import openai
import pytest
import uvicorn
from provider import Provider

from ipse import Soul
from ipse.guard.policy import load
from ipse.server.app import create_app
from ipse.server.proxy import Proxy
from ipse.server.request_checks import RequestChecks
from ipse.server.served import ServedAgents


@pytest.fixture
def provider():
    with Provider() as mock:
        yield mock


@dataclass
class Served:
    origin: str
    soul: Soul
    openai: openai.OpenAI
    anthropic: anthropic.Anthropic

    def chat(self, messages, **more):
        answer = self.openai.chat.completions.create(model="m", messages=messages, **more)
        return answer.choices[0].message.content

    def ask(self, wire, history, *, stream=False):
        """One request through the official client, as (text, calls, what to add to the history)."""
        if wire == "messages":
            given = {"model": "m", "max_tokens": 99, "messages": history}
            answer = _final(self.anthropic.messages, given, stream, "get_final_message")
            calls = [(b.id, b.name, b.input) for b in answer.content if b.type == "tool_use"]
            assert (answer.stop_reason == "tool_use") == bool(calls)
            blocks = [block.model_dump(exclude_none=True) for block in answer.content]
            text = "".join(block.get("text", "") for block in blocks)
            return text, calls, [{"role": "assistant", "content": blocks}]
        if wire == "responses":
            given = {"model": "m", "input": history}
            answer = _final(self.openai.responses, given, stream, "get_final_response")
            made = [item for item in answer.output if item.type == "function_call"]
            calls = [(c.call_id, c.name, json.loads(c.arguments)) for c in made]
            return (
                answer.output_text,
                calls,
                [i.model_dump(exclude_none=True) for i in answer.output],
            )
        given = {"model": "m", "messages": history}
        choice = _final(
            self.openai.chat.completions, given, stream, "get_final_completion"
        ).choices[0]
        made = choice.message.tool_calls or []
        calls = [(c.id, c.function.name, json.loads(c.function.arguments)) for c in made]
        assert (choice.finish_reason == "tool_calls") == bool(calls)
        return choice.message.content or "", calls, [choice.message.model_dump(exclude_none=True)]


def _final(api, given, stream, get):
    if not stream:
        return api.create(**given)
    with api.stream(**given) as events:
        return getattr(events, get)()


@pytest.fixture
def serve(soul_file, provider):
    """Run the proxy on a real socket for the length of a `with` block."""

    @contextmanager
    def start(*sources, single_user=False, key=None, **settings):
        settings = {"upstream": provider.url, "embedding_model": "none"} | settings
        with ExitStack() as stack:
            souls = [stack.enter_context(Soul.open(s, **settings)) for s in sources or [soul_file]]
            proxy = Proxy(
                ServedAgents([soul._agent for soul in souls]),
                RequestChecks(key),
                load(None),
                single_user,
            )
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server = uvicorn.Server(uvicorn.Config(create_app(proxy), log_config=None))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
            given = {"api_key": "sk-upstream-secret", "max_retries": 0}
            clients = [
                stack.enter_context(openai.OpenAI(base_url=f"{origin}/v1", **given)),
                stack.enter_context(anthropic.Anthropic(base_url=origin, **given)),
            ]
            try:
                yield Served(origin, souls[0], *clients)
            finally:
                server.should_exit = True
                thread.join()

    return start
