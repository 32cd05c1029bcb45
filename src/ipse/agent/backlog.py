"""Work that follows a turn, off the reply's path. It is queued in the store, to outlast a crash."""

import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from ipse.errors import StoreError
from ipse.store import jobs
from ipse.store.database import Database
from ipse.store.jobs import Job
from ipse.store.notices import Notices, log

# Does the slow part and returns the step that stores it, which runs in the transaction that
# removes the job. So even if two processes should both start a job, only one result is kept.
# That step may return another, to be taken once other threads can see what it stored.
Step = Callable[[], "Step | None"]
Work = Callable[[Job], Step]


class Backlog:
    def __init__(self, db: Database, soul_id: str, notices: Notices) -> None:
        self._db = db
        self._soul_id = soul_id
        self._notices = notices
        self._state = threading.Lock()
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._workers: dict[str, threading.Thread] = {}
        self._wanted: set[str] = set()

    def start(self, kind: str, work: Work, *, calls_model: bool = False) -> None:
        """Have a thread do all jobs of this kind. Exit does not wait for one that calls a model."""
        with self._state:
            self._wanted.add(kind)
            if kind not in self._workers:
                self._workers[kind] = worker = threading.Thread(
                    target=self._serve, args=(kind, work), name=f"ipse-{kind}", daemon=calls_model
                )
                worker.start()

    def finish(self, kind: str, work: Work, user: str | None) -> None:
        """Do the jobs of one user, or of all, in this thread. One that is claimed is waited for."""
        while job := jobs.oldest(self._db, self._soul_id, kind, user):
            self._do_next(kind, work, job.user_id, wait=True)

    def close(self) -> None:
        """Wait for local work. What needs a model stays queued for the next opening."""
        with self._state:
            workers = [worker for worker in self._workers.values() if not worker.daemon]
        for worker in workers:
            worker.join()

    def _serve(self, kind: str, work: Work) -> None:
        while True:
            with self._state:
                if kind not in self._wanted:
                    del self._workers[kind]
                    return
                self._wanted.discard(kind)
            # The jobs stay queued, and the next caller to need them meets the same error.
            with suppress(StoreError):
                self._do_unclaimed(kind, work)

    def _do_unclaimed(self, kind: str, work: Work) -> None:
        """Whoever holds a user's claim looks again after letting go, so goes on to later jobs."""
        claimed: list[str] = []
        while job := jobs.oldest_of_others(self._db, self._soul_id, kind, claimed):
            if not self._do_next(kind, work, job.user_id, wait=False):
                claimed.append(job.user_id)

    def _do_next(self, kind: str, work: Work, user: str, *, wait: bool) -> bool:
        """A claim is on all of a user's jobs of one kind, since they must be done in order."""
        with self._db.lock("job", self._soul_id, kind, user, wait=wait) as is_ours:
            if is_ours:
                with self._turns[kind]:
                    if job := jobs.oldest(self._db, self._soul_id, kind, user):
                        self._attempt(kind, work, job)
            return is_ours

    def _attempt(self, kind: str, work: Work, job: Job) -> None:
        try:
            store_result = work(job)
            with self._db.transaction(user=job.user_id):
                sequel = store_result() if jobs.take(self._db, job) else None
            if sequel:
                sequel()
        except StoreError:
            raise
        except Exception as error:  # noqa: BLE001 (one bad turn must not stop all that follow it)
            log.debug("The %s step failed", kind, exc_info=True)
            jobs.count_failure(self._db, job)
            message = f"The {kind} step failed on turn {job.turn_id} ({type(error).__name__})."
            self._notices.tell(
                "failure", f"{message} `ipse memory consolidate` tries again.", job.user_id
            )
