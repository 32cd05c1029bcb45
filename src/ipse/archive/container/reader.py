"""An opened archive. Every member is read through once before any of it is used."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag

from ipse.archive.container import json_text, names, sources
from ipse.archive.container.cipher import Password
from ipse.archive.container.sources import Member
from ipse.errors import InputError
from ipse.persona.parsers import excerpt

_ROOTS = {names.SOUL, names.AGENT, "personality.json", "identity.json"}


class Archive:
    """`digests` has the SHA-256 of each member. `unread` holds those that nothing has asked for."""

    def __init__(
        self, path: Path, stored: dict[str, Member], ask: Callable[[Path], str | None]
    ) -> None:
        self.path = path
        self._stored = stored
        self._password: Password | None = None
        self.unread: set[str] = set()
        self.unprotected: list[str] = []
        self.manifest = self.document(names.MANIFEST)
        self.is_ours = "ipse" in self.manifest or names.AGENT in stored
        self._check_version()
        if self.manifest.get("encrypted") is True:
            self._unlock(ask(path))
        if _ROOTS.isdisjoint(self._stored):
            raise InputError(f"{path} is not a .soul archive: it has no soul.json; give another.")
        # The smallest first, so that a wrong password is found at once.
        self.digests: dict[str, str] = {}
        for name in sorted(self._stored, key=lambda name: self._stored[name].size):
            digest = hashlib.sha256()
            for chunk in self.chunks(name):
                digest.update(chunk)
            self.digests[name] = digest.hexdigest()
        self.unread = set(self._stored) - {names.MANIFEST}

    def __contains__(self, name: str) -> bool:
        return name in self._stored

    def size(self, name: str) -> int:
        return self._stored[name].size

    def chunks(self, name: str) -> Iterator[bytes]:
        """A member that is absent is empty."""
        self.unread.discard(name)
        if name not in self._stored:
            return
        raw = sources.chunks(self.path, self._stored[name])
        if not self._password or name == names.MANIFEST:
            yield from raw
            return
        try:
            yield from self._password.decrypt(raw)
        except InvalidTag:
            if self.digests.keys() - {names.MANIFEST}:
                raise self.damaged(f"{excerpt(name)} does not decrypt") from None
            raise InputError(f"The password does not open {self.path}; try again.") from None

    def read(self, name: str) -> bytes:
        if name in self._stored and self.size(name) > names.MAX_PIECE:
            raise self.too_large(name)
        return b"".join(self.chunks(name))

    def json(self, name: str) -> Any:
        data = self.read(name)
        try:
            return json_text.shallow(json_text.load(data))
        except ValueError as error:
            raise self.damaged(f"{excerpt(name)} {error}") from None

    def document(self, name: str) -> dict[str, Any]:
        """A member that holds one JSON object; empty if it is absent."""
        found = self.json(name) if name in self._stored else {}
        if not isinstance(found, dict):
            raise self.damaged(f"{excerpt(name)} is not a JSON object")
        return found

    def lines(self, name: str) -> Iterator[tuple[int, bytes]]:
        """The lines that are not blank, with their numbers."""
        rest, number = b"", 0
        for chunk in self.chunks(name):
            *whole, rest = (rest + chunk).split(b"\n")
            if len(rest) > names.MAX_PIECE:
                raise self.too_large(name)
            for line in whole:
                number += 1
                if line.strip():
                    yield number, line
        if rest.strip():
            yield number + 1, rest

    def items(self, name: str) -> Iterator[tuple[int, Any]]:
        """The items of a member that holds one JSON array, with their numbers."""
        try:
            yield from enumerate(json_text.array_items(self.chunks(name)), 1)
        except InputError:
            raise
        except ValueError as error:
            raise self.damaged(f"{excerpt(name)} {error}") from None

    def damaged(self, cause: str) -> InputError:
        return sources.damaged(self.path, cause)

    def too_large(self, name: str) -> InputError:
        return InputError(
            f"In {self.path}, {excerpt(name)} unpacks past the limit of"
            f" {names.MAX_PIECE // 2**20} MiB for one member or record; take it out."
        )

    def _check_version(self) -> None:
        ours = self.manifest.get("ipse", {"format": names.FORMAT})
        number = ours.get("format") if isinstance(ours, dict) else None
        if type(number) is not int or number < 1:
            raise self.damaged("its manifest names no format")
        theirs = str(self.manifest.get("format_version", self.manifest.get("version")))
        major = re.match(r"\d{1,9}", theirs)
        if number > names.FORMAT or (major and int(major[0]) > 1):
            version = number if number > names.FORMAT else excerpt(theirs)
            raise InputError(f"{self.path} has a newer format ({version}); upgrade ipse.")

    def _unlock(self, password: str | None) -> None:
        if password is None:
            raise InputError(f"{self.path} is encrypted; give its password, or set IPSE_PASSWORD.")
        self._password = Password(password)
        stored, self._stored = self._stored, {names.MANIFEST: self._stored[names.MANIFEST]}
        self.is_ours |= names.AGENT + names.ENCRYPTED in stored
        for name, member in stored.items():
            plain = name.removesuffix(names.ENCRYPTED)
            if plain == names.MANIFEST:
                continue
            if plain == name:
                self.unprotected.append(name)
            # soul-protocol gives each a salt, which costs half a second, and chain.json has them.
            elif self.is_ours or not names.CHAIN_COPY.fullmatch(plain):
                self._stored[plain] = member


@contextmanager
def opened(path: Path, ask: Callable[[Path], str | None]) -> Iterator[Archive]:
    """`ask` gives the password, and is called only if there is one."""
    with sources.listed(path) as stored:
        yield Archive(path, stored, ask)
