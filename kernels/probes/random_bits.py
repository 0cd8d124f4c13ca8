"""Random numbers that no library's release can change, since baselines compare the cases made from them."""

import hashlib

import numpy as np

from clconform.reference.depths import Array, DType


class RandomBits:
    """SplitMix64, which needs no loop, started from a digest of a name."""

    def __init__(self, *name: object) -> None:
        self._next = int.from_bytes(hashlib.sha256(repr(name).encode()).digest()[:7])

    def words(self, count: int) -> Array:
        mixed = np.arange(self._next, self._next + count, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        self._next += count
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            mixed = (mixed ^ (mixed >> shift)) * np.uint64(factor)
        words: Array = mixed ^ (mixed >> 31)
        return words

    def patterns(self, count: int, dtype: DType) -> Array:
        """Any bits at all."""
        return self.words(count).astype(f"u{dtype.itemsize}").view(dtype)

    def between(self, count: int, low: int, high: int) -> Array:
        """Both ends can come."""
        return (self.words(count) % (high - low + 1)).astype(np.int64) + low

    def uniform(self, count: int, low: float, high: float) -> Array:
        values: Array = low + (high - low) * ((self.words(count) >> 11) * 2.0**-53)
        return values

    def signs(self, count: int) -> Array:
        return np.where(self.between(count, 0, 1), 1, -1)

    def choices(self, count: int, values: Array) -> Array:
        chosen: Array = values[self.between(count, 0, len(values) - 1)]
        return chosen

    def order(self, count: int) -> Array:
        return self.words(count).argsort(kind="stable")
