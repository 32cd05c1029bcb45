"""Fetch model files from Hugging Face into the cache, once.

huggingface_hub discards a partial file when its process ends, which is too costly at 3 GB.
"""

import errno
import hashlib
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from ipse.errors import ModelError
from ipse.models.retries import retry_after

if TYPE_CHECKING:
    import httpx2
    from tqdm import tqdm

_RETRIES = 2
_BUSY_RETRIES = 5
_LONGEST_WAIT = 300  # seconds
_MAX_REDIRECTS = 5
_ELSEWHERE = "set IPSE_CACHE to another folder"


@dataclass(frozen=True)
class _Remote:
    url: str
    target: Path
    size: int
    digest: str

    @property
    def partial(self) -> Path:
        # Named by content, so that a file which changed upstream is never spliced.
        return self.target.with_name(f"{self.target.name}.{self.digest[:16]}.part")

    def received(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0


def cache_dir() -> Path:
    """Where models are kept: IPSE_CACHE, else the platform's cache folder."""
    if chosen := os.environ.get("IPSE_CACHE"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("ipse", appauthor=False)


def fetch(repo: str, files: Sequence[str], *, purpose: str, spare: int = 0) -> Path:
    """Return the folder that holds `files` of `repo`, downloading those that are missing.

    `purpose` completes "Downloading 23 MB for ...". `spare` is disk space needed on top.
    """
    folder = cache_dir() / repo.replace("/", "--")

    def missing() -> list[str]:
        return [name for name in files if not (folder / name).is_file()]

    with disk_errors():
        if not missing():
            return folder
        if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
            raise ModelError(
                f"{repo} is needed for {purpose}, but HF_HUB_OFFLINE is set; "
                "unset it for one run to download it."
            )
        with locked(folder, purpose):
            if names := missing():
                _download(repo, names, folder, purpose, spare)
    return folder


@contextmanager
def locked(path: Path, purpose: str) -> Iterator[None]:
    """Be the only thread or process that is making `path`."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f"{path.name}.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        announce(f"Waiting for another ipse process that is preparing {purpose}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            message = f"The disk that holds {cache_dir()} is full; free some space or {_ELSEWHERE}."
        else:
            cause = error.strerror or error
            message = f"Cannot write the model cache {cache_dir()} ({cause}); {_ELSEWHERE}."
        raise ModelError(message) from error


def announce(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def progress_bar(total: int, done: int = 0) -> "tqdm[NoReturn]":
    """A bar of bytes on stderr, if that is a terminal."""
    from tqdm import tqdm

    return tqdm(total=total, initial=done, unit="B", unit_scale=True, disable=None)


def format_size(size: int) -> str:
    if size >= 10**9:
        return f"{size / 10**9:.1f} GB"
    return f"{size / 10**6:.0f} MB" if size >= 10**6 else f"{size / 10**3:.0f} kB"


def require_space(size: int, purpose: str) -> None:
    free = shutil.disk_usage(cache_dir()).free
    if free < size:
        raise ModelError(
            f"Preparing {purpose} needs {format_size(size)} in {cache_dir()}, which has "
            f"{format_size(free)} free; free some space or {_ELSEWHERE}."
        )


def _download(repo: str, names: list[str], folder: Path, purpose: str, spare: int) -> None:
    import httpx2

    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    # Sizes and byte ranges must refer to the file, not to a compressed form of it.
    headers = {"Accept-Encoding": "identity"}
    if token := os.environ.get("HF_TOKEN", "").strip():
        if not (token.isascii() and token.isprintable()):
            raise ModelError("HF_TOKEN holds characters that no token has; set it again.")
        # httpx2 drops this header when a redirect leaves the hub's origin.
        headers["Authorization"] = f"Bearer {token}"
    try:
        with httpx2.Client(headers=headers, timeout=httpx2.Timeout(60, connect=10)) as client:
            remotes = [
                _describe(client, f"{hub}/{repo}/resolve/main/{n}", folder / n) for n in names
            ]
            total = sum(remote.size for remote in remotes)
            done = sum(remote.received() for remote in remotes)
            require_space(total - done + spare, purpose)
            amount = f"the remaining {format_size(total - done)}" if done else format_size(total)
            announce(
                f"Downloading {amount} for {purpose} ({repo}) to {cache_dir()}. "
                "This happens once, and resumes if interrupted."
            )
            with progress_bar(total, done) as progress:
                for remote in remotes:
                    _transfer(client, remote, progress)
                    _install(remote)
    except httpx2.HTTPStatusError as error:
        status = error.response.status_code
        remedy = "set HF_TOKEN to a valid token" if status in (401, 403, 429) else "try again later"
        raise ModelError(
            f"The model hub answered {status} for {repo}, needed for {purpose}; "
            f"{remedy}, or set HF_ENDPOINT to a mirror."
        ) from error
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ModelError(
            f"Cannot download {repo} for {purpose} ({cause}); check the network and run again, "
            "or set HF_ENDPOINT to a mirror."
        ) from error


def _send(
    client: "httpx2.Client", request: "httpx2.Request", *, follow: bool = False
) -> "httpx2.Response":
    """Wait and ask again while the hub says that it is busy. The caller reads a GET's body."""
    for attempt in range(_BUSY_RETRIES + 1):
        response = client.send(request, stream=request.method == "GET", follow_redirects=follow)
        asked = retry_after(response.headers)
        wait = 5 * 2**attempt if asked is None else asked
        if response.status_code != 429 or wait > _LONGEST_WAIT or attempt == _BUSY_RETRIES:
            break
        response.close()
        announce(f"The model hub is busy; asking again in {wait:.0f} s.")
        time.sleep(wait)
    return response


def _describe(client: "httpx2.Client", url: str, target: Path) -> _Remote:
    response = _send(client, client.build_request("HEAD", url))
    # For a large file the hub states size and hash on its redirect, and the CDN's differ.
    for _ in range(_MAX_REDIRECTS):
        if "x-linked-size" in response.headers or response.next_request is None:
            break
        response = _send(client, response.next_request)
    if response.is_error:
        response.raise_for_status()
    headers = response.headers
    size = headers.get("x-linked-size") or headers.get("content-length", "")
    digest = (headers.get("x-linked-etag") or headers.get("etag", "")).removeprefix("W/").strip('"')
    if not size.isdecimal() or not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", digest):
        raise ModelError(
            f"{response.url.host} gave no size and checksum for {target.name}; "
            "sign in to the network if it asks for that, and check HF_ENDPOINT."
        )
    return _Remote(url, target, int(size), digest)


def _transfer(client: "httpx2.Client", remote: _Remote, progress: "tqdm[NoReturn]") -> None:
    import httpx2

    remote.target.parent.mkdir(parents=True, exist_ok=True)
    for stale in remote.target.parent.glob(f"{remote.target.name}.*.part"):
        if stale != remote.partial:
            stale.unlink()
    remote.partial.touch()
    for _ in range(_RETRIES):
        with suppress(httpx2.TransportError):
            return _append(client, remote, progress)
    return _append(client, remote, progress)


def _append(client: "httpx2.Client", remote: _Remote, progress: "tqdm[NoReturn]") -> None:
    start = remote.received()
    if start >= remote.size:
        return
    headers = {"Range": f"bytes={start}-"} if start else {}
    request = client.build_request("GET", remote.url, headers=headers)
    with closing(_send(client, request, follow=True)) as response:
        response.raise_for_status()
        resumed = response.status_code == 206
        if not resumed:
            progress.update(-start)
        with remote.partial.open("ab" if resumed else "wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                progress.update(len(chunk))
                if file.tell() > remote.size:
                    break


def _install(remote: _Remote) -> None:
    # The hub names a large file by its SHA-256, and a small one by its git blob id.
    blob = f"blob {remote.size}\0".encode()
    hasher = hashlib.sha256() if len(remote.digest) == 64 else hashlib.sha1(blob)
    with remote.partial.open("r+b") as file:
        digest = hashlib.file_digest(file, lambda: hasher).hexdigest()
        os.fsync(file.fileno())
    if digest != remote.digest:
        remote.partial.unlink()
        raise ModelError(f"{remote.target.name} arrived damaged; run again to download it afresh.")
    remote.partial.replace(remote.target)
