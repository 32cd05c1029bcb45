"""A search index for each namespace in use, kept in step with the store.

An index only proposes keys. What is returned is read from the store, so a memory that another
process deleted cannot come back from here.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

from ipse.memory.search import Entry, Hit, Index
from ipse.models.embedder import Embedder
from ipse.speaker import Speaker
from ipse.store import memories, revisions
from ipse.store.database import Database
from ipse.store.memories import SEARCHABLE, Namespace, Record
from ipse.store.notices import Notices

# Beyond either, the index that was used longest ago is dropped, and rebuilt when next needed.
_MAX_ENTRIES = 150_000
_MAX_INDEXES = 2000
_BATCH = 128


@dataclass
class _Loaded:
    index: Index
    revision: int = 0
    unembedded: set[int] = field(default_factory=set)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Indexes:
    """`feeling_sought` is 1 if a query asks after something pleasant, -1 if unpleasant, else 0."""

    def __init__(
        self,
        db: Database,
        embedder: Embedder,
        notices: Notices,
        feeling_sought: Callable[[str], int],
    ) -> None:
        self._feeling_sought = feeling_sought
        self._db = db
        self._embedder = embedder
        self._notices = notices
        self._loaded: OrderedDict[Namespace, _Loaded] = OrderedDict()
        self._lock = threading.Lock()

    def search(
        self, namespace: Namespace, query: str, limit: int, *, in_turn: bool = False
    ) -> list[tuple[Record, Hit]]:
        """Best first. After a change of model, a search `in_turn` re-indexes only one batch."""
        loaded = self._get(namespace)
        with loaded.lock:
            self._catch_up(namespace, loaded)
            if not loaded.index:
                return []
            self._embed_missing(namespace, loaded, patient=not in_turn)
            (vector,) = self._embedder.embed([loaded.index.rephrase(query)], in_turn=in_turn)
            feeling = self._feeling_sought(query)
            while True:
                hits = loaded.index.search(
                    query, vector, limit=limit, now=time.time(), feeling=feeling
                )
                records = memories.with_keys(self._db, namespace, [hit.key for hit in hits])
                standing = {key for key, record in records.items() if record.status in SEARCHABLE}
                if len(standing) == len(hits):
                    return [(records[hit.key], hit) for hit in hits]
                loaded.index.remove(hit.key for hit in hits if hit.key not in standing)

    def keep_up(self, namespace: Namespace) -> None:
        """Index what was just stored, so that the next reply need not. It never waits."""
        loaded = self._loaded.get(namespace)
        if loaded and loaded.lock.acquire(blocking=False):
            try:
                self._catch_up(namespace, loaded)
            finally:
                loaded.lock.release()

    def reindex(self, namespace: Namespace) -> None:
        loaded = self._get(namespace)
        with loaded.lock:
            self._catch_up(namespace, loaded)
            self._embed_missing(namespace, loaded, patient=True)

    def drop(self, speaker: Speaker) -> None:
        with self._lock:
            for namespace in [each for each in self._loaded if each.user == speaker.key]:
                del self._loaded[namespace]

    def _get(self, namespace: Namespace) -> _Loaded:
        multilingual = self._embedder.is_multilingual
        with self._lock:
            if namespace not in self._loaded:
                size = sum(len(loaded.index) for loaded in self._loaded.values())
                while size > _MAX_ENTRIES or len(self._loaded) >= _MAX_INDEXES:
                    size -= len(self._loaded.popitem(last=False)[1].index)
                self._loaded[namespace] = _Loaded(Index(multilingual=multilingual))
            self._loaded.move_to_end(namespace)
            return self._loaded[namespace]

    def _catch_up(self, namespace: Namespace, loaded: _Loaded) -> None:
        newest = revisions.newest(self._db, namespace.soul_id)
        if newest == loaded.revision:
            return
        if newest < loaded.revision:
            # The store has gone back to a backup.
            loaded.index = Index(multilingual=self._embedder.is_multilingual)
            loaded.revision, loaded.unembedded = 0, set()
        if loaded.index:
            # Left in, they would sway the ranking here and not in a process that never had them.
            gone = revisions.removed_since(
                self._db, namespace.soul_id, namespace.user, loaded.revision
            )
            loaded.index.remove(gone)
            loaded.unembedded.difference_update(gone)
        for visible in namespace.visible:
            for page in memories.changed_since(self._db, visible, loaded.revision):
                entries = [self._entry(record) for record in page if record.status in SEARCHABLE]
                loaded.index.remove(r.key for r in page if r.status not in SEARCHABLE)
                loaded.index.add(entries)
                loaded.unembedded.difference_update(record.key for record in page)
                loaded.unembedded.update(entry.key for entry in entries if entry.vector is None)
        loaded.revision = newest

    def _embed_missing(self, namespace: Namespace, loaded: _Loaded, patient: bool) -> None:
        if not loaded.unembedded or not self._embedder.is_available:
            return
        keys = sorted(loaded.unembedded, reverse=True)
        if len(keys) > _BATCH:
            self._notices.tell_once(
                "recall",
                f"Memories are being indexed for {self._embedder.name} as they are needed;"
                " `ipse memory consolidate` does them all now.",
            )
        for start in range(0, len(keys) if patient else 1, _BATCH):
            batch = keys[start : start + _BATCH]
            records = list(memories.with_keys(self._db, namespace, batch).values())
            vectors = self._embedder.embed([record.text for record in records], in_turn=False)
            with self._db.transaction():
                for record, vector in zip(records, vectors, strict=True):
                    encoder, blob = self._embedder.stored(vector)
                    memories.update(self._db, record, encoder=encoder, vector=blob)
            loaded.unembedded.difference_update(batch)
        self._catch_up(namespace, loaded)

    def _entry(self, record: Record) -> Entry:
        return Entry(
            key=record.key,
            terms=record.terms,
            vector=self._embedder.loaded(record.encoder, record.vector),
            at=record.at,
            speaker=record.speaker,
            significance=record.significance,
            thread=record.conversation or "",
            happened=record.happened,
            intimacy=record.intimacy,
            cues=record.cues,
        )
