"""Fidelity results as a W3C Verifiable Credential 2.0, secured as a JWT (vc+jwt)."""

import json
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from joserfc import jws
from joserfc.errors import JoseError
from joserfc.jwk import OKPKey

from ipse import signing
from ipse.errors import InputError

MAX_CHARACTERS = 20_000_000
# Two honest clocks may differ by this much.
SKEW_SECONDS = 60

_CONTEXT = "https://www.w3.org/ns/credentials/v2"
_OWN_TERMS = "https://www.w3.org/ns/credentials/undefined-terms/v2"
_TYPES = ["VerifiableCredential", "FidelityCredential"]
# RFC 9864 renamed EdDSA; the keys and signatures are the same.
_ALGORITHMS = ("Ed25519", "EdDSA")


class _Registry(jws.JWSRegistry):
    """joserfc's own limits suit a login token, which is far smaller than a run's results."""

    max_header_length = 8192
    max_payload_length = MAX_CHARACTERS


_REGISTRY = _Registry(algorithms=_ALGORITHMS, strict_check_header=False)


@dataclass(frozen=True)
class VerifiedCredential:
    issuer: str
    results: list[Any]
    valid_until: float


def sign(results: Sequence[Mapping[str, Any]], seed: bytes, seconds: float) -> str:
    issuer, now = signing.did_of(seed), int(time.time())
    until = now + int(seconds)
    header = {"alg": "Ed25519", "typ": "vc+jwt", "cty": "vc", "kid": _key_id(issuer)}
    credential = {
        "@context": [_CONTEXT, _OWN_TERMS],
        "type": _TYPES,
        "issuer": issuer,
        "validFrom": iso(now),
        "validUntil": iso(until),
        "credentialSubject": {"fidelityResults": list(results)},
        "iss": issuer,
        "iat": now,
        "exp": until,
    }
    key = OKPKey.import_key(signing.private_key(seed))
    payload = json.dumps(credential, separators=(",", ":"))
    return jws.serialize_compact(header, payload, key, registry=_REGISTRY)


def verify(token: str, trusted: Collection[str]) -> VerifiedCredential:
    """The content of a credential that one of `trusted` signed. No key is taken from the token."""
    keys = {did: OKPKey.import_key(signing.public_key(did)) for did in trusted}
    token = "".join(token.split())  # Mail and terminals wrap long lines.
    if token.count(".") != 2 or len(token) > MAX_CHARACTERS:
        raise _refused("is not a whole JWT", "give what `ipse credential sign` printed")
    try:
        signed = jws.extract_compact(token.encode(), registry=_REGISTRY)
        header = _checked(signed.headers())
        signers = [d for d in keys if jws.validate_compact(signed, keys[d], registry=_REGISTRY)]
        credential = json.loads(signed.payload) if signers else None
    except InputError:
        raise
    except (JoseError, ValueError, RecursionError):
        raise _refused("is damaged") from None
    if not signers:
        raise _refused("was altered, or is not signed by a trusted key", "check the key")
    if not isinstance(credential, dict):
        raise _refused("is damaged")
    signer = signers[0]
    issuer = credential.get("issuer")
    issuer = issuer.get("id") if isinstance(issuer, dict) else issuer
    named = (issuer, credential.get("iss", signer), str(header.get("kid")).partition("#")[0])
    if named != (signer,) * 3:
        raise _refused("names an issuer other than the key that signed it")
    return VerifiedCredential(signer, _results(credential), _valid_until(credential))


def jwk(did: str) -> dict[str, Any]:
    return OKPKey.import_key(signing.public_key(did)).as_dict(kid=_key_id(did))


def iso(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _checked(header: object) -> dict[str, Any]:
    if not isinstance(header, dict) or header.get("alg") not in _ALGORITHMS:
        raise _refused("is not signed with Ed25519")
    if header.get("typ") not in ("vc+jwt", "application/vc+jwt") or "crit" in header:
        raise _refused("is not a plain vc+jwt")
    return header


def _results(credential: dict[str, Any]) -> list[Any]:
    match credential:
        case {
            "@context": [context, *_],
            "type": list(types),
            "credentialSubject": {"fidelityResults": list(results)},
        } if context == _CONTEXT and all(kind in types for kind in _TYPES):
            if not credential.keys() & {"vc", "vp"}:
                return results
    raise _refused("is not a version 2 credential of fidelity results")


def _valid_until(credential: dict[str, Any]) -> float:
    starts, ends = (
        [_moment(credential[key]) for key in keys if key in credential]
        for keys in (("validFrom", "nbf"), ("validUntil", "exp"))
    )
    if not ends:
        raise _refused("has no end to its validity")
    if starts and max(starts) > time.time() + SKEW_SECONDS:
        raise _refused(f"is not valid until {iso(max(starts))}", "check this machine's clock")
    if min(ends) <= time.time():
        raise _refused(f"expired at {iso(min(ends))}")
    return min(ends)


def _moment(value: Any) -> float:
    try:
        if not isinstance(value, str):
            return datetime.fromtimestamp(value, UTC).timestamp()
        if (moment := datetime.fromisoformat(value)).tzinfo:
            return moment.astimezone(UTC).timestamp()
    except (TypeError, ValueError, OverflowError, OSError):
        pass
    raise _refused("has a date that cannot be read, or has no time zone")


def _key_id(did: str) -> str:
    return f"{did}#{did.removeprefix('did:key:')}"


def _refused(cause: str, way_out: str = "ask its issuer for a new one") -> InputError:
    return InputError(f"The credential {cause}; {way_out}.")
