"""Ed25519 signatures, with a public key written as a `did:key`."""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from ipse.errors import InputError

_PREFIX = "did:key:z"
_ED25519 = b"\xed\x01"
_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_DIGITS = 47


def private_key(seed: bytes) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(seed)


def sign(seed: bytes, message: bytes) -> bytes:
    return private_key(seed).sign(message)


def is_signed_by(did: str, signature: bytes, message: bytes) -> bool:
    try:
        public_key(did).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def did_of(seed: bytes) -> str:
    public = private_key(seed).public_key().public_bytes_raw()
    number = int.from_bytes(_ED25519 + public)
    return _PREFIX + "".join(_BASE58[number // 58**n % 58] for n in reversed(range(_DIGITS)))


def public_key(did: str) -> Ed25519PublicKey:
    digits = did.removeprefix(_PREFIX)
    if did.startswith(_PREFIX) and len(digits) == _DIGITS and set(digits) <= set(_BASE58):
        number = sum(_BASE58.index(digit) * 58**n for n, digit in enumerate(reversed(digits)))
        if number >> 256 == int.from_bytes(_ED25519):
            return Ed25519PublicKey.from_public_bytes(number.to_bytes(34)[2:])
    raise InputError(f"{did!r:.70} is not an Ed25519 did:key; it should begin did:key:z6Mk.")
