"""A model that is downloaded in one form and kept in another."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from ipse.errors import ModelError
from ipse.models.download import announce, disk_errors, fetch, locked, require_space


def install_converted(
    target: Path,
    repo: str,
    files: Sequence[str],
    convert: Callable[[Path, Path], None],
    *,
    size: int,
    purpose: str,
) -> None:
    """Make `target` if it is missing. It appears whole or not at all, and has about `size` bytes.

    `convert` is given the folder of `files` and a file to write. The folder is then deleted.
    """
    with disk_errors():
        if target.is_file():
            return
        with locked(target, purpose):
            if target.is_file():
                return
            source = fetch(repo, files, purpose=purpose, spare=size)
            partial = target.with_suffix(".part")
            partial.unlink(missing_ok=True)
            require_space(size, purpose)
            announce(f"Converting {purpose} to a smaller, faster form.")
            try:
                convert(source, partial)
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)
            shutil.rmtree(source)


def unconvertible(source: Path) -> ModelError:
    return ModelError(
        f"The files in {source} cannot be converted; delete that folder to fetch them afresh."
    )
