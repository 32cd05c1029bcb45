"""Locks by name, for work that takes longer than a transaction should."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

Name = tuple[str, ...]


class Locks:
    """Named locks among the threads of one process."""

    def __init__(self) -> None:
        self._held: set[Name] = set()
        self._changed = threading.Condition()

    @contextmanager
    def hold(self, name: Name, wait: bool) -> Iterator[bool]:
        with self._changed:
            while wait and name in self._held:
                self._changed.wait()
            is_free = name not in self._held
            self._held.add(name)
        if not is_free:
            yield False
            return
        try:
            yield True
        finally:
            with self._changed:
                self._held.discard(name)
                self._changed.notify_all()
