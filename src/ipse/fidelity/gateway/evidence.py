"""Where a gateway's results come from: a soul's store, a file, a credential or the caller."""

import math
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ipse.agent.agent import Agent
from ipse.errors import InputError
from ipse.fidelity import credential
from ipse.fidelity.gateway.runs import RunScores, gather
from ipse.persona.parsers import decode, load_json
from ipse.store import fidelity

Given = Sequence[Mapping[str, Any]] | Mapping[str, Any] | str | os.PathLike[str]


@dataclass(frozen=True)
class Evidence:
    runs: list[RunScores]
    valid_until: float = math.inf


class EvidenceSource:
    """A gateway's results, which are read again whenever the file or the store has changed."""

    def __init__(self, given: Given | Agent, trust: Sequence[str]) -> None:
        self._given = given
        self._trust = trust
        self._lock = threading.Lock()
        self._stamp = self._stamped()
        self._evidence = self._read()

    def current(self) -> Evidence:
        with self._lock:
            if (stamp := self._stamped()) != self._stamp:
                self._evidence, self._stamp = self._read(), stamp
            return self._evidence

    @property
    def _path(self) -> Path | None:
        given = self._given
        if isinstance(given, str) and given.lstrip().startswith("eyJ") and given.count(".") == 2:
            return None
        return Path(given).expanduser() if isinstance(given, str | os.PathLike) else None

    def _stamped(self) -> object:
        if isinstance(self._given, Agent):
            return fidelity.stamp(self._given.db, self._given.id)
        try:
            status = self._path.stat() if self._path else None
        except (OSError, ValueError):
            return "unreadable"
        return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def _read(self) -> Evidence:
        given: Any = read_text(self._path) if self._path else self._given
        if isinstance(given, str) and not given.lstrip().startswith(("[", "{")):
            if not self._trust:
                raise InputError(
                    "These results are not JSON. If they are a credential, set trust to its"
                    " issuer's did:key."
                )
            verified = credential.verify(given, self._trust)
            return Evidence(gather(verified.results), verified.valid_until)
        if self._trust:
            raise InputError("With trust, results must be signed; use `ipse credential sign`.")
        if isinstance(given, Agent):
            given = fidelity.newest(given.db, given.id)
        elif isinstance(given, str):
            given = load_json(str(self._path), given)
        if not isinstance(given, Mapping | list | tuple):
            raise InputError(
                "A gateway needs a soul, a list of FidelityResults, or a file of them."
            )
        return Evidence(gather([given] if isinstance(given, Mapping) else given))


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise InputError(f"There is no file {str(path)!r:.200}; check the path.")
        if path.stat().st_size > credential.MAX_CHARACTERS:
            raise InputError(f"{path} is over {credential.MAX_CHARACTERS // 10**6} MB; check it.")
        return decode(path.name, path.read_bytes())[0]
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r:.200} ({error.strerror}); check it.") from None
