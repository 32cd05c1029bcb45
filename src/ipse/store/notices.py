"""Notices for the owner. Each is logged, and stored as an event."""

import logging
import threading
from typing import Any

from ipse.errors import StoreError
from ipse.store import events, pages
from ipse.store.database import Database

log = logging.getLogger("ipse")


class Notices:
    def __init__(self, db: Database, soul_id: str) -> None:
        self._db = db
        self._soul_id = soul_id
        self._told: set[str] = set()
        self._lock = threading.Lock()

    def tell(self, kind: str, message: str, user: str | None = None) -> None:
        """Log and store a notice. One about a user carries their id, and never their words."""
        log.warning("%s", message, extra={"fields": {"kind": kind}})
        try:
            events.add(self._db, self._soul_id, kind, message, user)
        except StoreError as error:
            log.debug("That notice was not stored: %s", error)

    def tell_once(self, kind: str, message: str) -> None:
        """Tell it once in this process, for a state that every turn would report."""
        with self._lock:
            if message in self._told:
                return
            self._told.add(message)
        self.tell(kind, message)

    def recent(self, limit: int) -> list[events.Event]:
        """The newest notices from any process, oldest first."""
        return events.recent(self._db, self._soul_id, limit)

    def page(self, before: int | None, limit: int) -> list[dict[str, Any]]:
        """The notices before the one with this id, newest first."""
        return pages.of_events(self._db, self._soul_id, before, limit)

    def counts(self) -> dict[str, int]:
        return events.counts(self._db, self._soul_id)
