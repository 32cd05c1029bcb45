"""A throwaway PostgreSQL server with pgvector on loopback, for the tests and the trials.

Run as a module, it makes sure that the server's programs are there: installed ones if there are
any, else conda-forge's. IPSE_TEST_POSTGRES names a folder of them that is to be used instead.
"""

import itertools
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psycopg

from ipse.store.database import Database
from ipse.store.homes import locate

# Not in the user's own folder: PostgreSQL refuses to run as root, and nobody else may enter /root.
FETCHED = Path(tempfile.gettempdir()) / f"ipse-postgres-{os.getuid()}"
MISSING = (
    "No PostgreSQL with pgvector was found. Install both (apt install postgresql-17-pgvector, or"
    " brew install postgresql@17 pgvector), or install micromamba and run scripts/test, which then"
    " fetches them. IPSE_TEST_POSTGRES may name the folder that holds initdb."
)


def programs() -> Path | None:
    if named := os.environ.get("IPSE_TEST_POSTGRES"):
        return Path(named)
    on_path = [Path(found).resolve().parent] if (found := shutil.which("initdb")) else []
    patterns = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")
    installed = [each for pattern in patterns for each in sorted(Path("/").glob(pattern))]
    fetched = [FETCHED / "env/bin"] if _is_ours(FETCHED) else []
    return next(filter(_has_pgvector, [*on_path, *reversed(installed), *fetched]), None)


def _is_ours(folder: Path) -> bool:
    return folder.is_dir() and folder.lstat().st_uid == os.getuid()


def _has_pgvector(folder: Path) -> bool:
    if not ((folder / "initdb").exists() and (folder / "pg_config").exists()):
        return False
    share = subprocess.check_output([folder / "pg_config", "--sharedir"], text=True).strip()
    return Path(share, "extension/vector.control").exists()


class Cluster:
    """One that is not `durable` never waits for the disk. Its files go in `folder`, if given."""

    def __init__(self, *, durable: bool = True, folder: Path | None = None, **settings) -> None:
        if not (found := programs()):
            raise RuntimeError(MISSING)
        self._programs = found
        self.folder = Path(tempfile.mkdtemp(prefix="ipse-cluster-", dir=folder))
        self.password = secrets.token_hex(12)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        quick = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off"}
        self._settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "scram_iterations": 1,
            **({} if durable else quick),
            **settings,
        }
        self._as = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self._numbers = itertools.count()
        self._has_template = False
        self.process: subprocess.Popen | None = None

    def __enter__(self) -> "Cluster":
        try:
            self._create()
            self.start()
            # Hashed again, now with the cheap setting.
            self.run(f"ALTER ROLE admin PASSWORD '{self.password}'")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_) -> None:
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def start(self) -> None:
        options = [f"--{name}={value}" for name, value in self._settings.items()]
        with tempfile.TemporaryFile("w+") as log:
            command = [self._programs / "postgres", "-D", self.folder / "data", *options]
            self.process = subprocess.Popen(command, stderr=log, cwd=self.folder, **self._as)
            deadline = time.monotonic() + 120
            while self.process.poll() is None and time.monotonic() < deadline:
                try:
                    return self.run("SELECT 1")
                except psycopg.OperationalError:
                    time.sleep(0.05)
            log.seek(0)
            raise RuntimeError(f"PostgreSQL did not start: {log.read()}")

    def stop(self, *, crash: bool = False) -> None:
        """After a crash, the next start has to recover from the log."""
        if self.process:
            self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self.process.wait()

    def url(self, database: str) -> str:
        return f"postgresql://admin:{self.password}@127.0.0.1:{self.port}/{database}"

    def run(self, sql: str) -> None:
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(sql)

    def new_database(self, options: str = "") -> str:
        name = f"home{next(self._numbers)}"
        self.run(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def new_home(self) -> str:
        """A database that has ipse's tables already, which is quicker than making them."""
        if not self._has_template:
            self.run("CREATE DATABASE empty_home")
            with closing(Database(locate(self.url("empty_home")))):
                self._has_template = True
        return self.new_database("TEMPLATE empty_home")

    def drop(self, url: str) -> None:
        self.run(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _create(self) -> None:
        (secret := self.folder / "password").write_text(self.password)
        secret.chmod(0o644)  # In a folder that only the server's user can enter.
        command = [self._programs / "initdb", "-D", self.folder / "data", "--username=admin"]
        options = [f"--pwfile={secret}", "--auth=scram-sha-256", "--no-sync", "--wal-segsize=1"]
        done = subprocess.run(
            [*command, *options, "--encoding=UTF8", "--locale=C"],
            capture_output=True,
            text=True,
            cwd=self.folder,
            **self._as,
        )
        if done.returncode:
            raise RuntimeError(f"initdb failed: {done.stderr}")
        if int((self.folder / "data/PG_VERSION").read_text()) < 16:
            del self._settings["scram_iterations"]


def _fetch() -> None:
    if not (installer := shutil.which("micromamba")):
        sys.exit(MISSING)
    FETCHED.mkdir(mode=0o755, exist_ok=True)
    if not _is_ours(FETCHED):
        sys.exit(f"{FETCHED} is somebody else's; set TMPDIR to another folder.")
    shutil.rmtree(FETCHED / "env", ignore_errors=True)
    print(f"Fetching PostgreSQL and pgvector from conda-forge into {FETCHED}.", file=sys.stderr)
    command = [installer, "create", "--yes", "--quiet", "--prefix", FETCHED / "env"]
    packages = ["--override-channels", "--channel", "conda-forge", "postgresql", "pgvector"]
    if subprocess.run([*command, *packages], umask=0o022).returncode or not programs():
        sys.exit(MISSING)


if __name__ == "__main__" and not programs():
    _fetch()
