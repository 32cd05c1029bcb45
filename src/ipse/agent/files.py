"""Writing the owner's files so that a crash or a full disk leaves the old ones whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ipse.errors import StoreError


def write_atomically(path: Path, content: bytes) -> None:
    with replacement(path, keeps_mode=True) as file:
        file.write(content)


@contextmanager
def replacement(path: Path, *, keeps_mode: bool) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, or of a link's target, once it is whole.

    It is private, unless it `keeps_mode` of a file that exists.
    """
    try:
        target = Path(os.path.realpath(path))
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".ipse-draft.")
        draft = Path(name)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if keeps_mode and target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}; it is unchanged.") from error
