"""The zip writer. Its path holds the old file or the whole new one, never a part."""

import hashlib
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ipse.agent.files import replacement
from ipse.archive.container import json_text, names, sources
from ipse.archive.container.cipher import Password
from ipse.errors import InputError
from ipse.persona.source import mapping

_CHUNK = 2**18


class Writer:
    def __init__(self, zipped: zipfile.ZipFile, password: Password | None) -> None:
        self._zip = zipped
        self._password = password
        self.digests: dict[str, str] = {}

    def add(self, name: str, content: bytes | Iterable[bytes], *, deflate: bool = True) -> None:
        is_stream = not isinstance(content, bytes)
        chunks = self._hashed(name, [content] if isinstance(content, bytes) else content)
        if self._password and name != names.MANIFEST:
            name, chunks, deflate = name + names.ENCRYPTED, self._password.encrypt(chunks), False
        self._zip.compression = zipfile.ZIP_DEFLATED if deflate else zipfile.ZIP_STORED
        with self._zip.open(name, "w", force_zip64=is_stream) as member:
            for chunk in chunks:
                member.write(chunk)

    def _hashed(self, name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
        digest, waiting = hashlib.sha256(), bytearray()
        for piece in pieces:
            waiting += piece
            if len(waiting) >= _CHUNK:
                digest.update(waiting)
                yield bytes(waiting)
                waiting.clear()
        digest.update(waiting)
        yield bytes(waiting)
        self.digests[name] = digest.hexdigest()


@contextmanager
def written(path: Path, password: Password | None) -> Iterator[Writer]:
    """A writer for a new archive at this path, which only its owner can read."""
    _check_replaceable(Path(os.path.realpath(path)))
    with (
        replacement(path, keeps_mode=False) as file,
        # The lightest deflate takes a third of the time, and packs nearly as well.
        zipfile.ZipFile(file, "w", compresslevel=1) as zipped,
    ):
        yield Writer(zipped, password)
        _check_size(zipped)


def _check_replaceable(path: Path) -> None:
    """Refuse to overwrite anything but an archive or an empty file."""
    if not os.path.exists(path):  # noqa: PTH110 (`Path.exists` raises for a closed folder)
        return
    if path.is_file():
        if path.suffix.lower() == ".soul" or not path.stat().st_size:
            return
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                if {names.SOUL, names.SOUL + names.ENCRYPTED} & set(zipped.namelist()):
                    return
    raise InputError(f"{path} exists and is not an archive; give a path that ends in .soul.")


def soul_id_in(path: Path) -> object:
    """The agent's id in the archive at this path; None if no readable one is there."""
    try:
        with sources.listed(path) as stored:
            chunks = sources.chunks(path, stored[names.MANIFEST])
            return mapping(json_text.load(next(iter(chunks), b""))).get("soul_id")
    except (KeyError, ValueError):
        return None


def _check_size(zipped: zipfile.ZipFile) -> None:
    if sum(info.file_size for info in zipped.infolist()) > names.MAX_UNPACKED:
        raise InputError(
            f"The archive would unpack past the limit of {names.MAX_UNPACKED // 2**30} GiB;"
            " export one user at a time, or lower keep_transcripts_days."
        )
