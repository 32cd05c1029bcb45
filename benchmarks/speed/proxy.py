"""The proxy's added time, its prompt cache and its behaviour under load, all on loopback.

latency   time to the first token, with 10,000 memories and a history of 100 messages
cache     how much of each prompt the model's server had cached, over 100 turns
streams   200 streams at once, round after round (Linux)
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path

import httpx2
import numpy as np
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from benchmarks.harness import figures, options, records, texts
from benchmarks.speed import timing
from ipse import Soul

MEMORIES, HISTORY, STREAMS, TURNS = 10_000, 50, 200, 100
# By name, where a request is sent and with what headers.
STOCK = """
import json, sys, ipse
with ipse.Soul.open("wren", home=sys.argv[1]) as soul:
    for text in json.load(sys.stdin)[len(soul.memories(user="sam", history=True)) :]:
        soul.remember(text, user="sam", speaker="Sam")
"""
Ways = dict[str, tuple[str, dict[str, str]]]


async def echo(request: Request) -> Response:
    """Streams back the first line of the newest message."""
    body = await request.json()
    words = body["messages"][-1]["content"].partition("\n")[0].split()

    async def frames() -> AsyncIterator[str]:
        for word in words:
            yield f"data: {json.dumps({'choices': [{'delta': {'content': word + ' '}}]})}\n\n"
            await asyncio.sleep(body.get("pause", 0))
        yield 'data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}\n\ndata: [DONE]\n\n'

    return StreamingResponse(frames(), media_type="text/event-stream")


def run_mock(listener: socket.socket) -> None:
    app = Starlette(routes=[Route("/v1/chat/completions", echo, methods=["POST"])])
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])


@contextmanager
def mock() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        process = multiprocessing.Process(target=run_mock, args=(listener,))
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        finally:
            process.kill()


@contextmanager
def proxy(
    home: Path | str, *arguments: str, source: Path | None = None
) -> Iterator[tuple[str, int]]:
    command = [sys.executable, "-m", "ipse", "serve", "wren", "--home", str(home), "--port", "0"]
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    with subprocess.Popen(
        [*command, *arguments], stdout=subprocess.PIPE, text=True, env=environment
    ) as process:
        assert process.stdout
        try:
            yield f"{process.stdout.readline().split()[-1]}/chat/completions", process.pid
        finally:
            process.terminate()


def text_of(stream: str) -> str:
    events = map(json.loads, re.findall(r"^data: (\{.*)", stream, re.MULTILINE))
    return "".join(event["choices"][0]["delta"].get("content", "") for event in events)


@contextmanager
def stocked_home(work: Path, name: str, source: Path) -> Iterator[Path]:
    """A copy, so that no run finds the turns of the one before.

    Each ipse stocks its own, since an earlier one cannot open a later one's.
    """
    stock = work / f"proxy-home of {name}"
    command, memories = [sys.executable, "-c", STOCK, stock], json.dumps(texts.memories(MEMORIES))
    environment = os.environ | {"PYTHONPATH": str(source)}
    subprocess.run(command, input=memories, text=True, env=environment, check=True)
    with tempfile.TemporaryDirectory(dir=work) as folder:
        yield shutil.copytree(stock, Path(folder, "home"))


def time_requests(ways: Ways, home: Path, count: int) -> dict[str, list[float]]:
    seconds: dict[str, list[float]] = {name: [] for name in (*ways, "recall")}
    history: list[dict[str, str]] = []
    with Soul.open("wren", home=home) as soul, httpx2.Client(timeout=60) as client:
        for question in texts.questions(HISTORY + count):
            history = [*history[-2 * HISTORY :], {"role": "user", "content": question}]
            body = {"model": "m", "user": "sam", "stream": True, "messages": history}
            for name, (address, headers) in ways.items():
                time.sleep(0.05)  # A person's pause, in which the last turn is learned.
                started = time.perf_counter()
                with client.stream("POST", address, json=body, headers=headers) as response:
                    chunks = response.iter_text()
                    stream = next(chunks)
                    seconds[name].append(time.perf_counter() - started)
                    stream += "".join(chunks)
            history.append({"role": "assistant", "content": text_of(stream)})
            time.sleep(0.05)
            started = time.perf_counter()
            soul.recall(question, user="sam")
            seconds["recall"].append(time.perf_counter() - started)
    return {name: each[HISTORY:] for name, each in seconds.items()}


def p95(seconds: Sequence[float]) -> float:
    return float(1000 * np.percentile(seconds, 95))


def recalls_added(own: Sequence[float], direct: Sequence[float], recall: Sequence[float]) -> float:
    return (p95(own) - p95(direct)) / p95(recall)


def latency(args: argparse.Namespace) -> None:
    with ExitStack() as stack:
        upstream = stack.enter_context(mock())
        ways: Ways = {"direct": (f"{upstream}/chat/completions", {})}
        homes = {
            name: stack.enter_context(stocked_home(args.work, name, source))
            for name, source in timing.sources(args).items()
        }
        for name, source in timing.sources(args).items():
            url, _ = stack.enter_context(proxy(homes[name], "--upstream", upstream, source=source))
            ways.setdefault("relay", (url, {"x-ipse-task": "other"}))
            ways[name] = url, {}
        seconds = time_requests(ways, homes["ipse"], args.requests)
    records.keep_evidence(args.work, "proxy-latency", [seconds])
    rows = []
    for name, own in seconds.items():
        added = timing.over_rounds(recalls_added, own, seconds["direct"], seconds["recall"])
        times = f"{1000 * np.median(own):.1f}", f"{timing.over_rounds(p95, own):.1f}"
        rows.append((name, *times, f"{added:.1f}" if name not in ("direct", "recall") else ""))
    figures.report(
        f"Time to the first token from a mock model, {args.requests} requests",
        figures.table(["", "p50, ms", "p95, ms", "Added at p95, in recalls"], rows),
    )


def cache(args: argparse.Namespace) -> None:
    model = ["--model", args.model or "smollm2-135m", "--context-window", "4096"]
    model += ["--upstream", args.upstream] if args.upstream else []
    said = [*texts.memories(TURNS // 2), *texts.questions(TURNS // 2)]
    history, usage = [], []
    with (
        tempfile.TemporaryDirectory() as home,
        proxy(home, "--single-user", *model) as (url, _),
    ):
        for turn in range(TURNS):
            history.append({"role": "user", "content": said[turn // 2 + turn % 2 * (TURNS // 2)]})
            body = {"messages": history, "max_tokens": 16, "seed": args.seed + turn}
            answer = httpx2.post(url, json=body, timeout=600).json()
            history.append(answer["choices"][0]["message"])
            counted = answer["usage"]
            usage.append(
                (counted["prompt_tokens"], counted["prompt_tokens_details"]["cached_tokens"])
            )
    shorter = sum(new < old for (old, _), (new, _) in pairwise(usage))
    whole = sum(cached >= old for (old, _), (_, cached) in pairwise(usage))
    total, cached = map(sum, zip(*usage, strict=True))
    figures.report(
        f"One conversation of {TURNS} turns with {model[1]}",
        f"{cached / total:.1%} of {total:,} prompt tokens were cached.",
        f"{whole} prompts began with the whole last one; {shorter} were compacted or rebased.",
    )


def streams(args: argparse.Namespace) -> None:
    async def one(client: httpx2.AsyncClient, url: str, user: int, turn: int) -> bool:
        said = f"I am user {user} and this is my message {turn} of several"
        body = {"model": "m", "user": f"u{user}", "stream": True, "pause": 0.5}
        response = await client.post(
            url, json=body | {"messages": [{"role": "user", "content": said}]}
        )
        return text_of(response.text).strip() == said

    async def load(url: str, pid: int) -> None:
        limits = httpx2.Limits(max_connections=STREAMS, max_keepalive_connections=0)
        async with httpx2.AsyncClient(timeout=300, limits=limits) as client:
            for turn in range(args.rounds):
                right = await asyncio.gather(*(one(client, url, n, turn) for n in range(STREAMS)))
                resident = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
                print(f"{turn + 1}: {sum(right)} of {STREAMS} whole, {int(resident) / 1000:.0f} MB")

    with tempfile.TemporaryDirectory() as home, mock() as upstream:
        with proxy(home, "--upstream", upstream) as (url, pid):
            asyncio.run(load(url, pid))
        with Soul.open("wren", home=home) as soul:
            kept = sum(soul.relationship(user=f"u{n}").exchanges for n in range(STREAMS))
    figures.report(
        f"{args.rounds} rounds of {STREAMS} streams",
        f"{kept} of {STREAMS * args.rounds} turns were kept.",
    )


def main(argv: list[str]) -> None:
    trials = {"latency": latency, "cache": cache, "streams": streams}
    parser = options.parser(__doc__, model=True)
    timing.add_against(parser)
    parser.add_argument("trial", choices=trials)
    options.add_sizes(parser, requests=(200, 2000), rounds=(11, 100))
    args = options.parse(parser, argv)
    trials[args.trial](args)
