"""A whole home copied, table by table: into a backup, out of one, or into another home.

A backup is a SQLite file whichever store it came from, so it can be restored into either.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ipse.errors import InputError, StoreError
from ipse.store import erasure, migrations
from ipse.store.backend import Vector
from ipse.store.database import Database
from ipse.store.homes import Location
from ipse.store.sqlite import FILE_NAME

Counts = dict[str, int]


def back_up(home: Location, file: Path, *, replace: bool) -> Counts:
    """Copy a home, which may be in use, to a file that appears whole or not at all."""
    if file.is_dir() or (isinstance(home, Path) and file.resolve() == (home / FILE_NAME).resolve()):
        raise InputError(f"{file} is a folder or the home itself; name a new file.")
    if os.path.lexists(file) and not replace:
        raise InputError(f"{file} exists already; name another file, or add --replace.")
    with _source(home) as source, _scratch(file.parent) as folder:
        with closing(Database(folder)) as target:
            counts = _copy(source, target, replace=False)
        if (folder / f"{FILE_NAME}-wal").exists():
            raise StoreError(f"Cannot finish {file}, as the disk is full; free some space.")
        (folder / FILE_NAME).replace(file)
    return counts


def restore(file: Path, home: Location, *, replace: bool) -> Counts:
    """Copy a backup into a home. The file is left as it is, also if its schema is older."""
    if not file.is_file():
        raise InputError(f"There is no file {file}; check the path.")
    with _scratch(None) as folder:
        try:
            shutil.copyfile(file, folder / FILE_NAME)
        except OSError as error:
            raise StoreError(f"Cannot copy {file} to {folder.parent}: {error.strerror}.") from error
        _check_backup(file, folder)
        return move(folder, home, replace=replace)


def move(home: Location, to: Location, *, replace: bool) -> Counts:
    """Copy one home into another, all or nothing. The first is left as it is."""
    if home == to or (isinstance(home, Path) and isinstance(to, Path) and _is_same(home, to)):
        raise InputError("That is the home itself; name another one.")
    with _source(home) as source, closing(Database(to)) as target:
        counts = _copy(source, target, replace=replace)
        erasure.wipe(target)
    return counts


def _copy(source: Database, target: Database, *, replace: bool) -> Counts:
    tables = migrations.tables()
    with target.large_cache(), target.transaction():
        used = [name for name in tables if target.one(f"SELECT 1 FROM {name} LIMIT 1")]
        if used and not replace:
            raise InputError(
                f"The home {target.location} is not empty; name another, or add --replace to"
                " delete all that it holds."
            )
        for name in reversed(used):
            target.run(f"DELETE FROM {name}")
        counts = {name: _copy_table(source, target, name) for name in tables}
        for name in filter(tables.get, tables):
            target.skip_to(name, source.last_id(name))
        if used:
            erasure.note_deletion(target)
        if target.is_shared:
            target.run(f"ANALYZE {', '.join(tables)}")
    return counts


def _copy_table(source: Database, target: Database, name: str) -> int:
    if not (first := source.one(f"SELECT * FROM {name} LIMIT 1")):
        return 0
    columns = first.keys()
    rows = (
        [
            Vector(value) if column == "vector" and value else value
            for column, value in zip(columns, row, strict=True)
        ]
        for row in source.each(f"SELECT * FROM {name}")
    )
    return target.load(name, columns, rows)


@contextmanager
def _source(home: Location) -> Iterator[Database]:
    empty = InputError(f"The home {home} holds no agent; name another with --home.")
    if isinstance(home, Path) and not (home / FILE_NAME).exists():
        raise empty
    with closing(Database(home)) as db, db.snapshot() as frozen:
        if not frozen.one("SELECT 1 FROM souls LIMIT 1"):
            raise empty
        yield frozen


def _check_backup(file: Path, folder: Path) -> None:
    try:
        with closing(Database(folder)) as db:
            is_whole = db.all("PRAGMA quick_check(1)")[0][0] == "ok"
            if is_whole and db.one("SELECT 1 FROM souls LIMIT 1"):
                return
    except StoreError as error:
        if "damaged" not in str(error):
            raise StoreError(str(error).replace(f"home {folder}", f"backup {file}")) from error
    raise InputError(f"{file} is damaged, or is not from `ipse store backup`; try another.")


@contextmanager
def _scratch(within: Path | None) -> Iterator[Path]:
    try:
        folder = tempfile.TemporaryDirectory(prefix=".ipse-", dir=within)
    except OSError as error:
        raise StoreError(f"Cannot write in {within or 'TMPDIR'}: {error.strerror}.") from error
    with folder as name:
        yield Path(name)


def _is_same(one: Path, other: Path) -> bool:
    return one.resolve() == other.resolve()
