"""llama.cpp in a child process, where its logs, signals and crashes cannot reach the host."""

import functools
import json
import math
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ipse.errors import ModelError
from ipse.models import prompt_cache, transport
from ipse.models.address import Address
from ipse.models.failures import printable

# Generation is bound by memory bandwidth, and more threads than this only wait for each other.
_MAX_THREADS = 16
TUNING = {
    # By default OpenMP's threads spin so long that a busy machine slows them eightfold.
    "GOMP_SPINCOUNT": "1000",
    # Attention steps through its cache a page at a time, so it gains much from huge pages.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}
_CGROUP = Path("/sys/fs/cgroup")

_running: "weakref.WeakValueDictionary[tuple[Path, int], LlamaServer]" = (
    weakref.WeakValueDictionary()
)
_starting = threading.Lock()


def shared_server(path: Path, name: str, window: int) -> "LlamaServer":
    """This process's server for the model. It runs for as long as anybody holds it."""
    with _starting:
        server = _running.get((path, window))
        if server is None or server.has_stopped():
            server = _running[path, window] = LlamaServer(path, name, window)
        return server


class LlamaServer:
    def __init__(self, path: Path, name: str, window: int) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (closed by _stop)
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("llama_child.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            env={**TUNING, **os.environ},
            # Ctrl-C at the terminal is meant for the reply, and must leave the model loaded.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        stop = weakref.finalize(self, _stop, self._process, self._log)
        try:
            self._address = self._load(path, name, window)
        except BaseException:
            stop()
            raise
        self._path = path
        self._is_unused = True
        self._first_use = threading.Lock()
        self._preloading: threading.Thread | None = None

    @property
    def address(self) -> Address:
        """Given out only once a preload has ended, so that no request can get into its file."""
        with self._first_use:
            self._is_unused = False
        if self._preloading:
            self._preloading.join()
        return self._address

    def preload(self, persona: str, rest: str) -> None:
        """Start to read a system text in the background, unless the server has been used."""
        with self._first_use:
            if self._is_unused:
                self._is_unused = False
                arguments = self._address, self._path, persona, rest
                self._preloading = threading.Thread(target=_preload, args=arguments, daemon=True)
                self._preloading.start()

    def has_stopped(self, wait: float = 0) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(wait)
        return self._process.returncode is not None

    def cause_of_death(self) -> str:
        if self._process.wait() == -signal.SIGILL:
            return "this processor lacks instructions that llama.cpp needs"
        if self._process.returncode == -9:
            return "it was killed, probably for lack of memory"
        self._log.seek(0)
        first = self._log.readline(2000).decode(errors="replace")
        return printable(first.rpartition(" E ")[2]) or "it crashed"

    def _load(self, path: Path, name: str, window: int) -> Address:
        assert self._process.stdin and self._process.stdout
        # The key goes through the pipe, since other users can read a command line.
        key = secrets.token_urlsafe(32)
        settings = {"path": str(path), "name": name, "window": window, "key": key}
        with suppress(BrokenPipeError):
            saves = f"{prompt_cache.folder()}{os.sep}"
            line = json.dumps(settings | {"threads": usable_cpus(), "saves": saves})
            self._process.stdin.write(f"{line}\n".encode())
        origin = self._process.stdout.readline().decode().strip()
        if origin:
            return Address(f"{origin}/v1", key=key)
        cause = self.cause_of_death()
        if "libgomp" in cause:
            raise ModelError(
                "The embedded model needs the OpenMP library; install libgomp1 (Debian, Ubuntu) "
                "or libgomp (Fedora), or use an upstream."
            )
        raise ModelError(
            f"Cannot load {path} ({cause}); if the file is damaged, delete it "
            "and download it again, or else use another model or an upstream."
        )


def _preload(address: Address, model: Path, persona: str, rest: str) -> None:
    # Whatever is wrong with the server or the text, the first reply meets it too and reports it.
    with suppress(ModelError):
        prompt_cache.preload(functools.partial(_post, address), model, persona, rest)


def _post(address: Address, route: str, body: dict[str, Any]) -> Any:
    url = address.base.removesuffix("/v1") + route
    with transport.request(address, url, body, timeout=None) as response:
        if response.is_error:
            raise ModelError(f"llama.cpp answered {response.status_code} to {route}")
        return transport.read_json(response)


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    # The server has nothing to save, and a polite stop would wait for the batch in progress.
    with process, log:
        process.kill()


def usable_cpus(cgroup: Path = _CGROUP) -> int:
    """llama.cpp's threads wait for each other at every step, so one too many slows it severely."""
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1, _MAX_THREADS]
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        # No quota shows as a missing file, "max" or -1.
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / f).read_text() for f in files).split())
            if quota > 0:
                limits.append(math.ceil(quota / period))
    return min(limits)
