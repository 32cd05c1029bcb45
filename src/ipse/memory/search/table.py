"""Entries as columns, each linked to the one before and after it in its thread.

Row 0 is never alive. It stands for "no row", so a link can be followed without a test.
"""

import bisect
import math
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipse.errors import InputError
from ipse.memory.search.entry import Entry, Floats, Mask, Rows
from ipse.memory.search.postings import Postings
from ipse.memory.search.query import short_name
from ipse.memory.search.vectors import Vectors, stack, with_room

_COLUMNS = {
    "alive": np.bool_,
    "key": np.int64,
    "at": np.float64,
    "happened": np.float64,
    "significance": np.float32,
    "intimacy": np.float32,
    "cues": np.int32,
    "length": np.int32,
    "speaker": np.int32,
    "thread": np.int32,
    "previous": np.int32,
    "next": np.int32,
}


class EntryTable:
    def __init__(self) -> None:
        self.postings = Postings()
        self.vectors: Vectors | None = None
        self.row_of: dict[int, int] = {}
        self.size = 1
        self._columns: dict[str, NDArray[Any]] = {
            name: np.zeros(1, kind) for name, kind in _COLUMNS.items()
        }
        self._total_length = 0
        self._speaker_ids: dict[str | None, int] = {None: 0}
        self._short_names = [""]
        self._said: Counter[str] = Counter()
        self._thread_ids: dict[str, int] = {}
        self._threads: list[array[int]] = []

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    @property
    def speakers(self) -> Collection[str]:
        """The short names of those who have an entry."""
        return self._said.keys()

    def said_by(self, names: Collection[str]) -> Mask:
        named: Mask = np.array([name in names for name in self._short_names]).take(self["speaker"])
        return named

    def relative_lengths(self, rows: Rows) -> Floats:
        mean = max(1.0, self._total_length / len(self.row_of))
        return np.asarray(self["length"][rows] / mean)

    def add(self, entries: Sequence[Entry]) -> None:
        """Add entries with distinct keys. If one is refused, nothing has changed."""
        for entry in entries:
            _check(entry)
        embedded = {i: entry.vector for i, entry in enumerate(entries) if entry.vector is not None}
        if embedded:
            first = next(iter(embedded.values()))
            vectors = self.vectors or Vectors(np.size(first))
            matrix = stack(list(embedded.values()), vectors.dimensions)
            self.vectors = vectors
            vectors.reserve(self.size)
        self.remove(entry.key for entry in entries)
        start, self.size = self.size, self.size + len(entries)
        self._columns = {name: with_room(each, self.size) for name, each in self._columns.items()}
        for row, entry in enumerate(entries, start):
            self._fill(row, entry)
        if self.vectors:
            self.vectors.reserve(self.size)
            if embedded:
                self.vectors.put(start + np.array(list(embedded)), matrix)

    def remove(self, keys: Iterable[int]) -> None:
        rows = [self.row_of.pop(key) for key in keys if key in self.row_of]
        if not rows:
            return
        for row in rows:
            thread = self._threads[self["thread"][row]]
            del thread[bisect.bisect_left(thread, self._order(row), key=self._order)]
            self._link(self["previous"][row], self["next"][row])
            self._count_speaker(self["speaker"][row], -1)
        self["alive"][rows] = False
        self._total_length -= int(self["length"][rows].sum())
        if self.vectors:
            self.vectors.clear(np.array(rows))
        if len(self.row_of) < self.size // 2:
            self._compact()

    def _fill(self, row: int, entry: Entry) -> None:
        terms = entry.terms.split()
        self.postings.add(row, terms)
        self.row_of[entry.key] = row
        self._total_length += len(terms)
        speaker = self._speaker_ids.setdefault(entry.speaker, len(self._speaker_ids))
        if speaker == len(self._short_names):
            self._short_names.append(short_name(entry.speaker or ""))
        self._count_speaker(speaker, 1)
        thread = self._thread_ids.setdefault(entry.thread, len(self._thread_ids))
        if thread == len(self._threads):
            self._threads.append(array("i"))
        values = {
            "alive": True,
            "key": entry.key,
            "at": entry.at,
            "happened": math.nan if entry.happened is None else entry.happened,
            "significance": entry.significance,
            "intimacy": entry.intimacy,
            "cues": entry.cues,
            "length": len(terms),
            "speaker": speaker,
            "thread": thread,
        }
        for name, value in values.items():
            self._columns[name][row] = value
        self._insert(row, self._threads[thread])

    def _insert(self, row: int, thread: "array[int]") -> None:
        place = len(thread)
        if thread and self._order(row) < self._order(thread[-1]):
            place = bisect.bisect(thread, self._order(row), key=self._order)
        self._link(thread[place - 1] if place else 0, row)
        self._link(row, thread[place] if place < len(thread) else 0)
        thread.insert(place, row)

    def _order(self, row: int) -> tuple[float, int]:
        return self._columns["at"][row], self._columns["key"][row]

    def _link(self, earlier: int, later: int) -> None:
        if earlier:
            self._columns["next"][earlier] = later
        if later:
            self._columns["previous"][later] = earlier

    def _count_speaker(self, speaker: int, change: int) -> None:
        name = self._short_names[speaker]
        self._said[name] += change
        if not self._said[name]:
            del self._said[name]

    def _compact(self) -> None:
        kept = self["alive"].copy()
        kept[0] = True
        rows = np.flatnonzero(kept)
        renumbered = (np.cumsum(kept) - 1).astype(np.intc)
        self.postings.keep(kept)
        if self.vectors:
            self.vectors.keep(rows)
        self._columns = {name: column[rows] for name, column in self._columns.items()}
        for link in ("previous", "next"):
            self._columns[link] = renumbered[self._columns[link]]
        self._threads = [array("i", renumbered[np.array(each)].tobytes()) for each in self._threads]
        self.size = len(rows)
        self.row_of = {key: row for row, key in enumerate(self["key"].tolist()) if row}


def _check(entry: Entry) -> None:
    if not -(2**63) <= entry.key < 2**63:
        raise InputError(f"The key {entry.key} is too large; use one that fits 64 bits.")
    if not (math.isfinite(entry.at) and math.isfinite(entry.happened or 0)):
        raise InputError(f"Entry {entry.key} has no finite time; give seconds since the epoch.")
    if not (0 <= entry.significance <= 1 and 0 <= entry.intimacy <= 1):
        raise InputError(f"Entry {entry.key} has a significance or intimacy out of range; use 0-1.")
