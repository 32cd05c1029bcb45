"""The agent that a source names. An archive is imported the first time that it is named."""

import json
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ipse.agent import registry
from ipse.agent.agent import Agent, Home
from ipse.persona.source import mapping
from ipse.store.database import Database
from ipse.store.souls import SoulRecord

PASSWORD_VARIABLE = "IPSE_PASSWORD"
_ZIP = b"PK\x03\x04"
_ONLY_IN_ARCHIVES = ("soul.json.enc", "ipse/agent.json", "memory/core.json")
_BESIDE_A_MANIFEST = ("personality.json", "identity.json")
_LARGEST_PEEK = 20_000_000

# The command line sets this. A library never prompts.
prompt: Callable[[Path], str | None] | None = None


def agent(
    source: registry.Source,
    home: Home,
    options: Mapping[str, Any],
    password: str | None = None,
    find: Callable[[Database, registry.Source], SoulRecord] = registry.find_or_adopt,
) -> Agent:
    path = registry.as_path(source)
    if not is_archive(path):
        return Agent(home, lambda db: find(db, source), options)
    # Imported here, so that opening a persona does not wait for the ciphers to load.
    from ipse.archive import importer
    from ipse.archive.container import reader

    with reader.opened(path, partial(_password, password)) as archive:
        report = importer.check_signature(archive)
        opened = Agent(home, lambda db: importer.bring_in(db, archive, report), options)
    for message in report.messages() if report.outcome == "imported" else ():
        opened.notices.tell("archive", message)
    return opened


def _password(given: str | None, path: Path) -> str | None:
    if given is not None:
        return given
    return os.environ.get(PASSWORD_VARIABLE) or (prompt(path) if prompt else None)


def is_archive(path: Path) -> bool:
    """Whether this is a .soul file or an unzipped one, and not a persona or SoulSpec package."""
    try:
        if path.is_file():
            if path.suffix.lower() in (".soul", ".charx"):
                return path.suffix.lower() == ".soul"
            with path.open("rb") as file:
                return file.read(len(_ZIP)) == _ZIP
        return path.is_dir() and not (path / "SOUL.md").exists() and _is_unzipped(path)
    except (OSError, RecursionError, ValueError):
        # Reading it as a persona says what is wrong.
        return False


def _is_unzipped(folder: Path) -> bool:
    def has(name: str) -> bool:
        return (folder / name).is_file()

    if any(map(has, _ONLY_IN_ARCHIVES)) or (
        has("manifest.json") and any(map(has, _BESIDE_A_MANIFEST))
    ):
        return True
    if not has("soul.json") or (folder / "soul.json").stat().st_size > _LARGEST_PEEK:
        return False
    soul = mapping(json.loads((folder / "soul.json").read_bytes()))
    return "name" in mapping(soul.get("identity")) and not {"specVersion", "name"} & soul.keys()
