"""Writing the owner's files so that a crash or a full disk leaves the old ones whole."""

import os
import shutil
import tempfile
from pathlib import Path

from ipse.errors import StoreError


def write_atomically(path: Path, content: bytes) -> None:
    """A new file is private; one that exists keeps its permissions, and a link its target."""
    path = path.resolve()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        draft = Path(name)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}; it is unchanged.") from error
