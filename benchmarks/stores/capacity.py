"""The turns a second of one replica, and the CPU time that a turn costs it and the database.

Users chat without a pause, to a mock model that answers at once. The real embedding model is used,
and the time runs until every turn has been learned. It reads /proc, so it needs Linux.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import figures, texts
from benchmarks.stores.cluster import Cluster
from benchmarks.stores.rig import Replica, Upstream, arguments, user
from ipse.store.database import Database
from ipse.store.homes import locate

AT_ONCE = 8
_REPLY = "That sounds like a full day, and I am glad that you told me. What happened after that? "


@dataclass
class Capacity:
    kept: int
    turns_a_second: float
    replica_ms: float
    database_ms: float
    megabytes: float


def cpu_seconds(pid: int) -> float:
    """Of a process and its children, living or dead."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if pid in (int(stat.parent.name), int(fields[1])):
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def chat(replica: Replica, turns: int, number: int) -> None:
    told, asked = texts.memories(turns, seed=number + 2), texts.questions(turns)
    history: list[dict] = []
    for turn in range(turns):
        history.append(user((told, asked)[turn % 2][turn]))
        history.append(replica.say(f"u{number}", history))


def trial(home: str, cluster: Cluster | None, users: int, turns: int) -> Capacity:
    with (
        Upstream(lambda _: 3 * _REPLY) as upstream,
        Replica(home, upstream) as replica,
        closing(Database(locate(home))) as db,
        ThreadPoolExecutor(AT_ONCE) as pool,
    ):

        def clocks() -> list[float]:
            while db.one("SELECT 1 FROM jobs LIMIT 1"):
                time.sleep(0.05)
            server = cpu_seconds(cluster.process.pid) if cluster else 0
            return [time.perf_counter(), cpu_seconds(replica.process.pid), server]

        chat(replica, 2, -1)
        before = clocks()
        list(pool.map(partial(chat, replica, turns), range(users)))
        wall, own, server = (
            (end - start) / (users * turns) for start, end in zip(before, clocks(), strict=True)
        )
        pages = int(Path(f"/proc/{replica.process.pid}/statm").read_text().split()[1])
        kept = db.all("SELECT count(*) FROM turns")[0][0] - 2
    return Capacity(
        kept, 1 / wall, 1000 * own, 1000 * server, pages * os.sysconf("SC_PAGESIZE") / 1e6
    )


def main(argv: list[str]) -> None:
    given, rows, faults = arguments(__doc__, argv, users=(16, 48), turns=(12, 20)), [], []
    for store in given.stores:
        with ExitStack() as stack:
            server = stack.enter_context(Cluster()) if store == "postgres" else None
            place = server.new_database() if server else stack.enter_context(TemporaryDirectory())
            found = trial(place, server, given.users, given.turns)
        measured = (found.turns_a_second, found.replica_ms, found.database_ms, found.megabytes)
        rows.append([store, *(f"{each:.1f}" for each in measured)])
        faults += [f"{store} lost turns"] * (found.kept != given.users * given.turns)
    header = ["Store", "Turns a second", "Replica, CPU ms", "Database, CPU ms", "Memory, MB"]
    figures.conclude(
        f"{given.users * given.turns:,} turns, at a load average of {os.getloadavg()[0]:.1f}",
        figures.table(header, rows),
        faults=faults,
    )
