"""The time and memory that `recall` takes, as ratios measured in one run.

Building the homes takes most of the time. They stay under --work, and a later run carries on.
"""

import os
import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.harness import figures, options, texts
from benchmarks.harness.figures import Figure
from benchmarks.harness.peers import PEERS, run_peer
from benchmarks.harness.processes import apart, peak_megabytes
from benchmarks.harness.records import Records
from ipse import Soul
from ipse.models.encoder import load_encoder

USER = "sam"
LIMIT = 5
QUERIES = 200
ROUNDS = 10
CHUNK = 200
MEMORIES_OF_OTHERS = 5


def open_soul(folder: Path) -> Soul:
    return Soul.birth("Timer", home=folder / "home")


def build(folder: Path, items: list[tuple[str, str]], done: int, deadline: float) -> bool:
    """Remember each (user, text) but the first `done`. False if time ran out."""
    progress = Records(folder, "progress")
    a_year_ago = datetime.now(UTC) - timedelta(days=365)
    first = datetime.fromisoformat(progress.once("first", a_year_ago.isoformat))
    with open_soul(folder) as soul, ThreadPoolExecutor(2) as pool:

        def remember(place: int) -> str:
            user, text = items[place]
            # Sittings of twenty turns, spread over the year whatever their number.
            sitting = timedelta(days=365) * (place // 20 * 0.618034 % 1)
            at = first + sitting + timedelta(seconds=20 * (place % 20))
            return soul.remember(text, user=user, speaker=("Sam", "Timer")[place % 2], at=at).id

        def merged(places: range) -> int:
            return len(places) - len(set(pool.map(remember, places)))

        alike = 0
        while done < len(items) and time.time() < deadline:
            places = range(done, min(done + CHUNK, len(items)))
            alike += progress.once(str(places), partial(merged, places))
            done = places.stop
    print(f"{folder.name}: {done:,} of {len(items):,} stored, {alike} merged", file=sys.stderr)
    return done >= len(items)


def copy_of_alone(folder: Path) -> Path:
    if not folder.exists():
        unfinished = folder.with_suffix(".partial")
        shutil.copytree(folder.with_name("alone"), unfinished, dirs_exist_ok=True)
        unfinished.rename(folder)
    return folder


def build_all(work: Path, size: int, others: list[str], deadline: float) -> bool:
    ours = [(USER, text) for text in texts.memories(10 * size)]
    told = texts.memories(MEMORIES_OF_OTHERS * len(others), seed=2)
    theirs = list(zip(others * MEMORIES_OF_OTHERS, told, strict=True))
    return (
        build(work / "alone", ours[:size], 0, deadline)
        and build(copy_of_alone(work / "crowded"), ours[:size] + theirs, size, deadline)
        and build(copy_of_alone(work / "large"), ours, size, deadline)
    )


def from_cold(folder: Path) -> tuple[float, float]:
    """A fresh process's peak resident size, and the seconds to its first result."""
    start = time.perf_counter()
    with open_soul(folder) as soul:
        soul.recall("anything", user=USER, limit=LIMIT)
        cold = time.perf_counter() - start
        for query in texts.questions(QUERIES):
            soul.recall(query, user=USER, limit=LIMIT)
    return peak_megabytes(), cold


def median_of(seconds: list[float]) -> Figure:
    return figures.resampled(np.median, 1000 * np.array(seconds))


def median_milliseconds(calls: dict[str, Callable[[str], Any]]) -> dict[str, Figure]:
    """The calls take turns, so that a change in the machine's load reaches them all."""
    queries = texts.questions(QUERIES)
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for turn in range(ROUNDS):
        for name, call in calls.items():
            time.sleep(0.3)  # Lets the last call's BLAS threads stop spinning.
            call("warming up")
            for query in queries[turn::ROUNDS]:
                start = time.perf_counter()
                result = call(query)
                seconds[name].append(time.perf_counter() - start)
                if not len(result):
                    sys.exit(f"{name} found nothing for {query!r}; delete the work folder.")
    return {name: median_of(values) for name, values in seconds.items()}


def time_ipse(work: Path, size: int, others: list[str]) -> dict[str, Figure]:
    encoder = load_encoder()
    matrix = np.random.default_rng(0).standard_normal((size, encoder.dimensions), np.float32)
    with (
        open_soul(work / "alone") as alone,
        open_soul(work / "crowded") as crowded,
        open_soul(work / "large") as large,
    ):
        for other in others:
            crowded.recall("the harbour", user=other, limit=LIMIT)
        return median_milliseconds(
            {
                "embed": lambda query: encoder.encode([query]),
                "product": lambda _: matrix @ matrix[0],
                "alone": lambda query: alone.recall(query, user=USER, limit=LIMIT),
                "crowded": lambda query: crowded.recall(query, user=USER, limit=LIMIT),
                "large": lambda query: large.recall(query, user=USER, limit=LIMIT),
            }
        )


def time_peers(python: str, work: Path, size: int, deadline: float) -> dict[str, Figure] | None:
    """None if time ran out."""
    told, queries = texts.memories(size), texts.questions(50)
    times = {}
    for peer in reversed(PEERS):
        results = run_peer(
            python, peer, work / peer, told, queries, limit=LIMIT, timing=True, deadline=deadline
        )
        if not results:
            return None
        times |= {name: median_of(result["seconds"][1:]) for name, result in results.items()}
    return times


def main(argv: list[str]) -> None:
    parser = options.parser(__doc__, peers=True)
    add = parser.add_argument
    add("--size", type=int, default=10_000, help="memories; the large home has ten times as many")
    add("--others", type=int, default=1000, help="other users in the crowded home")
    add("--seconds", type=float, default=86_400, help="stop building after this")
    args = options.parse(parser, argv)
    if not 100 <= args.size <= 50_000 or not 1 <= args.others <= 10_000:
        parser.error("--size runs from 100 to 50,000, and --others from 1 to 10,000")
    size, deadline = args.size, time.time() + args.seconds
    work = args.work / f"recall-speed-{size}-{args.others}"
    others = [f"user-{number}" for number in range(args.others)]
    unfinished = "Not built yet; run the same command again to carry on."

    # Two writers with a thread each store faster than one with two.
    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        if not apart(build_all, work, size, others, deadline):
            sys.exit(unfinished)
    # Before this process loads a model, since a child's peak starts from its parent's size.
    megabytes, cold = apart(from_cold, work / "large")
    peers = time_peers(args.peers, work, size, deadline) if args.peers else {}
    if peers is None:
        sys.exit(unfinished)
    ms = time_ipse(work, size, others)

    alone, floor = ms["alone"].value, ms["embed"].value + ms["product"].value
    rows = [
        (f"{size:,} memories, against the floor", ms["alone"], floor, "at most 2.5"),
        (f"{10 * size:,} memories, against {size:,}", ms["large"], alone, "at most 3"),
        (f"Beside {len(others):,} users, against alone", ms["crowded"], alone, "at most 1.2"),
    ]
    for name, theirs in peers.items():
        rows.append((f"{name}, against ipse", theirs, alone, "at least 8" * (name == "mem0")))
    figures.report(
        f"{QUERIES} queries, and up to 50 for a peer",
        figures.table(
            ["Median recall", "ms", "Against, ms", "Ratio", "Target"],
            [
                [label, f"{took}", f"{against:.2f}", f"{took.value / against:.2f}", target]
                for label, took, against, target in rows
            ],
        ),
        f"At {10 * size:,}: {megabytes:.0f} MB resident at the peak (target: under 500), "
        f"and {cold:.1f} s from opening the soul to its first result.",
    )
