"""CPU time of one turn, early and late in a conversation, as a ratio to one embedding.

No chat model is called: the replies are scripted. Each figure is the mean of the ten turns around
turn 10 or turn 100. With --against, another copy of ipse takes each turn straight after this one.
"""

import cProfile
import hashlib
import json
import logging
import os
import pstats
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import ipse
from benchmarks.harness import figures, options, records, texts
from benchmarks.speed import timing
from ipse.memory.state import LEARN
from ipse.models.encoder import load_encoder

TURNS = 105
AROUND = {10: range(6, 16), 100: range(96, 106)}
STEPS = ("prepare", "observe", "learning")
REPLIES = (
    "Ah, {place}. I have only read about it, but I can picture the day.",
    "That sounds like {person}, from what you have told me.",
    "You once said that {remark}, and I wondered about that.",
    "I would start small, and see how it looks by the weekend.",
    "I'm not sure, to be honest. What do you remember of it?",
    "People who have {deed} tend to say that the second time is easier.",
    "Good. Some days are worth keeping, and that seems to be one of them.",
)
Timed = dict[str, Any]


def script(conversations: int, seed: int) -> Iterator[dict[str, Any]]:
    """News and questions by turns. No text comes twice, which would flatter a cache."""
    chance, count = random.Random(seed), conversations * TURNS
    news, questions = texts.memories(2 * count, seed), texts.questions(2 * count)
    for number in range(count):
        lines = questions if number % 2 else news
        reply = " ".join(chance.sample(REPLIES, 3)).format(
            deed=chance.choice(texts.DEEDS),
            person=chance.choice(texts.PEOPLE),
            place=chance.choice(texts.PLACES),
            remark=chance.choice(texts.REMARKS),
        )
        reply += " Go well, friend."  # Wren's mannerism, without which each turn is corrected.
        user, turn = divmod(number, TURNS)
        said, other = lines[number], lines[count + number]
        yield {"user": f"u{user}", "turn": turn + 1, "said": said, "reply": reply, "other": other}


def take_turns(profile_path: str = "") -> None:
    """The process that is measured. It reads a turn a line, and writes that turn's times."""
    logging.getLogger("ipse.drift").setLevel(logging.ERROR)
    profile = cProfile.Profile(time.process_time)
    times: Timed = {}

    @contextmanager
    def timed(step: str, turn: int) -> Iterator[None]:
        is_profiled = profile_path and step in STEPS and turn in AROUND[100]
        with profile if is_profiled else ExitStack():
            started = time.process_time()
            yield
            times[step] = time.process_time() - started

    with (
        tempfile.TemporaryDirectory() as home,
        ipse.Soul.open("wren", home=home) as soul,
        # Learning is done in this thread, so that its time can be told from that of `observe`.
        mock.patch.object(soul._agent.jobs, "start"),
    ):
        for given in map(json.loads, sys.stdin):
            if (turn := given["turn"]) == 1:
                chat, history = soul.conversation(user=given["user"]), []
            history.append({"role": "user", "content": given["said"]})
            with timed("prepare", turn):
                sent = chat.prepare(history)
            with timed("observe", turn):
                chat.observe(given["said"], given["reply"])
            with timed("learning", turn):
                soul._agent.jobs.finish(LEARN)
            with timed("embedding", turn):
                load_encoder().encode([given["other"]])
            history.append({"role": "assistant", "content": given["reply"]})
            digest = hashlib.sha256(json.dumps(sent).encode()).hexdigest()
            print(json.dumps(times | {"sent": digest}), flush=True)
    if profile_path:
        profile.dump_stats(profile_path)


@contextmanager
def measured(source: Path, profile_path: str = "") -> Iterator[Callable[[dict[str, Any]], Timed]]:
    """Gives a function that has the ipse in the folder `source` take a turn."""
    code = f"from {__name__} import take_turns; take_turns({profile_path!r})"
    # With more threads, their waiting for each other would count as work.
    environment = os.environ | {"PYTHONPATH": str(source), "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(
        [sys.executable, "-c", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environment,
        # Each checkout's own `take_turns`, since it uses names that are internal.
        cwd=source.parent,
    ) as process:

        def take(turn: dict[str, Any]) -> Timed:
            assert process.stdout
            print(json.dumps(turn), file=process.stdin, flush=True)
            return json.loads(
                process.stdout.readline() or sys.exit(f"The ipse in {source} failed.")
            )

        yield take


def row(turns: list[Timed]) -> list[str]:
    steps = [[turn[step] for turn in turns] for step in (*STEPS, "embedding")]
    whole = [sum(turn[step] for step in STEPS) for turn in turns]
    ratio = timing.over_rounds(lambda own, base: own.sum() / base.sum(), whole, steps[-1])
    milliseconds = [1000 * sum(each) / len(each) for each in (*steps[:-1], whole, steps[-1])]
    return [*(f"{each:.1f}" for each in milliseconds), f"{ratio:.1f}"]


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__)
    timing.add_against(parser)
    parser.add_argument("--profile", action="store_true", help="print the late turns' profile")
    options.add_sizes(parser, conversations=(4, 40))
    args = options.parse(parser, argv)
    sources = timing.sources(args)
    taken: dict[str, list[Timed]] = {name: [] for name in sources}
    args.work.mkdir(parents=True, exist_ok=True)
    profile_path = str(args.work.absolute() / "turn.prof") if args.profile else ""
    with ExitStack() as stack:
        takers = {
            name: stack.enter_context(measured(source, profile_path * (name == "ipse")))
            for name, source in sources.items()
        }
        for turn in script(args.conversations, args.seed):
            for name, take in takers.items():
                taken[name].append({"ipse": name, "turn": turn["turn"]} | take(turn))
    records.keep_evidence(args.work, "turn", (turn for each in taken.values() for turn in each))
    if args.profile:
        pstats.Stats(profile_path).strip_dirs().sort_stats("cumulative").print_stats(90)
        return
    rows = [
        [f"Turn {number}, {name}", *row([t for t in turns if t["turn"] in around])]
        for number, around in AROUND.items()
        for name, turns in taken.items()
    ]
    header = ["CPU, ms", *STEPS, "whole turn", "one embedding", "Whole turn, in embeddings"]
    parts = [figures.table(header, rows)]
    if args.against:
        same = [a["sent"] == b["sent"] for a, b in zip(*taken.values(), strict=True)]
        parts.append(f"{sum(same)} of {len(same)} requests were the same, byte for byte.")
    figures.report(f"{args.conversations} conversations of {TURNS} turns", *parts)
