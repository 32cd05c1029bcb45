"""Finding or creating the agent that a path or a name means. A file is known by its location."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from ipse import persona
from ipse.agent.files import write_atomically
from ipse.errors import PersonaError
from ipse.store import souls
from ipse.store.database import Database
from ipse.store.notices import Notices
from ipse.store.souls import SoulRecord, Version

Source = str | os.PathLike[str]


def find_or_adopt(db: Database, source: Source) -> SoulRecord:
    """The agent at a path or of a name. A persona that is new to this home becomes one."""
    path = as_path(source)
    if os.path.lexists(path):
        return _adopt(db, _locate(path))
    if known := _named(db, str(source)):
        return known
    if example := persona.example_path(str(source).lower()):
        if not db.folder:
            return _keep_in_store(db, str(source), persona.read_files(example))
        # A copy, so that the owner can edit it and an upgrade of ipse cannot.
        copy = db.folder / "personas" / example.name
        if not copy.exists():
            write_atomically(copy, example.read_bytes())
        return _adopt(db, persona.locate(copy))
    if moved := _at_path(db, path):
        raise PersonaError(
            f"{source} is gone. If it moved, run `ipse persona link {moved.handle} NEW_PATH`;"
            f" to bring it back, `ipse persona restore {moved.handle}`."
        )
    raise PersonaError(
        f"There is no file, folder or agent called {str(source)!r}. See `ipse list`, start one"
        f" with `ipse new NAME`, or try an example: {', '.join(persona.example_names())}."
    )


def find_known(db: Database, source: Source) -> SoulRecord:
    """Like `find_or_adopt`, but a known agent is found even if its file is broken or gone."""
    return _at_path(db, as_path(source)) or find_or_adopt(db, source)


def with_versions(db: Database) -> list[tuple[SoulRecord, Version]]:
    """The agents of a home, each with its newest version."""
    return [(record, v) for record in souls.every(db) if (v := souls.latest_version(db, record.id))]


def give_birth(db: Database, name: str, files: Mapping[str, bytes]) -> SoulRecord:
    """The agent born under this name, made if need be. A program can call it at every start."""
    born_as = name.casefold()
    with db.transaction():
        record = next((r for r in souls.every(db) if r.born_as == born_as), None)
        if record is None:
            record = souls.create(db, handle_for(name), born_as=born_as)
            souls.add_version(db, record.id, files, name)
    return record


def link(db: Database, record: SoulRecord, source: Source) -> Path:
    """Make the persona at `source` this agent's own."""
    path = _locate(as_path(source))
    persona.parse(persona.read_files(path))
    displaced = _at_path(db, path)
    souls.link(db, record.id, str(path), displaced.id if displaced else None)
    if displaced and displaced.id != record.id:
        Notices(db, displaced.id).tell(
            "persona", f"{path} was {displaced.handle}, who keeps that name and all memories."
        )
    return path


def _adopt(db: Database, path: Path) -> SoulRecord:
    known = _at_path(db, path)
    try:
        files = persona.read_files(path)
        name = persona.parse(files).persona.name
    except PersonaError as error:
        if not known:
            raise
        raise PersonaError(
            f"{error} (`ipse persona restore {known.handle}` brings back the last good version.)"
        ) from error
    if known:
        return known
    with db.transaction():
        if known := _at_path(db, path):
            return known
        twin = _moved_twin(db, files)
        if twin and db.is_shared:
            # More likely a replica than a move, and a second agent would split every user's past.
            raise PersonaError(
                f"{path} reads like {twin.handle}, whose file is {twin.path}. Give the name"
                f" {twin.handle} instead, or put the file at that path; if it moved for good, run:"
                f" ipse persona link {twin.handle} {shlex.quote(str(path))}"
            )
        record = souls.create(db, handle_for(name or _name_from(path)), path=str(path))
        souls.add_version(db, record.id, files, name)
    if twin:
        # Equal text proves nothing (templates are shared), so memories follow only when asked.
        Notices(db, record.id).tell(
            "persona",
            f"This is a new agent, but it reads like {twin.handle}, whose file is gone. If that"
            f" moved here, run: ipse persona link {twin.handle} {shlex.quote(str(path))}",
        )
    return record


def _keep_in_store(db: Database, name: str, files: Mapping[str, bytes]) -> SoulRecord:
    """Make an agent with no file, so that it is the same one on every machine."""
    own_name = persona.parse(files).persona.name
    with db.transaction():
        if not (record := _named(db, name)):
            record = souls.create(db, name.casefold())
            souls.add_version(db, record.id, files, own_name)
    return record


def _moved_twin(db: Database, files: Mapping[str, bytes]) -> SoulRecord | None:
    for record in souls.every(db):
        if record.path and not os.path.lexists(record.path):
            version = souls.latest_version(db, record.id)
            if version and set(souls.files_of(db, version).values()) == set(files.values()):
                return record
    return None


def _locate(path: Path) -> Path:
    """The persona's path. A symbolic link is kept, since deployments replace its target."""
    located = persona.locate(path)
    is_link = path.is_symlink() and path.resolve() == located
    return path.parent.resolve() / path.name if is_link else located


def _at_path(db: Database, path: Path) -> SoulRecord | None:
    """The agent with this path, or else with another path to the same file."""
    records = sorted(souls.every(db), key=lambda record: record.path != str(path))
    real = os.path.realpath(path)
    return next((r for r in records if r.path and os.path.realpath(r.path) == real), None)


def _named(db: Database, name: str) -> SoulRecord | None:
    wanted = name.casefold()
    records = souls.every(db)
    matches = [record for record in records if record.handle == name] or [
        record
        for record in records
        if record.handle == wanted
        or ((v := souls.latest_version(db, record.id)) and (v.name or "").casefold() == wanted)
    ]
    if len(matches) > 1:
        handles = ", ".join(record.handle for record in matches)
        raise PersonaError(f"Several agents are called {name}; use one of: {handles}.")
    return matches[0] if matches else None


def as_path(source: Source) -> Path:
    if not isinstance(source, str | os.PathLike) or not (given := os.fspath(source)).strip():
        raise PersonaError("Give the path of a persona, or the name of a known agent.")
    if re.search("[\x00\n\ud800-\udfff]", given):
        raise PersonaError(f"{given!r:.40} is not a usable path or name; give a persona's path.")
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path's own raises on an unknown user)


def _name_from(path: Path) -> str:
    stem = path.name.partition(".")[0]
    return path.parent.name if stem.casefold() == "soul" else stem


def handle_for(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.casefold())[:48].strip("-") or "soul"
