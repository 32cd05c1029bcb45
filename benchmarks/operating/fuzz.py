"""Fuzzing what reads other people's bytes: personas, archives, streams, requests and shell.

Hypothesis damages valid inputs: their bytes, or a value anywhere in their JSON. A fault is any
exception but ipse's own refusals, a 500, or 5 s of CPU on one input. Each is printed once.
"""

import asyncio
import base64
import copy
import json
import logging
import signal
import tempfile
import traceback
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random
from typing import Any

import archives
import httpx2
import provider
from api.site import running
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from benchmarks.harness import figures, options
from ipse import Soul, persona
from ipse.errors import IpseError
from ipse.guard import call, policy
from ipse.guard.limits import Unreadable
from ipse.models import endpoint
from ipse.models.address import parse_upstream
from ipse.server.answer import AnswerSender
from ipse.server.request_checks import RefusalError
from ipse.turn.delivery import Delivery
from ipse.wire import chat, messages, responses

HANG_SECONDS = 5
WIRES = {"chat/completions": chat, "messages": messages, "responses": responses}
SCRIPT = provider.Script("Hello.", [("Bash", {"command": "rm -rf ~"}), ("look", {})], thinking=True)
VALUES = [
    *(None, True, 0, -1, 2**63, 10**400, 0.5, 1e308, float("nan"), float("inf")),
    *("", " ", "x", "\x00", "\ud800", "../x", "0001-01-01T00:00:00+23:00", "9999-12-31", "(" * 300),
    *([], {}, [[]], [None], [{}], ["x"], {"x": {}}, {"type": []}),
]
TOKENS = [
    *"\"'`\\{}[]()<>|&;$#*-:=!~\n\r\t\x00\ufeff\u202e",
    *("---\n", "```", "{{", "<!--", "&a ", "*a", "!!python/name:x ", "\\u", "\n\n", "data: "),
    *("$(", "${", "$((", "$'", "<<", "<<<", "<(", " -c ", "eval ", "case ", "{1..9}", "1e999"),
]
COMMANDS = [
    "cd /tmp && cat <<'END' | sort -u > \"$HOME/a b\"\nx\nEND",
    "for f in {a,b}/*.txt; do sudo -u me env A=1 cp -- \"${f%.txt}\" $'\\x41'; done 2>&1",
    "bash -c 'find . -name \"*.o\" -exec rm {} +' | xargs -I{} echo `date` $((1 + 2)) <(ls)",
    "f() { case $1 in a|b) git -C x push --force;; *) [[ -n $2 ]] || tar -xf a -C ~;; esac; }",
]
Target = Callable[[Random], object]


class Hang(BaseException):
    pass


def damaged_bytes(random: Random, data: bytes) -> bytes:
    for _ in range(random.randint(1, 4)):
        at = random.randint(0, len(data))
        end = at + random.choice([0, 0, 1, 4, 40, len(data)])
        token, start = random.choice(TOKENS).encode(), random.randint(0, len(data))
        new = [b"", token, token, token * 3000, random.randbytes(4), data[start : start + 60]]
        data = data[:at] + random.choice(new) + data[end:]
    return data


def damaged_json(random: Random, data: Any) -> Any:
    root = [copy.deepcopy(data)]
    for _ in range(random.randint(1, 3)):
        places = list(places_in(root))
        holder, key = random.choice(places)
        other, there = random.choice(places)
        if holder is not root and random.random() < 0.15:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(random.choice([*VALUES, *[other[there]] * 4]))
    return root[0]


def places_in(data: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places_in(data[key])


def damaged(random: Random, name: str, data: bytes) -> bytes:
    if not (data and name.endswith((".json", ".jsonl", ".af"))) or random.random() < 0.15:
        return damaged_bytes(random, data)
    if not name.endswith(".jsonl"):
        return json.dumps(damaged_json(random, json.loads(data))).encode()
    lines = data.splitlines()
    at = random.randrange(len(lines))
    return b"\n".join([*lines[:at], damaged(random, ".json", lines[at]), *lines[at + 1 :], b""])


def personas(work: Path, stack: ExitStack) -> Target:
    paths = map(persona.example_path, persona.example_names())
    seeds = [{path.name: path.read_bytes()} for path in paths]
    born = persona.compose("Ida", ocean={"openness": 0.9}, values=["care"], rules=["Never lie."])
    manifest = {"specVersion": "0.5", "name": "ida", "files": {"soul": "SOUL.md"}, "tags": ["a"]}
    letta = {"agent_type": "x", "name": "Ida", "core_memory": [{"label": "persona", "value": born}]}
    seeds += [{"SOUL.md": born.encode()}, {"ida.af": json.dumps(letta).encode()}]
    seeds += [seeds[-2] | {"soul.json": json.dumps(manifest).encode(), "USER.md": b"- Likes tea"}]
    card = next(data for files in seeds for name, data in files.items() if name == "odile.json")
    chunk = b"zTXt" + b"chara\0\0" + zlib.compress(base64.b64encode(card))
    size, check = (len(chunk) - 4).to_bytes(4), zlib.crc32(chunk).to_bytes(4)
    seeds += [{"card.png": b"\x89PNG\r\n\x1a\n" + size + chunk + check}]
    for files in seeds:
        persona.parse(files)

    def read(random: Random) -> None:
        files = random.choice(seeds)
        name = random.choice(list(files))
        files = files | {name: damaged(random, name, files[name])}
        persona.active_lore(persona.parse(files).lorebook, ["Tell me of the harbour."])

    return read


def archived(work: Path, stack: ExitStack) -> Target:
    unembedded: dict[str, Any] = {"embedding_model": "none"}
    with Soul.open("wren", home=work / "seed", **unembedded) as soul:
        talk = soul.conversation(user="ada", id="first")
        for said in ("I keep bees.", "I am so sad that my hive died!"):
            talk.prepare([{"role": "user", "content": said}])
            talk.observe(said, "Tell me more.", model="m")
        soul.export(work / "seed.soul")
    whole = (work / "seed.soul").read_bytes()
    theirs = {name: archives.as_bytes(content) for name, content in archives.theirs().items()}
    seeds = [archives.members(work / "seed.soul")] * 2 + [theirs]

    def read(random: Random) -> None:
        members = random.choice(seeds)
        name = random.choice([name for name, data in members.items() if len(data) > 2])
        with tempfile.TemporaryDirectory(dir=work) as folder:
            path = Path(folder, "a.soul")
            if random.random() < 0.15:
                path.write_bytes(damaged_bytes(random, whole))
            else:
                # Signed afresh, or the signature would stop it before any reader.
                archives.pack_signed(path, members | {name: damaged(random, name, members[name])})
            with Soul.open(path, home=Path(folder, "home"), **unembedded) as soul:
                soul.memories(user="ada", history=True)
                soul.relationship(user="ada")
                talk = soul.conversation(user="ada", id="first")
                talk.prepare([{"role": "user", "content": "How are my bees?"}])
                talk.observe("How are my bees?", "They hum.")

    return read


def streams(work: Path, stack: ExitStack) -> Target:
    guard, loop = policy.load(None), stack.enter_context(closing(asyncio.new_event_loop()))

    async def nothing(_: object) -> None:
        pass

    def read(random: Random) -> None:
        route = random.choice(list(WIRES))
        whole, frames = provider._FORMATS[f"/v1/{route}"](SCRIPT, "m", 1)
        if is_stream := random.random() < 0.7:
            for at in random.sample(range(len(frames) - (route == "chat/completions")), 2):
                head, _, data = frames[at].partition(b"data: ")
                frames[at] = head + b"data: " + damaged(random, ".json", data) + b"\n\n"
        body = b"".join(frames) if is_stream else damaged(random, ".json", archives.as_bytes(whole))
        kind = "text/event-stream" if is_stream else "application/json"
        response = httpx2.Response(200, headers={"content-type": kind}, content=body)
        answer = AnswerSender(
            WIRES[route], Delivery(WIRES[route], [], guard), lambda: nothing(None)
        )
        if is_stream:
            loop.run_until_complete(answer.send_stream(nothing, response))
        else:
            loop.run_until_complete(answer.send_whole(nothing, response, body))
        # ipse's own client reads the same bytes when it calls the model itself.
        response.request = httpx2.Request("POST", url := f"http://127.0.0.1/v1/{route}")
        list(endpoint._pieces(parse_upstream(url.removesuffix("/responses")), response))

    return read


def requests(work: Path, stack: ExitStack) -> Target:
    site, failed = stack.enter_context(running("wren", home=work / "served")), []
    handler = logging.Handler(logging.DEBUG)
    handler.emit = lambda record: record.exc_info and failed.append(record.exc_info[1])
    logging.getLogger("ipse").addHandler(handler)
    logging.getLogger("ipse").setLevel(logging.DEBUG)
    made = {route: provider._FORMATS[f"/v1/{route}"](SCRIPT, "m", 1)[0] for route in WIRES}
    said = {"role": "user", "content": [{"type": "text", "text": "I keep bees."}]}
    result = {"role": "user", "content": [{"type": "tool_result", "content": "ok"}]}
    history = [said, made["chat/completions"]["choices"][0]["message"], {"role": "tool"}, said]
    blocks = [said, {"role": "assistant", "content": made["messages"]["content"]}, result]
    items = [said, *made["responses"]["output"], {"type": "function_call_output", "output": "ok"}]
    common = {"model": "m", "user": "sam", "tools": [{"name": "look"}], "max_tokens": 9}
    seeds = {
        "/v1/chat/completions": common | {"messages": history, "metadata": {"user_id": "x"}},
        "/v1/messages": common | {"messages": blocks, "system": said["content"]},
        "/v1/responses": common | {"input": items, "previous_response_id": "resp1"},
        "/api/souls/wren/prepare": {"user": "sam", "messages": history},
    }

    def read(random: Random) -> None:
        url, kind = random.choice(list(seeds)), {"content-type": "application/json"}
        body = damaged(random, ".json", archives.as_bytes(seeds[url]))
        answer = site.http.post(url, content=body, headers=kind)
        if failed:
            raise failed.pop()
        assert answer.status_code < 500, answer.text
        if not answer.is_success:
            raise IpseError

    return read


def shell(work: Path, stack: ExitStack) -> Target:
    def read(random: Random) -> None:
        # Only parsed, never run. Not through the policy, which turns any fault into a denial.
        text = damaged_bytes(random, "; ".join(random.sample(COMMANDS, 2)).encode())
        call.actions("Bash", {"command": text.decode(errors="surrogateescape")}, str(work))

    return read


TARGETS = {
    "persona": personas,
    "archive": archived,
    "stream": streams,
    "request": requests,
    "shell": shell,
}


def hang(*_: object) -> None:
    raise Hang


def outcomes(target: Target, examples: int, start: int) -> Counter[str]:
    counts = Counter[str]()

    @seed(start)
    @settings(
        max_examples=examples,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True))
    def attempt(random: Random) -> None:
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            target(random)
            counts["read"] += 1
        except (IpseError, RefusalError, Unreadable):
            counts["refused"] += 1
        except (Exception, Hang) as error:  # noqa: BLE001 (finding them is the point)
            frames = traceback.extract_tb(error.__traceback__)
            ours = [each for each in frames if "/ipse/" in each.filename][-3:] or frames[-1:]
            place = " < ".join(f"{Path(f.filename).name}:{f.lineno}" for f in reversed(ours))
            if not counts[fault := f"{type(error).__name__} at {place}"]:
                print(f"  {fault}: {error!r:.150}", flush=True)
            counts[fault] += 1
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    attempt()
    return counts


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    options.add_sizes(parser, examples=(2000, 20_000))
    parser.set_defaults(seed=1)
    args, rows, faults = options.parse(parser, argv), [], []
    signal.signal(signal.SIGPROF, hang)
    logging.getLogger("ipse").addHandler(logging.NullHandler())
    for name in args.targets:
        with tempfile.TemporaryDirectory() as work, ExitStack() as stack:
            counts = outcomes(TARGETS[name](Path(work), stack), args.examples, args.seed)
        rows.append([name, counts.pop("read", 0), counts.pop("refused", 0), counts.total()])
        faults += [f"{name}: {fault}" for fault in counts]
    figures.conclude(
        f"{args.examples:,} inputs for each reader",
        figures.table(["Reader", "Read", "Refused", "Faults"], rows),
        faults=faults,
    )
