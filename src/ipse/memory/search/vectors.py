"""Embeddings at one byte a dimension, with their signs alone as a coarse first pass.

Nothing here calls BLAS, whose idle threads spin and would slow the encoder that runs next.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipse.errors import InputError
from ipse.memory.search.entry import Floats, Mask, Rows

# A few memories on one subject say little about what an unrelated memory would score.
_UNSEEN_ROWS = 30


def with_room(column: NDArray[Any], size: int) -> NDArray[Any]:
    """The column, or a longer copy if it has fewer than `size` rows. New rows are zero."""
    if size <= len(column):
        return column
    longer = np.zeros((size + size // 2, *column.shape[1:]), column.dtype)
    longer[: len(column)] = column
    return longer


class Vectors:
    """One embedding for each row. A row with none holds zeros, and so is similar to nothing."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self._codes = np.zeros((0, dimensions), np.int8)
        self._scales = np.zeros(0, np.float32)
        self._signs = [np.zeros(0, np.uint64) for _ in range(-(-dimensions // 64))]
        self._sum = np.zeros(dimensions)
        self._count = 0

    def reserve(self, size: int) -> None:
        self._codes = with_room(self._codes, size)
        self._scales = with_room(self._scales, size)
        self._signs = [with_room(word, size) for word in self._signs]

    def put(self, rows: Rows, matrix: Floats) -> None:
        peaks = np.abs(matrix).max(axis=1, keepdims=True)
        codes = np.rint(matrix / np.where(peaks > 0, peaks, 1) * 127).astype(np.float32)
        lengths = np.linalg.norm(codes, axis=1)
        self._codes[rows] = codes
        self._scales[rows] = (lengths > 0) / np.maximum(lengths, 1)
        for word, bits in zip(self._signs, _pack(matrix > 0).T, strict=True):
            word[rows] = bits
        self._tally(rows, 1)

    def clear(self, rows: Rows) -> None:
        self._tally(rows, -1)
        self._codes[rows] = 0
        self._scales[rows] = 0

    def keep(self, rows: Rows) -> None:
        """Drop the other rows, and number these from 0."""
        self._codes, self._scales = self._codes[rows], self._scales[rows]
        self._signs = [word[rows] for word in self._signs]

    def cosines(self, unit: Floats, rows: Rows) -> Floats:
        """The cosines of these rows with the query, right to about 0.002."""
        products: Floats = np.einsum("ij,j->i", self._codes[rows].astype(np.float32), unit)
        return np.asarray(np.clip(products * self._scales[rows], -1, 1))

    def between(self, rows: Rows, others: Rows) -> Floats:
        """Cosines, with a line for each of `rows` and a column for each of `others`."""
        left, right = (self._codes[each] * self._scales[each, None] for each in (rows, others))
        return np.asarray(np.einsum("ik,jk->ij", left, right))

    def rough_cosines(self, unit: Floats, size: int) -> Floats:
        """For every row, from how many signs it shares with the larger half of the query."""
        strong = np.abs(unit) >= np.median(np.abs(unit))
        signs, masks = _pack(np.stack([unit > 0, strong]))
        differing = np.zeros(size, np.uint16)
        for word, sign, mask in zip(self._signs, signs, masks, strict=True):
            differing += np.bitwise_count((word[:size] ^ sign) & mask)
        rough: Floats = 1 - differing * np.float32(2 / np.count_nonzero(strong))
        rough *= self._scales[:size] > 0
        return rough

    def background(self, unit: Floats) -> float:
        """The cosine of a typical row: the query's score against unrelated text."""
        return max(0.0, float((self._sum * unit).sum()) / (self._count + _UNSEEN_ROWS))

    def _tally(self, rows: Rows, sign: int) -> None:
        scales = self._scales[rows]
        self._sum += sign * np.einsum("ij,i->j", self._codes[rows], scales, dtype=np.float64)
        self._count += sign * int(np.count_nonzero(scales))


def stack(vectors: Sequence[Floats], dimensions: int) -> Floats:
    if not dimensions or any(np.shape(vector) != (dimensions,) for vector in vectors):
        raise InputError(
            f"A vector does not have this index's {dimensions} dimensions; "
            "re-index after changing the embedding model."
        )
    matrix = np.array(vectors, np.float32)
    if not np.isfinite(matrix).all():
        raise InputError("A vector holds a value that is not finite; embed its text again.")
    return matrix


def _pack(bits: Mask) -> NDArray[np.uint64]:
    packed = np.zeros((len(bits), -(-bits.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1)
    return packed.view(np.uint64)
