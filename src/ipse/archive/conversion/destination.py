"""The output of a conversion. It is written atomically, and overwrites only when asked."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ipse.agent.files import write_atomically
from ipse.errors import InputError, StoreError
from ipse.persona.workspace import PERSONA_FILES


def save(files: Mapping[str, bytes], out: Path, *, force: bool) -> None:
    is_free = not os.path.lexists(out) or (out.is_dir() and not any(out.iterdir()))
    if "" in files and out.exists() and not out.is_file():
        raise InputError(f"{out} is not a file; name the file to write.")
    if "" not in files and out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, and this format is a folder; name a folder.")
    if not (is_free or force):
        raise InputError(f"{out} exists already; choose another path, or add --force.")
    if "" in files:
        write_atomically(out, files[""])
    elif out.is_dir():
        _fill(out, files)
    else:
        _create(out, files)


def _create(folder: Path, files: Mapping[str, bytes]) -> None:
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".ipse.") as staging:
            _fill(draft := Path(staging, "draft"), files)
            draft.rename(folder)
    except OSError as error:
        raise StoreError(f"Cannot write {folder}: {error.strerror}; nothing was made.") from error


def _fill(folder: Path, files: Mapping[str, bytes]) -> None:
    """Refuse a folder whose other files would be read as a part of the persona."""
    for present in folder.glob("*"):
        if present.name.lower() in PERSONA_FILES and present.name not in files:
            raise InputError(f"{present} would become part of the persona; move it away first.")
    for name, content in files.items():
        write_atomically(folder / name, content)
