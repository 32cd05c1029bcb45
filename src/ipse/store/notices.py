"""Telling the owner: in the log now, and in the store for later."""

import logging
import threading

from ipse.errors import StoreError
from ipse.store import events
from ipse.store.database import Database

log = logging.getLogger("ipse")


class Notices:
    def __init__(self, db: Database, soul_id: str) -> None:
        self._db = db
        self._soul_id = soul_id
        self._told: set[str] = set()
        self._lock = threading.Lock()

    def tell(self, kind: str, message: str, user: str | None = None) -> None:
        """A notice about one user carries their id, and never their words."""
        log.warning("%s", message, extra={"fields": {"kind": kind}})
        try:
            events.add(self._db, self._soul_id, kind, message, user)
        except StoreError as error:
            log.debug("That notice was not stored: %s", error)

    def tell_once(self, kind: str, message: str) -> None:
        """For a state that lasts, and would otherwise be reported on every turn."""
        with self._lock:
            if message in self._told:
                return
            self._told.add(message)
        self.tell(kind, message)
