"""llama.cpp's state after reading a persona, kept on disk so that the next start need not read it.

A file is named KEY.CHECKSUM: the key stands for the model and the text, the checksum for the file.
"""

import hashlib
import importlib.metadata
import json
import logging
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ipse.errors import ModelError
from ipse.models.download import cache_dir

# Sends a JSON body to a route of llama.cpp's server, and returns the answer.
Post = Callable[[str, dict[str, Any]], Any]

MAX_BYTES = 10**9
_END = "\ue000"

log = logging.getLogger("ipse")


def folder() -> Path:
    return cache_dir() / "personas"


def preload(post: Post, model: Path, persona: str, rest: str) -> None:
    """Have an unused server read the system text `persona + rest`. Only `persona` goes to disk."""
    prompt = _prompt(post, persona)
    try:
        _restore_or_save(post, _key(model, prompt), prompt)
    except (OSError, ModelError) as error:
        log.info("The persona's cache in %s cannot be used (%s).", folder(), error)
    _read(post, _prompt(post, persona + rest))


def _prompt(post: Post, system: str) -> str:
    """The start of the prompt, as the model's template writes it, up to the end of `system`."""
    messages = [{"role": "system", "content": system + _END}, {"role": "user", "content": "Hi"}]
    return str(post("/apply-template", {"messages": messages})["prompt"]).partition(_END)[0]


def _read(post: Post, prompt: str) -> None:
    post("/completion", {"prompt": prompt, "n_predict": 0})


def _key(model: Path, prompt: str) -> str:
    file = model.stat()
    library = importlib.metadata.version("xllamacpp")
    parts = [str(model.resolve()), file.st_size, file.st_mtime_ns, library, prompt]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _restore_or_save(post: Post, key: str, prompt: str) -> None:
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder().chmod(0o700)
    for saved in folder().glob(f"{key}.*"):
        # llama.cpp checks a file's shape, but would answer from damaged numbers.
        if saved.suffix == f".{_checksum(saved)}":
            post("/slots/0?action=restore", {"filename": saved.name})
            saved.touch()
            return
        saved.unlink()
    _read(post, prompt)
    partial = folder() / f"{secrets.token_hex(8)}.part"
    try:
        post("/slots/0?action=save", {"filename": partial.name})
        partial.chmod(0o600)
        partial.replace(folder() / f"{key}.{_checksum(partial)}")
    finally:
        partial.unlink(missing_ok=True)
    _evict()


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _evict() -> None:
    """Keep the most recently used files that fit."""
    room = MAX_BYTES
    for path in sorted(folder().iterdir(), key=lambda path: -path.stat().st_mtime_ns):
        if (size := path.stat().st_size) <= room:
            room -= size
        else:
            path.unlink()
