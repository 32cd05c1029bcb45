"""The database restarts, crashes, or fills its disk: clear errors, then recovery with no restart.

One library `Soul` and one replica stay up throughout. The disk is a small tmpfs, which takes root.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path

from benchmarks.harness import figures
from benchmarks.stores.cluster import Cluster
from benchmarks.stores.rig import AGENT, Replica, Upstream, arguments, user, without_embeddings
from ipse import Soul, StoreError
from ipse.store import turns

Outage = Callable[[], AbstractContextManager[None]]
_MOST_WRITES = 200


class NoMountError(Exception):
    pass


@contextmanager
def small_disk() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=32m,mode=0755", "tmpfs", folder]
        if subprocess.run(mount, capture_output=True).returncode:
            raise NoMountError("a tmpfs could not be mounted; run this as root, on Linux")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk: Path) -> Iterator[None]:
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(65536))
    yield
    (disk / "filler").unlink()


@contextmanager
def stopped(cluster: Cluster, *, crash: bool) -> Iterator[None]:
    cluster.stop(crash=crash)
    yield
    cluster.start()


def database_on(cluster: Cluster, disk: Path) -> str:
    """Only its tables are there. With its log on a full disk, a server stops, as in a crash."""
    (space := disk / "tables").mkdir(mode=0o700)
    owner = cluster.folder.stat()
    os.chown(space, owner.st_uid, owner.st_gid)
    cluster.run(f"CREATE TABLESPACE {disk.name} LOCATION '{space}'")
    return cluster.new_database(f"TABLESPACE {disk.name}")


def trial(home: str, outage: Outage, cause: str) -> tuple[str, list[str]]:
    """The error that a caller got, and what went wrong, if anything."""
    without_embeddings(home)
    with (
        Upstream() as upstream,
        Replica(home, upstream, window=32_768) as replica,
        Soul.open(AGENT, home=home) as soul,
    ):
        chat, acknowledged, error = soul.conversation(user="lib"), [], ""

        def write(text: str) -> None:
            chat.observe(text, "Noted. " + os.urandom(4000).hex(" ", 3))
            acknowledged.append(text)

        write("Before.")
        replica.say("web", [user("I keep bees.")])
        with outage():
            try:
                for number in range(_MOST_WRITES):  # Pages that are half empty take a few more.
                    write(f"During, {number}.")
            except StoreError as raised:
                error = str(raised)
            replica.say("web", [user(os.urandom(20_000).hex(" ", 3))])
            has_persona = b"Wren" in upstream.received[-1]
        write("After.")
        replica.say("web", [user("Which bees do I keep?")])
        db, soul_id = soul._agent.db, soul._agent.id
        kept = {
            name: [turn.user_text for _, turn in turns.of_user(db, soul_id, name)]
            for name in ("lib", "web")
        }
        password = home.partition("@")[0].rpartition(":")[2] if "@" in home else "\0"
        checks = {
            "the error names its cause in one line": cause in error and "\n" not in error,
            "the replica's log names it": cause in replica.log,
            "the replica answers meanwhile, in character": has_persona,
            "no traceback is shown": "Traceback" not in replica.log,
            "no password is shown": password not in error + replica.log,
            "just what was acknowledged is kept": kept["lib"] == acknowledged,
            "each turn is learned once": soul.relationship(user="lib").exchanges
            == len(kept["lib"]),
            "the replica recalls again": b"I keep bees" in upstream.received[-1],
            "the replica stores again": kept["web"][-1] == "Which bees do I keep?",
        }
    return error, [f"Not so: {name}." for name, holds in checks.items() if not holds]


def restart(cluster: Cluster, *, crash: bool) -> tuple[str, list[str]]:
    return trial(cluster.new_home(), partial(stopped, cluster, crash=crash), "Cannot reach")


def full_disk(cluster: Cluster | None) -> tuple[str, list[str]]:
    with small_disk() as disk:
        home = database_on(cluster, disk) if cluster else str(disk / "home")
        try:
            return trial(home, partial(filled, disk), "disk is full")
        finally:
            if cluster:
                cluster.drop(home)
                cluster.run(f"DROP TABLESPACE {disk.name}")


def main(argv: list[str]) -> None:
    given, outcomes = arguments(__doc__, argv), {}
    try:
        if "postgres" in given.stores:
            with Cluster() as server:
                outcomes["postgres restarted"] = restart(server, crash=False)
                outcomes["postgres crashed"] = restart(server, crash=True)
                outcomes["postgres, disk full"] = full_disk(server)
        if "sqlite" in given.stores:
            outcomes["sqlite, disk full"] = full_disk(None)
    except NoMountError as refusal:
        outcomes["disk full"] = ("not run", [str(refusal)])
    rows = [[title, not problems, error] for title, (error, problems) in outcomes.items()]
    figures.conclude(
        f"{len(rows)} outages",
        figures.table(["Outage", "Recovered", "What a caller was told"], rows),
        faults=[f"{title}: {p}" for title, (_, problems) in outcomes.items() for p in problems],
    )
