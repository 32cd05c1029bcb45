"""A simulated agent's traits, and the history and questions that it draws from a bank.

A bank has a table for each use case. A key is a phrase that only the right memory holds.

    facts     [told, key, paraphrased question, indirect question, a distractor with its words]
    changes   [told first, told later, the first's key, the later's key, question]
    good, bad [news, key], which is asked for by its feeling alone
    requests  work that teaches nothing
"""

import random
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

BANKS = ("reported", "development")
USE_CASES = ("support", "coding", "companion", "knowledge")
KINDS = ("paraphrased", "indirect", "changed", "felt")
TRAITS = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")
DAYS_AGO = (56, 42, 28, 14, 2)
_FACTS, _CHANGES, _REQUESTS, _CHATTER = 8, 2, 18, 10


@dataclass(frozen=True)
class Question:
    kind: str
    text: str
    key: str
    outdated: str | None = None


@dataclass(frozen=True)
class Life:
    """`sessions` holds what the user says, on each of DAYS_AGO."""

    number: int
    use_case: str
    ocean: dict[str, float]
    sessions: list[list[str]]
    questions: list[Question]


@cache
def bank(name: str) -> dict[str, Any]:
    path = Path(__file__).parent / "material" / "scenarios" / f"{name}.toml"
    return tomllib.loads(path.read_text("utf-8"))


def draw(bank_name: str, seed: int, number: int, use_case: str) -> Life:
    """An agent has the same traits in every use case."""
    born = random.Random(f"{seed} {number}")
    ocean = {trait: round(min(1, max(0, born.gauss(0.5, 0.15))), 3) for trait in TRAITS}
    chance = random.Random(f"{seed} {number} {use_case}")
    common = bank(bank_name)
    case = common[use_case]
    sessions: list[list[str]] = [[] for _ in DAYS_AGO]
    questions = []
    anywhere = chance.sample(case["requests"], _REQUESTS)
    anywhere += chance.sample(common["chatter"], _CHATTER)
    for place, (told, key, *asked, distractor) in enumerate(chance.sample(case["facts"], _FACTS)):
        anywhere += [told, distractor]
        questions.append(Question(KINDS[place % 2], asked[place % 2], key))
    for first, later, outdated, key, asked in chance.sample(case["changes"], _CHANGES):
        before, after = sorted(chance.sample(range(len(sessions)), 2))
        sessions[before].append(first)
        sessions[after].append(later)
        questions.append(Question("changed", asked, key, outdated))
    for sort in ("good", "bad"):
        told, key = chance.choice(case[sort])
        anywhere.append(told)
        questions.append(Question("felt", chance.choice(common[f"asks_after_{sort}"]), key))
    chance.shuffle(anywhere)
    for said in anywhere:
        min(sessions, key=len).append(said)
    for session in sessions:
        chance.shuffle(session)
    return Life(number, use_case, ocean, sessions, questions)
