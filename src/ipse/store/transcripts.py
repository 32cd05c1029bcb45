"""The databases that hold an agent's conversations."""

import threading
from collections.abc import Iterator

from ipse.speaker import Speaker
from ipse.store.database import Database


class Transcripts:
    """The home and, once someone speaks off the record, a `scratch` database in memory."""

    def __init__(self, home: Database) -> None:
        self.home = home
        self.scratch: Database | None = None
        self._lock = threading.Lock()

    def of(self, speaker: Speaker) -> Database:
        if not speaker.off_the_record:
            return self.home
        with self._lock:
            self.scratch = self.scratch or Database(None)
            return self.scratch

    def __iter__(self) -> Iterator[Database]:
        return filter(None, (self.home, self.scratch))
