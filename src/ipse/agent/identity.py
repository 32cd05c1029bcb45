"""The persona as it stands now: its files are watched, and each edit becomes a version."""

import os
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ipse import persona
from ipse.errors import PersonaError
from ipse.persona import Document, OwnerNote, Persona
from ipse.store import reflection, signing_keys, souls
from ipse.store.database import Database
from ipse.store.notices import Notices, log
from ipse.store.souls import SoulRecord, Version

# File times can be this coarse, so a file touched this recently may change again unseen.
_CLOCK_GRAIN_NS = 2_000_000_000

_Stamp = list[tuple[Path, int, int, int]]


class Identity:
    """One agent's persona. `fault` says why its files cannot be read, if they cannot."""

    def __init__(self, db: Database, soul_id: str, notices: Notices) -> None:
        self._db = db
        self._soul_id = soul_id
        self._notices = notices
        self._lock = threading.RLock()
        self._stamp: _Stamp | None = None
        self.last_seen = Document(Persona(), format="")
        self._announced = 0
        self.fault: str | None = None
        self._owner_notes: list[OwnerNote] | None = None

    def record(self) -> SoulRecord:
        """The agent's handle and the path of its persona."""
        return souls.get(self._db, self._soul_id)

    def signing_seed(self) -> bytes:
        return signing_keys.seed(self._db, self._soul_id)

    def current(self) -> Document:
        """The newest good version. A file that breaks in mid-conversation is reported, not used."""
        with self._lock:
            record = self.record()
            if record.path and not self._is_elsewhere(Path(record.path)):
                try:
                    self._follow(Path(record.path))
                    self.fault = None
                except PersonaError as error:
                    if self.fault != str(error):
                        message = f"{error} Until then {record.handle} keeps its last good version."
                        self._notices.tell("persona", message)
                    self.fault = str(error)
            latest = souls.latest_version(self._db, self._soul_id)
            assert latest
            if self.last_seen.persona.version != latest.number:
                before, self.last_seen = self.last_seen, read_version(self._db, latest)
                if before.persona.version and self._announced != latest.number:
                    # Another process made this version, and stored the notice of it.
                    log.warning("%s", self._change(before.persona, self.last_seen.persona))
            return self.last_seen

    def owner_notes(self) -> list[OwnerNote] | None:
        """The lines of USER.md and MEMORY.md as they are now. None if there are no files."""
        self.current()
        return self._owner_notes

    def location(self, *, outdated_too: bool = False) -> Path | None:
        """The files that a change must be written to. In a shared home this machine may have none,
        or only old ones, and the change is then made in the store alone."""
        if not (given := self.record().path):
            return None
        path = Path(given)
        if not self._db.is_shared or self.fault:
            return path
        is_unusable = self._is_elsewhere(path) or (not outdated_too and self._is_outdated(path))
        return None if is_unusable else path

    def version(self, number: int) -> Document:
        return read_version(self._db, souls.versions(self._db, self._soul_id)[number - 1])

    def propose(self, files: Mapping[str, bytes]) -> None:
        """Adopt what `birth` was given, unless the agent has since got a file of its own.

        The same traits again leave it as it has grown, and other traits keep its lessons.
        """
        if path := self.record().path:
            log.warning("This agent reads its persona from %s, not from the traits given.", path)
            return
        versions = souls.versions(self._db, self._soul_id)
        grown = reflection.versions_made(self._db, self._soul_id)
        given = next(version for version in reversed(versions) if version.number not in grown)
        if not files.items() <= souls.files_of(self._db, given).items():
            newest = souls.files_of(self._db, versions[-1])
            self.adopt(
                {name: newest[name] for name in newest.keys() & {persona.LESSONS}} | {**files}
            )

    def adopt(self, files: Mapping[str, bytes]) -> None:
        """Make these files the newest version, unless they are already."""
        latest = souls.latest_version(self._db, self._soul_id)
        digest = souls.digest_of(files)
        if latest and latest.digest == digest:
            return
        document = persona.parse(files)
        with self._db.transaction():
            before = souls.latest_version(self._db, self._soul_id)
            assert before
            if before.digest == digest:
                return
            version = souls.add_version(self._db, self._soul_id, files, document.persona.name)
        self._announced = version.number
        now = replace(document.persona, version=version.number)
        self._notices.tell("persona", self._change(read_version(self._db, before).persona, now))

    def _change(self, before: Persona, now: Persona) -> str:
        handle = self.record().handle
        message = f"The persona of {handle} changed, and is now version {now.version}."
        if lost := lost_rules(before, now):
            rules = "; ".join(f'"{rule}"' for rule in lost)
            undo = f"ipse persona restore {handle} {before.version}"
            message += f" Hard rules lost: {rules}. To undo: {undo}"
        return message

    def _is_elsewhere(self, path: Path) -> bool:
        return self._db.is_shared and not os.path.lexists(path.parent)

    def _is_outdated(self, path: Path) -> bool:
        """Whether these files are an earlier version, and were not written since the newest came.

        A replica that starts from an old image must not undo what was changed elsewhere.
        """
        *earlier, newest = souls.versions(self._db, self._soul_id)
        digest = souls.digest_of(persona.read_files(path))
        if digest == newest.digest or digest not in {version.digest for version in earlier}:
            return False
        return all(_written_at(file) < newest.at for file in persona.watched(path))

    def _follow(self, path: Path) -> None:
        stamp = _stamp(path)
        if stamp == self._stamp:
            return
        if not (self._db.is_shared and self._is_outdated(path)):
            self.adopt(persona.read_files(path))
        self._owner_notes = persona.read_owner_notes(path)
        settled = all(abs(time.time_ns() - changed) > _CLOCK_GRAIN_NS for _, changed, _, _ in stamp)
        self._stamp = stamp if stamp and settled else None


def read_version(db: Database, version: Version) -> Document:
    document = persona.parse(souls.files_of(db, version))
    updated = datetime.fromtimestamp(version.at, UTC)
    state = replace(document.persona, version=version.number, last_updated=updated)
    return replace(document, persona=state)


def lost_rules(before: Persona, after: Persona) -> list[str]:
    kept = {rule.rule for rule in after.hard_rules}
    return [rule.rule for rule in before.hard_rules if rule.rule not in kept]


def _written_at(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0


def _stamp(path: Path) -> _Stamp:
    stamp = []
    for file in persona.watched(path):
        try:
            status = file.stat()
        except OSError:
            continue
        changed = max(status.st_mtime_ns, status.st_ctime_ns)
        stamp.append((file, changed, status.st_size, status.st_ino))
    return stamp
