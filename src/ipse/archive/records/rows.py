"""The writer and the loader of the records in `kinds`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ipse.archive.container import json_text
from ipse.archive.container.reader import Archive
from ipse.archive.records import kinds
from ipse.archive.records.fields import REQUIRED, merged
from ipse.archive.records.kinds import RecordKind
from ipse.archive.report import ImportReport
from ipse.store import archive as store
from ipse.store import archive_kept
from ipse.store.archive import SoulPart
from ipse.store.conversations import Thread
from ipse.store.database import Database, Row

_NUMBERED = ("injections", "turns", "probes")


def written(
    db: Database, part: SoulPart, kind: RecordKind, report: ImportReport
) -> Iterator[dict[str, Any]]:
    unknown = kept_fields(db, part, kind.title)
    for row in store.rows(db, part, kind.table):
        record = kind.fields.written(row)
        if kind is kinds.VOICE and not part.is_whole:
            record["turn"] = None
        report.counts[kind.title] += 1
        yield merged(record, unknown.get(_key(kind, row), {})) if unknown else record


def kept_fields(db: Database, part: SoulPart, title: str) -> dict[str, Any]:
    kept = archive_kept.content(db, part.soul_id, "fields", title) if part.is_whole else None
    return json.loads(kept) if kept else {}


def keep_fields(db: Database, soul_id: str, title: str, fields: Mapping[str, Any]) -> None:
    if fields:
        archive_kept.keep(db, soul_id, "fields", title, json_text.compact(fields))


class Loader:
    """Loads an archive's records. If the home has used their ids, all move up by one amount."""

    def __init__(self, db: Database, soul_id: str, archive: Archive, report: ImportReport) -> None:
        self.db, self.soul_id, self.archive, self.report = db, soul_id, archive, report
        self._floors = {table: db.last_id(table) for table in _NUMBERED}
        self._shifts = defaultdict(int) | {
            kind.table: max(0, self._floors[kind.table] + 1 - self._first_id(kind))
            for kind in kinds.KINDS
            if kind.table in _NUMBERED
        }
        self._loaded: dict[str, set[int]] = defaultdict(set)
        self._heads: dict[str, int | None] = {}
        self._late_parents: dict[int, int] = {}

    def load(self, versions: int) -> None:
        self._loaded[kinds.VERSIONS] = set(range(1, versions + 1))
        for kind in kinds.KINDS:
            unknown: dict[str, Any] = {}
            for number, line in self.archive.lines(kind.member):
                with self.report.entry(kind.member, number):
                    unknown |= self._add(kind, json_text.load(line))
                    self.report.counts[kind.title] += 1
            keep_fields(self.db, self.soul_id, kind.title, unknown)
        for turn, given in self._late_parents.items():
            if parent := self.local("turns", given):
                store.set_parent(self.db, turn, parent)
        for conversation, head in self._heads.items():
            store.set_head(self.db, conversation, self.local("turns", head))

    def local(self, table: str, given: int | None) -> int | None:
        """The id in this home of a record that was loaded."""
        return given + self._shifts[table] if given and given in self._loaded[table] else None

    def _add(self, kind: RecordKind, record: Any) -> dict[str, Any]:
        given, unknown = kind.fields.read(record)
        row = kind.fields.stored(self._placed(kind, given))
        if not store.add_row(self.db, kind.table, self.soul_id, row):
            raise ValueError("repeats an earlier one")
        if kind.table in _NUMBERED:
            self._loaded[kind.table].add(given["id"])
        if kind is kinds.CONVERSATIONS:
            self._heads[row["key"]] = given["head_id"]
        # A regenerated turn takes over the followers of the one that it replaces.
        if kind is kinds.TURNS and (given["parent_id"] or 0) > given["id"]:
            self._late_parents[row["id"]] = given["parent_id"]
        return {_key(kind, row): unknown} if unknown else {}

    def _placed(self, kind: RecordKind, given: dict[str, Any]) -> dict[str, Any]:
        row = dict(given)
        for column, field in kind.fields.references.items():
            row[column] = self.local(field.refers_to or "", given[column])
            if row[column] is None and field.default is REQUIRED:
                raise ValueError(f"{column.removesuffix('_id')} is not in the archive")
        if kind.table in _NUMBERED:
            row["id"] += self._shifts[kind.table]
            if row["id"] <= self._floors[kind.table]:
                raise ValueError("id is lower than the first one")
        if kind is kinds.CONVERSATIONS:
            row |= {
                "key": Thread.stored(self.soul_id, row["user_id"], row["id"]).key,
                "head_id": None,
            }
        elif "thread" in row:
            row["conversation"] = Thread.stored(
                self.soul_id, row.pop("user_id"), row.pop("thread")
            ).key
            if row["conversation"] not in self._heads:
                raise ValueError("conversation is not in the archive")
        if kind is kinds.TURNS and (seen := row["reading"]["last_probe"]):
            row["reading"] = row["reading"] | {"last_probe": seen + self._shifts["probes"]}
        return row

    def _first_id(self, kind: RecordKind) -> int:
        for _, line in self.archive.lines(kind.member):
            # A bad entry is reported when it is loaded.
            with suppress(ValueError):
                return int(kind.fields.read(json_text.load(line))[0]["id"])
        return 1


def _key(kind: RecordKind, row: Row | Mapping[str, Any]) -> str:
    # The store gives a flag back as 0 or 1, and a whole number of seconds as a float.
    values = (row[column] for column in kind.key)
    return json.dumps([float(v) if isinstance(v, int) else v for v in values])
