"""CPU time to read, filter and pass on a streamed reply, at two sizes ten times apart.

The floor only splits the same bytes and parses each event. In linear time the ratio to it stays.
"""

import json
from collections.abc import Callable
from functools import partial

from benchmarks.harness import figures, options
from benchmarks.speed import timing
from ipse.context import notes
from ipse.note import Kind, Note
from ipse.turn.delivery import Delivery
from ipse.wire import chat, sse

CHUNK_BYTES = 16_384
WORDS = "The tide turns at five, so "
ADDED = [notes.render([Note(Kind.MEMORY, f'The user said: "Hive {n}"', "")]) for n in range(20)]


def stream(deltas: list[dict]) -> bytes:
    choices = [*({"delta": delta} for delta in deltas), {"finish_reason": "stop"}]
    return b"".join(sse.encoded({"choices": [choice]}, named=False) for choice in choices)


def call(arguments: str) -> dict:
    return {"tool_calls": [{"index": 0, "function": {"name": "write", "arguments": arguments}}]}


SHAPES: dict[str, Callable[[int], bytes]] = {
    "One event of text": lambda size: stream([{"content": WORDS * (size // len(WORDS))}]),
    "One event of a tool call": lambda size: stream([call("x" * size)]),
    "Many events of text": lambda size: stream([{"content": WORDS}] * (size // 80)),
    "Many events of a tool call": lambda size: stream([call(WORDS)] * (size // 130)),
}


def floor(data: bytes) -> None:
    for frame in data.split(b"\n\n")[:-1]:
        json.loads(frame.removeprefix(b"data: "))


def relay(data: bytes) -> None:
    delivery = Delivery(chat, ADDED, None)
    chunks = (data[at : at + CHUNK_BYTES] for at in range(0, len(data), CHUNK_BYTES))
    passed = [ready for frame in sse.frames(chunks) for ready in delivery.feed(frame)]
    if b"".join(frame.source for frame in passed + delivery.end()) != data:
        raise SystemExit("The stream did not come out as it went in.")


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__)
    options.add_sizes(parser, rounds=(3, 10), kilobytes=(200, 1000))
    args = options.parse(parser, argv)
    for name, make in SHAPES.items():
        for size in (args.kilobytes, 10 * args.kilobytes):
            data = make(1000 * size)
            runs = {"The floor": partial(floor, data), "ipse": partial(relay, data)}
            figures.report(f"{name}, {size:,} kB", timing.compare(runs, args.rounds, own=True))
