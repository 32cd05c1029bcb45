"""A persona's files on disk. No other module here touches the disk."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ipse.errors import PersonaError
from ipse.persona.lessons import LESSONS
from ipse.persona.workspace import MANIFEST, OWNER_FILES, PERSONA_FILES, listed_files

MAX_FILE = 20_000_000
_EXAMPLES = Path(__file__).parent.parent / "examples"


def locate(path: Path) -> Path:
    """The path that identifies the agent: a folder, or a file that is read alone."""
    with _reading(path):
        path = path.expanduser()
        if path.name.lower() == MANIFEST and path.is_file():
            path = path.parent
        found = path.resolve(strict=True)
        if found.is_dir():
            _own_files(found)
        elif {path.name.lower(), found.name.lower()} & set(OWNER_FILES):
            raise PersonaError(
                f"{path.name} describes the owner, not the agent; open its folder, {path.parent}."
            )
        else:
            _check(found)
        return found


def watched(path: Path) -> list[Path]:
    """What to stat to notice a change. A folder is listed too: it changes when a file is added."""
    if not path.is_dir():
        return [path, lessons_path(path)]
    found = [path, lessons_path(path)]
    # A half-saved manifest must stay watched; read_files reports what is wrong with it.
    with suppress(PersonaError), _reading(path):
        found += _named(path, (MANIFEST, *PERSONA_FILES, *OWNER_FILES)).values()
        found += _own_files(path).values()
    return list(dict.fromkeys(found))


def read_files(path: Path) -> dict[str, bytes]:
    """The persona's own files, by their path within its folder, and any lessons as LESSONS."""
    with _reading(path):
        files = _own_files(path) if path.is_dir() else {path.name: path}
        if (lessons := lessons_path(path)).exists():
            files.setdefault(LESSONS, lessons)
        return {name: _read(file) for name, file in files.items()}


def lessons_path(path: Path) -> Path:
    """Where the persona at `path` keeps its lessons: in its folder, or beside it."""
    if path.is_dir():
        return path / LESSONS
    # A card keeps its ending, since aria.md may stand beside aria.json.
    return path.with_name(f"{path.stem if path.suffix.lower() == '.md' else path.name}.lessons.md")


def read_owner_files(folder: Path) -> dict[str, bytes]:
    with _reading(folder):
        return {name: _read(file) for name, file in _named(folder, OWNER_FILES).items()}


def example_names() -> list[str]:
    return sorted(_examples())


def example_path(name: str) -> Path | None:
    return _examples().get(name.lower())


def _examples() -> dict[str, Path]:
    return {path.stem: path for path in _EXAMPLES.iterdir() if path.suffix in (".md", ".json")}


def _named(folder: Path, wanted: tuple[str, ...]) -> dict[str, Path]:
    """One file for each lower-case name; of two spellings, the capitals win."""
    if not folder.is_dir():
        return {}
    present = {path.name.lower(): path for path in sorted(folder.iterdir(), reverse=True)}
    return {present[name].name: present[name] for name in wanted if name in present}


def _own_files(folder: Path) -> dict[str, Path]:
    manifests = _named(folder, (MANIFEST,))
    files = manifests | _named(folder, PERSONA_FILES)
    for name, manifest in manifests.items():
        for listed in listed_files(name, _read(manifest)):
            target = folder / listed
            if not target.exists():
                target = next(iter(_named(target.parent, (target.name.lower(),)).values()), target)
            if not target.resolve().is_relative_to(folder.resolve()):
                raise PersonaError(f"{name} lists {listed}, a link out of its folder; copy it in.")
            if target.exists() and listed.lower() not in map(str.lower, files):
                files[target.relative_to(folder).as_posix()] = target
    if not files:
        raise PersonaError(f"{folder} has no SOUL.md or soul.json; add one, or name a file in it.")
    return files


def _check(file: Path) -> None:
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise PersonaError(f"{file} is not an ordinary file; save the persona as one.")
    if status.st_size > MAX_FILE:
        raise PersonaError(f"{file} is larger than {MAX_FILE // 10**6} MB; give a smaller file.")


def _read(file: Path) -> bytes:
    _check(file)
    return file.read_bytes()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except PersonaError:
        raise
    except FileNotFoundError as error:
        raise PersonaError(f"There is no persona at {error.filename}; check the path.") from None
    except OSError as error:
        raise PersonaError(
            f"Cannot read {error.filename or path} ({error.strerror}); "
            "check the path and its permissions."
        ) from None
    except (RuntimeError, ValueError) as error:  # A loop of links, an unknown ~user, a NUL.
        raise PersonaError(f"Cannot follow {str(path)!r} ({error}); check the path.") from None
