"""Finished work, kept under --work so that an interrupted run goes on where it stopped."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import ipse


class Records:
    """JSON values by key, which threads and processes can share."""

    def __init__(self, work: Path, name: str) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self._path = work / f"{name}.db"
        self._run("CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, value TEXT)")

    def once(self, key: str, make: Callable[[], Any]) -> Any:
        """The value kept under `key`, made first if there is none. Name every input in the key."""
        find = "SELECT value FROM records WHERE key = ?"
        if not (found := self._run(find, key)):
            self._run("INSERT OR IGNORE INTO records VALUES (?, ?)", key, json.dumps(make()))
            found = self._run(find, key)
        return json.loads(found[0][0])

    def _run(self, statement: str, *values: str) -> list[Any]:
        with closing(sqlite3.connect(self._path, timeout=60)) as db, db:
            return db.execute(statement, values).fetchall()


@cache
def product() -> str:
    """A hash of ipse's files, for the key of a record that an edit to them must outdate."""
    files = sorted(
        path for path in Path(ipse.__file__).parent.rglob("*.*") if path.suffix != ".pyc"
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def keep_evidence(work: Path, name: str, rows: Iterable[Mapping[str, Any]]) -> Path:
    """Write what each score was given for, as JSON Lines for a person to read."""
    work.mkdir(parents=True, exist_ok=True)
    path = work / (re.sub(r"[^\w.-]+", "-", name) + ".jsonl")
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")
    return path
