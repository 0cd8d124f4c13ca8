"""How far a result may lie from that of a user's reference."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, saturate
from clconform.reference.accuracy.rounding import from_ordinal, narrow, ordinal
from clconform.reference.depths import Array, DType
from clconform.reports.errors import CannotRun

MOST_ULPS = 2**40
# By the size of a float. Each leaves room for a sum of some dozens of rounded terms that are near 1.
_USUAL = {2: 2e-3, 4: 1e-5, 8: 1e-12}


@dataclass(frozen=True)
class Tolerance:
    """A value is right within `atol + rtol * |reference|`, and a float also within `ulps` units in the last place."""

    atol: float = 0
    rtol: float = 0
    ulps: int = 0

    def __post_init__(self) -> None:
        for name, value in (("atol", self.atol), ("rtol", self.rtol)):
            if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
                raise CannotRun(f"{name} must be a finite number, 0 or more, not {value!r}")
        if not isinstance(self.ulps, Integral) or not 0 <= int(self.ulps) <= MOST_ULPS:
            raise CannotRun(f"ulps must be a whole number from 0 to {MOST_ULPS:,}, not {self.ulps!r}")

    @classmethod
    def stated(cls, atol: float | None, rtol: float | None, ulps: int | None) -> "Tolerance | None":
        """None if no part is given, so that the default holds."""
        return None if (atol, rtol, ulps) == (None, None, None) else cls(atol or 0, rtol or 0, ulps or 0)

    @classmethod
    def usual(cls, dtype: DType) -> "Tolerance":
        return cls(_USUAL[dtype.itemsize], _USUAL[dtype.itemsize]) if dtype.kind == "f" else cls()

    def in_words(self, dtype: DType) -> str:
        linear = " + ".join(f"{name} {size:g}" for name, size in (("atol", self.atol), ("rtol", self.rtol)) if size)
        parts = [*([linear] if linear else []), *([f"{self.ulps} ULP"] if self.ulps and dtype.kind == "f" else [])]
        return f"within {' or '.join(parts)}" if parts else "exactly"

    def around(self, ideal: Array, flushes: bool = False) -> Accepted:
        """Any NaN matches any NaN, and either zero the other. With `flushes`, a denormal counts as zero."""
        if ideal.dtype.kind != "f" and not (self.atol or self.rtol):
            return Accepted.exactly(ideal)
        with np.errstate(all="ignore"):
            lo, hi = self._float_bounds(ideal, flushes) if ideal.dtype.kind == "f" else self._integer_bounds(ideal)
        return Accepted(lo, hi, ideal=ideal)

    def _integer_bounds(self, ideal: Array) -> tuple[Array, Array]:
        wide = widened(ideal)
        margin = np.floor(self.atol + self.rtol * np.abs(wide))
        return saturate(wide - margin, ideal.dtype), saturate(wide + margin, ideal.dtype)

    def _float_bounds(self, ideal: Array, flushes: bool) -> tuple[Array, Array]:
        dtype, info = ideal.dtype, np.finfo(ideal.dtype)
        lo = hi = ideal
        if self.atol or self.rtol:
            wide = widened(ideal)
            margin = self.atol + self.rtol * np.abs(wide)
            lo = narrow(np.maximum(wide - margin, info.min), dtype).up()
            hi = narrow(np.minimum(wide + margin, info.max), dtype).down()
        if ulps := int(self.ulps):
            position = ordinal(ideal)
            least, most = map(int, ordinal(np.array([info.min, info.max], dtype)))
            below = np.maximum(position.astype(np.int64), least + ulps) - ulps
            above = np.minimum(position.astype(np.int64), most - ulps) + ulps
            lo = np.minimum(lo, from_ordinal(below.astype(position.dtype), dtype))
            hi = np.maximum(hi, from_ordinal(above.astype(position.dtype), dtype))
        zero = np.nextafter(info.smallest_normal, dtype.type(0)) if flushes else dtype.type(0)
        lo, hi = np.where(np.abs(lo) <= zero, -zero, lo), np.where(np.abs(hi) <= zero, zero, hi)
        finite = np.isfinite(ideal)
        return np.where(finite, lo, ideal), np.where(finite, hi, ideal)


def widened(values: Array) -> Array:
    """As floats that hold each value exactly."""
    return values.astype(np.longdouble if values.dtype.kind != "f" and values.itemsize == 8 else np.float64)
