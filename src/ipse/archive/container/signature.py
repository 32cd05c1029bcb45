"""The signature: one Ed25519 signature over the SHA-256 of every other member."""

import base64
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ipse import signing
from ipse.archive.container import json_text, names
from ipse.archive.container.reader import Archive
from ipse.persona.parsers import excerpt

_CONTEXT = "ipse soul archive 1\n"
# A member added here would be read as a part of the soul.
_MEANINGFUL = ("ipse/", "keys/", "memories/", "memory/")


@dataclass(frozen=True)
class SignatureCheck:
    """`signer` is set if the signature itself holds, even where members do not match it.

    `faults` says what was altered. `added` lists members that it does not cover and ipse ignores.
    """

    signer: str | None = None
    faults: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


def sign(seed: bytes, digests: Mapping[str, str]) -> bytes:
    signature = base64.b64encode(signing.sign(seed, _message(digests))).decode()
    members = dict(sorted(digests.items()))
    return json_text.indented(
        {"signer": signing.did_of(seed), "signature": signature, "members": members}
    )


def check(archive: Archive) -> SignatureCheck:
    if names.SIGNATURE not in archive:
        return SignatureCheck(faults=["its signature is missing"] if archive.is_ours else [])
    stated = archive.document(names.SIGNATURE)
    if not _holds(stated):
        return SignatureCheck(faults=["its signature is not valid"])
    signed, present = stated["members"], archive.digests
    faults = [
        f"{excerpt(name)} {'was changed' if name in present else 'is missing'}"
        for name in signed
        if present.get(name) != signed[name]
    ]
    added = sorted(present.keys() - signed.keys() - {names.SIGNATURE})
    faults += [f"{excerpt(name)} was added" for name in added if name.startswith(_MEANINGFUL)]
    harmless = [name for name in added if not name.startswith(_MEANINGFUL)]
    return SignatureCheck(stated["signer"], faults, harmless + archive.unprotected)


def fingerprint(digests: Mapping[str, str]) -> str:
    """A digest of an archive's content, whenever and however it was packed."""
    content = {
        name: digest
        for name, digest in digests.items()
        if name not in (names.MANIFEST, names.SIGNATURE) and not names.CHAIN_COPY.fullmatch(name)
    }
    return hashlib.sha256(_message(content)).hexdigest()


def _holds(stated: dict[str, Any]) -> bool:
    try:
        signature = base64.b64decode(stated["signature"], validate=True)
        return signing.is_signed_by(stated["signer"], signature, _message(stated["members"]))
    except (AttributeError, KeyError, TypeError, ValueError):
        return False


def _message(digests: Mapping[str, str]) -> bytes:
    listing = (f"{digest}  {name}\n" for name, digest in sorted(digests.items()))
    return (_CONTEXT + "".join(listing)).encode()
