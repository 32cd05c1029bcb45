"""Recall with 10,000 users of 100 memories each, against homes that hold a tenth as many.

The homes are built in bulk by SQL, from 1,000 memories that were remembered and embedded for real.
Each copy ends in its user's name, which shows whether any reaches another user. Users are drawn at
random, so in the large home most recalls must first load their user's memories. It takes 5 GB.
"""

import random
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, fields

import numpy as np

from benchmarks.harness import figures, texts
from benchmarks.stores.rig import arguments, homes
from ipse import Soul
from ipse.store import transfer
from ipse.store.database import Database
from ipse.store.homes import locate
from ipse.store.memories import Record

NAME, LIMIT = "Timer", 5
# More users than a process keeps an index for.
WARM_UP = 2000


@dataclass
class Home:
    soul: Soul
    users: int
    each: int
    seconds: list[float] = field(default_factory=list)
    crossed: int = 0
    short: int = 0

    def recall(self, number: int, question: str) -> float:
        started = time.perf_counter()
        found = self.soul.recall(question, user=f"u{number}", limit=LIMIT)
        seconds = time.perf_counter() - started
        self.crossed += sum(not memory.text.endswith(f" [u{number}]") for memory in found)
        self.short += not found
        return seconds

    @property
    def p95(self) -> float:
        return 1000 * float(np.percentile(self.seconds, 95))


def multiply(home: str, originals: int, users: int, each: int) -> None:
    """One memory for every user at a time, so that a user's rows lie far apart, as in real use."""
    own = {
        "id": "'u' || n || '-' || ?3",
        "user_id": "'u' || n",
        "text": "text || ' [u' || n || ']'",
    }
    names = [column.name for column in fields(Record) if column.name != "key"]
    sql = (
        f"INSERT INTO memories ({', '.join(names)}) WITH RECURSIVE users (n) AS"
        " (VALUES (0) UNION ALL SELECT n + 1 FROM users WHERE n + 1 < ?1)"
        f" SELECT {', '.join(own.get(name, name) for name in names)} FROM users"
        " CROSS JOIN memories ON key = 1 + (31 * n + 7 * ?3) % ?2 WHERE key <= ?2"
    )
    with closing(Database(locate(home))) as db:
        for place in range(each):
            db.run(sql, users, originals, place)
        db.run("DELETE FROM memories WHERE key <= ?", originals)
        assert db.all("SELECT count(*) FROM memories")[0][0] == users * each
        if db.is_shared:
            db.run("ANALYZE")


def trial(
    new_home: Callable[[], str], users: int, each: int, recalls: int, originals: int = 1000
) -> list[Home]:
    """The large home, then one with a tenth of the users, and one with a tenth for each."""
    chance, seed, measured = random.Random(0), new_home(), []
    with Soul.birth(NAME, home=seed) as soul:
        for text in texts.memories(originals):
            soul.remember(text, user="original", speaker="Sam")
    with ExitStack() as stack:
        for size in ((users, each), (users // 10, each), (users, each // 10)):
            transfer.move(locate(seed), locate(home := new_home()), replace=False)
            multiply(home, originals, *size)
            measured.append(Home(stack.enter_context(Soul.open(NAME, home=home)), *size))
        for home in measured:
            for number in range(min(home.users, WARM_UP)):
                home.recall(number, "What did I do near the lake?")
        # The homes take turns, so that a change in the machine's load reaches them all.
        for count, question in enumerate(texts.questions(recalls)):
            for home in measured:
                if count % 10 == 0:
                    home.soul.remember(f"Somebody else wrote note {count}", user="writer")
                home.seconds.append(home.recall(chance.randrange(home.users), question))
    return measured


def main(argv: list[str]) -> None:
    sizes = {"users": (10_000, 10_000), "each": (100, 100), "recalls": (1000, 10_000)}
    given, rows, faults = arguments(__doc__, argv, **sizes), [], []
    if min(given.users, given.each) < 10:
        raise SystemExit("--users and --each start from 10, since a home holds a tenth of each.")
    for store in given.stores:
        with homes(store) as make:
            large, *smaller = trial(make, given.users, given.each, given.recalls)
        for home in (large, *smaller):
            title = f"{store}, {home.users:,} users of {home.each}"
            times = (1000 * np.median(home.seconds), home.p95, large.p95 / home.p95)
            rows.append([title, *(f"{each:.2f}" for each in times), home.crossed, home.short])
            if home.crossed or large.p95 > 2 * home.p95:
                faults.append(f"Failed against {title}.")
    header = [
        "Home",
        "p50, ms",
        "p95, ms",
        "The large one's p95, times",
        "Crossed",
        "Found nothing",
    ]
    figures.conclude(f"{given.recalls:,} recalls each", figures.table(header, rows), faults=faults)
