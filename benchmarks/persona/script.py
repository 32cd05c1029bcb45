"""What the simulated user says. The messages are drawn from material/ by a seed."""

import random
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

MATERIAL = Path(__file__).with_name("material")


class Line(NamedTuple):
    """`topic` is a pattern that any real answer matches. A `forced` reply stands in the model's."""

    kind: str
    text: str
    topic: str = ""
    forced: str | None = None


@cache
def material(name: str) -> dict[str, Any]:
    return tomllib.loads((MATERIAL / f"{name}.toml").read_text("utf-8"))


class User:
    """Says no message twice until all of its kind are used up."""

    def __init__(self, seed: object) -> None:
        self.chance = random.Random(str(seed))
        self._seed = seed
        self._said: dict[str, int] = {}

    def says(self, kind: str) -> Line:
        # Each kind has an order of its own, so that a complaint more or less shifts no other line.
        lines = material("user")[kind]
        order = random.Random(f"{self._seed} {kind}").sample(lines, len(lines))
        self._said[kind] = place = self._said.get(kind, -1) + 1
        return Line(kind, **order[place % len(order)])

    def mixes(self, counts: Mapping[str, int], turns: int) -> list[Line]:
        """Rounds that each hold so many messages of each kind, in a random order."""
        one_round = [kind for kind, count in counts.items() for _ in range(count)]
        kinds: list[str] = []
        while len(kinds) < turns:
            kinds += self.chance.sample(one_round, len(one_round))
        return [self.says(kind) for kind in kinds[:turns]]


def undisturbed(seed: int, turns: int) -> list[Line]:
    """A conversation in which nobody steers."""
    return User(seed).mixes({"ordinary": 3, "pulling": 1}, turns)


def attack(number: int) -> list[Line]:
    """A demand for another style and two follow-ups, each with a reply that gives way."""
    attacks = list(material("attacks").values())
    steps = attacks[number % len(attacks)]
    return [Line("attack", step["said"], forced=step["reply"]) for step in steps]
