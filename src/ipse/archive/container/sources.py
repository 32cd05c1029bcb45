"""A zip or a folder as named streams of bytes, with every name and size checked first."""

import os
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from ipse.archive.container import names
from ipse.errors import InputError
from ipse.persona.parsers import excerpt

_CHUNK = 2**20
_PERSONA_SUFFIXES = (".md", ".json", ".jsonl", ".png", ".af")
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, ValueError)
_LITTER = {".DS_Store", "__MACOSX", "Thumbs.db", ".git"}
_ROOTS = (names.MANIFEST, names.SOUL)


@dataclass(frozen=True)
class Member:
    size: int
    open: Callable[[], IO[bytes]]


@contextmanager
def listed(path: Path) -> Iterator[dict[str, Member]]:
    if path.is_dir():
        with _explained(path):
            found = _checked(path, _in_folder(path), packed=None)
        yield found
        return
    with _explained(path):
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"{path} is not an ordinary file; save the archive as one.")
        zipped = zipfile.ZipFile(path)
    with zipped:
        yield _unwrapped(_checked(path, _in_zip(path, zipped), packed=path.stat().st_size))


def chunks(path: Path, member: Member) -> Iterator[bytes]:
    with _explained(path), member.open() as file:
        yield from iter(partial(file.read, _CHUNK), b"")


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged ({cause}); copy or export it again.")


def _in_zip(path: Path, zipped: zipfile.ZipFile) -> Iterator[tuple[str, Member]]:
    for info in zipped.infolist():
        # Some Windows tools write their own separator.
        name = info.filename.replace("\\", "/")
        if stat.S_ISLNK(info.external_attr >> 16):
            raise _outside(path, name)
        # The other methods cannot be unpacked a bounded piece at a time.
        if info.flag_bits & 1 or info.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):
            raise InputError(
                f"{path} has a zip password or an unusual compression; unzip it and open that."
            )
        if not name.endswith("/"):
            yield name, Member(info.file_size, partial(zipped.open, info))


def _in_folder(root: Path, within: str = "") -> Iterator[tuple[str, Member]]:
    for entry in sorted(os.scandir(root / within), key=lambda entry: entry.name):
        name = within + entry.name
        if entry.name in _LITTER:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _in_folder(root, f"{name}/")
        elif entry.is_file(follow_symlinks=False):
            yield name, Member(entry.stat().st_size, partial(_open, Path(entry.path)))
        else:
            raise _outside(root, name)


def _open(file: Path) -> IO[bytes]:
    return file.open("rb")


def _checked(
    path: Path, members: Iterator[tuple[str, Member]], packed: int | None
) -> dict[str, Member]:
    limit = names.MAX_UNPACKED
    if packed is not None:
        limit = min(limit, max(names.PLAUSIBLE, packed * names.MAX_RATIO))
    found: dict[str, Member] = {}
    total = 0
    for given, member in members:
        if not names.stays_inside(given):
            raise _outside(path, given)
        name = PurePosixPath(given)
        if str(name) in found:
            raise damaged(path, f"it has {excerpt(name)} twice")
        if _LITTER.isdisjoint(name.parts):
            found[str(name)] = member
        total += member.size
        if total > limit or len(found) > names.MAX_MEMBERS:
            raise InputError(
                f"{path} unpacks past the limit of {limit // 2**20:,} MiB and"
                f" {names.MAX_MEMBERS:,} members for an archive of its size. If you trust it,"
                " unzip it and open the folder."
            )
    return found


def _unwrapped(members: dict[str, Member]) -> dict[str, Member]:
    """The members without the outer folder that zipping by hand adds."""
    folders = {name.partition("/")[0] for name in members}
    if len(folders) == 1 and any(f"{min(folders)}/{root}" in members for root in _ROOTS):
        return {name.partition("/")[2]: member for name, member in members.items()}
    return members


def _outside(path: Path, name: str) -> InputError:
    return InputError(
        f"{path} has a member, {excerpt(name)}, that is a link or leaves its folder;"
        " ask for another copy."
    )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        if path.suffix.lower() in _PERSONA_SUFFIXES:
            raise InputError(
                f"{path} is not a .soul archive. A persona needs no import: name it in any"
                " command. A history goes to `ipse ingest`."
            ) from error
        raise damaged(path, "it is cut short, corrupt or not a zip") from error
    except OSError as error:
        raise InputError(
            f"Cannot read {path} ({error.strerror or error}); check the path and the file."
        ) from error
