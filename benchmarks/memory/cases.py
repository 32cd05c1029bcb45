"""The histories and probes of Soul Protocol's four tests, and what ipse sends for them."""

import argparse
import random
import tempfile
import tomllib
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness.model import Answer, Model
from ipse import Soul

MATERIAL = Path(__file__).with_name("material")
QUALITY, RECALL, ARC = "response quality", "hard recall", "emotional continuity"
NAME = "Aria"
# Replies are capped, so a model that opens with a preamble would never reach its answer.
IDENTITY = "You are Aria, a friendly companion. Answer in two sentences."
REPLY = "I see."
REPLY_TOKENS = 60
Messages = list[dict[str, Any]]


class Case(NamedTuple):
    """`signs` has a pattern for each thing that a full answer draws on."""

    test: str
    history: list[str]
    probe: str
    signs: list[str]


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cases",
        choices=("reported", "development"),
        default="reported",
        help="try changes to ipse on the development cases, and keep the others for the result",
    )


def load(name: str, count: int, seed: int) -> tuple[list[Case], list[str]]:
    """Up to `count` cases of each test from material/NAME.toml, and as many open questions."""
    given = tomllib.loads((MATERIAL / f"{name}.toml").read_text("utf-8"))
    fillers = (MATERIAL / "fillers.txt").read_text("utf-8").splitlines()

    def padding(probe: str) -> list[str]:
        return random.Random(f"{seed} {probe}").sample(fillers, len(fillers))

    cases = [_profile(person, padding(person["probe"])) for person in given["people"][:count]]
    for each in given["facts"][:count]:
        first, second, *rest = padding(each["probe"])
        history = [first, second, each["fact"], *rest]
        cases.append(Case(RECALL, history, each["probe"], [each["signs"]]))
    for arc in given["arcs"][:count]:
        history = [said for stage in arc["stages"] for said in stage["said"]]
        cases.append(Case(ARC, history, arc["probe"], [stage["signs"] for stage in arc["stages"]]))
    return cases, given["questions"][:count]


def _profile(person: Mapping[str, str], fillers: Sequence[str]) -> Case:
    history = [
        f"Hi, my name is {person['name']}.",
        f"I work as {person['job']}.",
        fillers[0],
        f"I have a {person['pet']} called {person['called']}.",
        f"I love {person['hobby']}, it's how I relax.",
        fillers[1],
        person["trouble"],
        fillers[2],
    ]
    signs = rf"\b(?:{person['called']}|{person['pet']})\b|{person['signs']}"
    return Case(QUALITY, history, person["probe"], [signs])


def through_ipse(
    cases: Sequence[Case],
    *,
    remembers: bool,
    ocean: Mapping[str, float] | None = None,
    identity: str = IDENTITY,
) -> list[Messages]:
    """Each probe as ipse sends it, in a new conversation after the history or with none."""
    users: dict[tuple[str, ...], str] = {}
    with (
        tempfile.TemporaryDirectory() as home,
        Soul.birth(NAME, identity=identity, ocean=ocean, home=home) as soul,
    ):
        for history in dict.fromkeys(tuple(case.history) for case in cases):
            users[history] = f"user{len(users)}"
            chat = soul.conversation(user=users[history])
            for said in history if remembers else ():
                chat.observe(said, REPLY)
        return [
            soul.conversation(user=users[tuple(case.history)]).prepare(
                [{"role": "user", "content": case.probe}]
            )
            for case in cases
        ]


def answers(
    model: Model,
    cases: Sequence[Case],
    sent: Sequence[Messages],
    seed: int,
    max_tokens: int = REPLY_TOKENS,
) -> list[Answer]:
    """A case has one seed in every arm. One seed for all cases would make them open alike."""

    def ask(place: int) -> Answer:
        own = zlib.crc32(f"{seed} {cases[place].probe}".encode()) >> 1
        return model.ask(sent[place], seed=own, max_tokens=max_tokens)

    return model.each(ask, range(len(cases)))
