"""Comparing and restoring the versions of a persona."""

import difflib
import itertools
import json
from dataclasses import asdict
from pathlib import Path

from ipse import persona
from ipse.agent.agent import Agent
from ipse.agent.files import write_atomically
from ipse.agent.identity import read_version
from ipse.errors import InputError, PersonaError
from ipse.persona import Document
from ipse.store import souls
from ipse.store.souls import Version


def numbered(agent: Agent, number: int | None) -> Version:
    """That version, or the newest."""
    versions = souls.versions(agent.db, agent.id)
    if number is None:
        return versions[-1]
    if not 1 <= number <= len(versions):
        raise InputError(f"There is no version {number}; choose from 1 to {len(versions)}.")
    return versions[number - 1]


def files_of(agent: Agent, version: Version) -> dict[str, bytes]:
    return souls.files_of(agent.db, version)


def difference(agent: Agent, old: Version, new: Version) -> str:
    """A unified diff of what the model is given, which reads the same for every format."""
    before, after = (_lines(read_version(agent.db, version)) for version in (old, new))
    labels = f"version {old.number}", f"version {new.number}"
    return "\n".join(difflib.unified_diff(before, after, *labels, lineterm=""))


def last_good(agent: Agent) -> Version:
    """The newest version if the files are broken or gone, else the one before the last edit."""
    newest = numbered(agent, None)
    if agent.identity.fault:
        return newest
    if newest.number == 1:
        raise InputError("There is only one version, and it is the one in use.")
    return numbered(agent, newest.number - 1)


def restore(agent: Agent, version: Version) -> None:
    """Put a version back, byte for byte. What it displaces stays a version too."""
    agent.identity.current()
    files = files_of(agent, version)
    if location := agent.identity.location(outdated_too=True):
        _write(agent, location, files)
        agent.identity.current()
    else:
        agent.identity.adopt(files)


def write_out(agent: Agent, path: Path) -> None:
    """Write the newest version to a path that is still free."""
    if path.exists():
        raise InputError(f"{path} exists already; choose another path.")
    _write(agent, path, files_of(agent, numbered(agent, None)))


def _write(agent: Agent, path: Path, files: dict[str, bytes]) -> None:
    files = dict(files)
    lessons = files.pop(persona.LESSONS, None) if len(files) > 1 else None
    is_folder = path.is_dir() or (not path.exists() and (len(files) > 1 or not path.suffix))
    if not is_folder and len(files) > 1:
        raise InputError(f"That version is a folder, and {path} is a file; link a folder first.")
    if is_folder and len(files) == 1:
        # It may have been a lone file under any name, and a folder is read from its SOUL.md.
        ((name, content),) = files.items()
        if not persona.parse(files).format.startswith(("card", "letta")):
            files = {name if name.casefold() == "soul.md" else "SOUL.md": content}
    targets = {path / name if is_folder else path: content for name, content in files.items()}
    lessons_at = path / persona.LESSONS if is_folder else persona.lessons_path(path)
    if lessons is not None:
        targets[lessons_at] = lessons
    newest = files_of(agent, numbered(agent, None))
    for target, content in targets.items():
        # A file that could not be read never became a version, so its bytes exist nowhere else.
        if target.is_file() and target.read_bytes() not in (b"", content, *newest.values()):
            _set_aside(target)
        write_atomically(target, content)
    if lessons is None:
        _set_aside(lessons_at)
    if is_folder:
        try:
            present = persona.read_files(path)
        except PersonaError:
            present = newest
        for name in present.keys() - files.keys() - {persona.LESSONS}:
            _set_aside(path / name)


def _set_aside(path: Path) -> None:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    if path.exists():
        write_atomically(next(name for name in names if not name.exists()), path.read_bytes())
        path.unlink()


def _lines(document: Document) -> list[str]:
    lore = [json.dumps(asdict(entry), ensure_ascii=False) for entry in document.lorebook]
    texts = [section.text for section in document.sections]
    parts = [*texts, document.greeting, document.post_history, *lore]
    return "\n\n".join(filter(None, parts)).splitlines()
