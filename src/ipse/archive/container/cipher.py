"""soul-protocol's encryption of a member, as a stream: salt, nonce, AES-256-GCM text, tag."""

import itertools
import secrets
from collections.abc import Iterable, Iterator

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from ipse.archive.container.names import MAX_SALTS
from ipse.errors import InputError

_SALT, _NONCE, _TAG = 16, 12, 16


class Password:
    """A password, and the keys derived from it.

    Deriving one is slow on purpose, so all members that it writes share one salt. That is safe
    because each has a random nonce, and a guess costs one derivation however many salts there are.
    """

    def __init__(self, password: str) -> None:
        if not isinstance(password, str) or not password:
            raise InputError("The password must be a string that is not empty.")
        self._password = password.encode("utf-8", "surrogatepass")
        self._keys: dict[bytes, bytes] = {}
        self._salt = secrets.token_bytes(_SALT)

    def encrypt(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        nonce = secrets.token_bytes(_NONCE)
        encryptor = self._cipher(self._salt, nonce).encryptor()
        yield self._salt + nonce
        yield from map(encryptor.update, chunks)
        yield encryptor.finalize() + encryptor.tag

    def decrypt(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Raises InvalidTag at the end, so nothing may be kept until then."""
        head = next(chunks, b"")
        if len(head) < _SALT + _NONCE + _TAG:
            raise InvalidTag
        decryptor = self._cipher(head[:_SALT], head[_SALT : _SALT + _NONCE]).decryptor()
        tail = b""
        for chunk in itertools.chain([head[_SALT + _NONCE :]], chunks):
            data = tail + chunk
            tail = data[-_TAG:]
            yield decryptor.update(data[:-_TAG])
        yield decryptor.finalize_with_tag(tail)

    def _cipher(self, salt: bytes, nonce: bytes) -> Cipher[modes.GCM]:
        if salt not in self._keys:
            if len(self._keys) == MAX_SALTS:
                raise InputError(
                    f"The archive is encrypted with more than {MAX_SALTS} salts, which is the"
                    " limit; export it again without a password."
                )
            self._keys[salt] = Scrypt(salt, 32, n=2**17, r=8, p=1).derive(self._password)
        return Cipher(algorithms.AES(self._keys[salt]), modes.GCM(nonce))
