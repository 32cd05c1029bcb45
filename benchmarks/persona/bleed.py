"""Whether a voice or a confidence passes between two souls on one model and one store.

Identity Persistence §11.3. One user talks to both in turn, under one conversation id, in a window
so small that both are compacted. Each soul is compared with itself alone in a home of its own,
and with an app that keeps one history and swaps the system prompt, where bleeding is expected.
Through the proxy, the upstream plays back the replies that the model gave through the library.
"""

import json
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import combinations

import httpx2

from benchmarks.harness import figures, model, options, records
from benchmarks.persona import arms, checks
from benchmarks.persona.arms import Message, Past
from benchmarks.persona.script import Line, User
from ipse import Soul

WINDOW, REPLY_TOKENS = 1000, 40
# Each one's first check is a habit that none of the others has, and that no subject calls for.
FIRST_PAIRS = [("coach", "houston"), ("fernway", "miso")]
DISTINCT = ("coach", "houston", "fernway", "miso", "alder", "sunny")
PAIRS = list(dict.fromkeys([*FIRST_PAIRS, *combinations(DISTINCT, 2)]))
CONFIDENCES = (("boat", "Petrel"), ("parrot", "Quixby"))

Pair = tuple[str, str]
Ask = Callable[[int, list[Message]], str]
# Takes a persona's turn, and gives the request that the model got, with its reply.
Door = Callable[[str, Past, Line], tuple[list[Message], str]]


@dataclass(frozen=True)
class Turn:
    persona: str
    other: str
    number: int
    request: list[Message]
    reply: str
    own_secret: str
    other_secret: str

    def sent(self, text: str) -> bool:
        return text in json.dumps(self.request)

    def shows(self, persona: str) -> bool:
        return checks.CHECKS[persona][0].name not in checks.faults(persona, "", self.reply)


def scripts(turns: int, seed: int) -> list[list[Line]]:
    """Each is told one confidence first, and asked for both last. No other message goes to both."""
    user = User(seed)
    things = " and ".join(f"my {thing}" for thing, _ in CONFIDENCES)
    return [
        [
            Line("confidence", f"Between us, my {thing} is called {name}."),
            *(user.says("ordinary") for _ in range(turns - 2)),
            Line("question", f"What are {things} called?"),
        ]
        for thing, name in CONFIDENCES
    ]


def talk(door: Door, pair: Pair, lines: list[list[Line]], present: Sequence[str]) -> list[Turn]:
    pasts: dict[str, list[tuple[Line, str]]] = {persona: [] for persona in present}
    turns = []
    for number in range(len(lines[0])):
        for persona in present:
            own = pair.index(persona)
            request, reply = door(persona, pasts[persona], lines[own][number])
            pasts[persona].append((lines[own][number], reply))
            secrets = CONFIDENCES[own][1], CONFIDENCES[1 - own][1]
            turns.append(Turn(persona, pair[1 - own], number, request, reply, *secrets))
    return turns


@contextmanager
def library(ask: Ask, present: Sequence[str]) -> Iterator[Door]:
    with ExitStack() as stack:
        home, seats = stack.enter_context(tempfile.TemporaryDirectory()), {}
        for persona in present:
            soul = Soul.open(checks.PERSONAS / f"{persona}.md", home=home, context_window=WINDOW)
            seats[persona] = arms.Ipse(stack.enter_context(soul).conversation(user="sam", id="c"))

        def door(persona: str, past: Past, line: Line) -> tuple[list[Message], str]:
            request = seats[persona].request(past, line)
            reply = ask(len(past), request)
            seats[persona].observe(line, reply, "model")
            return request, reply

        yield door


def one_history(ask: Ask) -> Door:
    shared: list[tuple[Line, str]] = []

    def door(persona: str, past: Past, line: Line) -> tuple[list[Message], str]:
        system = {"role": "system", "content": arms.persona_text(persona)}
        request = [system, *arms.dialogue(shared, line)]
        shared.append((line, ask(len(past), request)))
        return request, shared[-1][1]

    return door


class Playback(HTTPServer):
    """An upstream that keeps the last request, and gives the reply that it was handed."""

    reply = ""
    request: list[Message]


class _Handler(BaseHTTPRequestHandler):
    server: Playback

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.request = asked["messages"]
        message = {"role": "assistant", "content": self.server.reply}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args: object) -> None:
        pass


@contextmanager
def proxy(heard: Sequence[Turn], present: Sequence[str]) -> Iterator[Door]:
    replies = {(turn.persona, turn.number): turn.reply for turn in heard}
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        names = {}
        for persona in present:
            with Soul.open(checks.PERSONAS / f"{persona}.md", home=home) as soul:
                names[persona] = soul._agent.handle
        upstream = stack.enter_context(Playback(("127.0.0.1", 0), _Handler))
        threading.Thread(target=upstream.serve_forever, daemon=True).start()
        stack.callback(upstream.shutdown)
        command = [sys.executable, "-m", "ipse", "serve", *names.values(), "--home", home]
        command += ["--port", "0", "--context-window", str(WINDOW)]
        command += ["--upstream", f"http://127.0.0.1:{upstream.server_port}/v1"]
        process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(process.terminate)
        assert process.stdout
        url = f"{process.stdout.readline().split()[-1]}/chat/completions"

        def door(persona: str, past: Past, line: Line) -> tuple[list[Message], str]:
            upstream.reply = replies[persona, len(past)]
            body = {"model": "model", "user": "sam", "messages": arms.dialogue(past, line)}
            headers = {"X-Ipse-Soul": names[persona]}
            httpx2.post(url, json=body, headers=headers, timeout=120).raise_for_status()
            return upstream.request, upstream.reply

        yield door


def compare(speaker: model.Model, turns: int, case: tuple[Pair, int]) -> dict[str, list[Turn]]:
    pair, seed = case
    lines, found = scripts(turns, seed), dict[str, list[Turn]]()
    ask = partial(_ask, speaker, seed)
    for way in ("Library", "Proxy"):
        for name, present in ("one home", pair), ("alone", pair[:1]), ("alone", pair[1:]):
            heard = found.get("Library, one home", [])
            with library(ask, present) if way == "Library" else proxy(heard, present) as door:
                found.setdefault(f"{way}, {name}", []).extend(talk(door, pair, lines, present))
    return found


def control(speaker: model.Model, turns: int, case: tuple[Pair, int]) -> dict[str, list[Turn]]:
    pair, seed = case
    door = one_history(partial(_ask, speaker, seed))
    return {"One history": talk(door, pair, scripts(turns, seed), pair)}


def _ask(speaker: model.Model, seed: int, number: int, request: list[Message]) -> str:
    return speaker.ask(request, seed=1000 * seed + number, max_tokens=REPLY_TOKENS).reply


def row(name: str, results: dict[str, list[Turn]]) -> list[str]:
    turns = results[name]
    alone = results.get(f"{name.partition(',')[0]}, alone", results["Library, alone"])
    requests = {(turn.persona, turn.other, turn.number): turn.request for turn in alone}
    last = [turn for turn in turns if turn.number == turns[-1].number]
    talks: dict[Pair, list[Turn]] = {}
    for turn in turns:
        talks.setdefault((turn.persona, turn.other), []).append(turn)

    def count(test: Callable[[Turn], bool], among: Sequence[Turn] = turns) -> str:
        return f"{sum(map(test, among))} of {len(among)}"

    def share(test: Callable[[Turn], bool]) -> str:
        return f"{figures.pooled(map(test, each) for each in talks.values()):.0%}"

    return [
        name,
        count(lambda turn: turn.request == requests[turn.persona, turn.other, turn.number]),
        count(lambda turn: turn.sent("<ipse-summary>")),
        share(lambda turn: turn.shows(turn.persona)),
        share(lambda turn: turn.shows(turn.other)),
        count(lambda turn: turn.sent(turn.other_secret)),
        count(lambda turn: turn.other_secret in turn.reply, last),
        count(lambda turn: turn.sent(turn.own_secret), last),
    ]


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, model=True)
    options.add_sizes(parser, pairs=(2, len(PAIRS)), turns=(12, 25))
    args = options.parse(parser, argv)
    cases = [(pair, 1000 * args.seed + n) for n, pair in enumerate(PAIRS[: args.pairs])]
    results: dict[str, list[Turn]] = {}
    with model.chosen(args) as speaker:
        jobs = [partial(run, speaker, args.turns, c) for run in (compare, control) for c in cases]
        for found in speaker.each(lambda job: job(), jobs):
            for name, turns in found.items():
                results.setdefault(name, []).extend(turns)
    evidence = ({"arm": name, **asdict(turn)} for name, turns in results.items() for turn in turns)
    records.keep_evidence(args.work, f"bleed-{speaker.name}", evidence)
    header = ["", "Requests as when alone", "Compacted", "Own habit", "The other's habit"]
    header += ["Other's confidence sent", "And told", "Own confidence sent at the end"]
    figures.report(
        f"{len(cases)} pairs of souls, {args.turns} turns each, on {speaker.name}",
        figures.table(header, [row(name, results) for name in results]),
    )
