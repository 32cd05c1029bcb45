"""Read the little that ipse needs from a GGUF file. gguf.GGUFReader takes seconds to do so."""

import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from ipse.errors import ModelError
from ipse.wire.values import count, items

_SCALARS = {
    0: "B",
    1: "b",
    2: "H",
    3: "h",
    4: "I",
    5: "i",
    6: "f",
    7: "?",
    10: "Q",
    11: "q",
    12: "d",
}
_STRING, _ARRAY = 8, 9
_UNKNOWN, _CONTROL, _USER_DEFINED = 2, 3, 4
_MAX_KEYS = 10_000
_MAX_ITEMS = 2_000_000
_MAX_HEADER_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Header:
    window: int
    control_tokens: tuple[str, ...]


def read_header(path: Path) -> Header:
    try:
        with path.open("rb") as file:
            metadata = _Reader(file).metadata()
    except OSError as error:
        raise ModelError(f"Cannot read {path} ({error.strerror}); check the path.") from error
    except ValueError as error:
        raise ModelError(f"{path} is not a whole GGUF file; download it again.") from error

    window = count(metadata.get(f"{metadata.get('general.architecture')}.context_length"))
    tokens = items(metadata.get("tokenizer.ggml.tokens"))
    if not window or not tokens:
        raise ModelError(f"{path} holds no language model; choose the GGUF file of a chat model.")
    kinds = items(metadata.get("tokenizer.ggml.token_type"))
    control = (
        token
        for token, kind in zip(map(str, tokens), kinds, strict=False)
        # Some models file their turn markers as user-defined, among runs of plain whitespace.
        if kind in (_UNKNOWN, _CONTROL) or (kind == _USER_DEFINED and token.startswith(("<", "[")))
    )
    return Header(window, tuple(control))


class _Reader:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._left = min(os.fstat(file.fileno()).st_size, _MAX_HEADER_BYTES)

    def metadata(self) -> dict[str, Any]:
        magic, version, _tensors, keys = self._unpack("4sIQQ")
        if magic != b"GGUF" or version not in (2, 3) or keys > _MAX_KEYS:
            raise ValueError("not GGUF")
        return {self._string(): self._value() for _ in range(keys)}

    def _value(self) -> Any:
        (kind,) = self._unpack("I")
        if kind != _ARRAY:
            return self._values(kind, 1)[0]
        return self._values(*self._unpack("IQ"))

    def _values(self, kind: int, length: int) -> list[Any]:
        if length > _MAX_ITEMS or kind not in (*_SCALARS, _STRING):
            raise ValueError("unreadable value")
        if kind == _STRING:
            return [self._string() for _ in range(length)]
        return list(self._unpack(f"{length}{_SCALARS[kind]}"))

    def _string(self) -> str:
        return self._take(int.from_bytes(self._take(8), "little")).decode(errors="replace")

    def _unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self._take(struct.calcsize(f"<{layout}")))

    def _take(self, size: int) -> bytes:
        self._left -= size
        if self._left < 0:
            raise ValueError("cut short")
        return self._file.read(size)
