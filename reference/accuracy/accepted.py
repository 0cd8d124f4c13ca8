"""The set of right answers for each element of an image."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from clconform.reference.accuracy.rounding import bits, narrow, ordinal
from clconform.reference.depths import Array, DType


@cache
def limits(dtype: DType) -> tuple[float, float]:
    if dtype.kind == "f":
        return -np.inf, np.inf
    info = np.iinfo(dtype)
    return info.min, info.max


def saturate(values: Array, dtype: DType) -> Array:
    """Convert as OpenCV intends: round half to even, then clamp. NaN becomes 0 in an integer."""
    if dtype.kind == "f":
        if dtype == np.float16 and values.dtype == np.longdouble:  # NumPy would round twice
            values = narrow(values, np.dtype(np.float64)).odd()
        with np.errstate(over="ignore"):  # a float saturates to infinity
            return values.astype(dtype)
    low, high = limits(dtype)
    if values.dtype.kind in "iu":
        own_low, own_high = limits(values.dtype)
        low, high = max(low, own_low), min(high, own_high)
    elif values.dtype.kind == "f":
        values = np.rint(values, dtype=np.promote_types(values.dtype, np.float64))
        values[np.isnan(values)] = 0
        if dtype.itemsize == 8:  # no double equals the largest 64-bit integer
            values = values.astype(np.longdouble)
    else:  # booleans, or Python's unbounded integers
        values = values.astype(object)
    clamped: Array = np.minimum(np.maximum(values, low), high)
    return clamped.astype(dtype)


def _numbers(values: object) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"an answer must hold numbers, not values of type {array.dtype}")
    return array.astype(np.uint8) if array.dtype.kind == "b" else array


@dataclass(frozen=True)
class Accepted:
    """Each element may be anything from `lo` to `hi`, or whatever `also` accepts.

    In this order -0 is below +0.
    """

    lo: Array
    hi: Array
    # Where the true result may be NaN. A float may then be any NaN. An integer may be anything, because
    # before OpenCL 3.1 the specification only recommends that a saturating conversion turn NaN into 0.
    nan: Array | None = None
    ideal: Array | None = None  # the best answer, from which errors are measured; `lo` if None
    also: "Accepted | None" = None
    raw: bool = False  # the bounds are the bits of the destination's elements, not their values

    @classmethod
    def exactly(cls, values: Array) -> "Accepted":
        """These values, saturated to the destination's type. Any NaN matches any NaN."""
        values = _numbers(values)
        return cls(values, values)

    @classmethod
    def same_bits(cls, values: Array) -> "Accepted":
        """These bits, whatever they mean in the destination's type. A NaN must keep its sign and payload."""
        pattern = bits(_numbers(values))
        return cls(pattern, pattern, raw=True)

    @classmethod
    def anything(cls, where: Array, otherwise: Array) -> "Accepted":
        """Any value `where` true, and exactly `otherwise` elsewhere."""
        otherwise = _numbers(otherwise)
        low, high = (np.array(limit, otherwise.dtype) for limit in limits(otherwise.dtype))
        nan = where | np.isnan(otherwise)
        return cls(np.where(where, low, otherwise), np.where(where, high, otherwise), nan, otherwise)

    def __or__(self, other: "Accepted") -> "Accepted":
        if not isinstance(other, Accepted):
            raise ValueError(f"an Accepted can be joined only with another, not with a {type(other).__name__}")
        return replace(self, also=other if self.also is None else self.also | other)

    def for_image(self, dtype: DType, shape: tuple[int, ...]) -> "Accepted":
        """The same set, with every alternative in the destination's type and shape."""
        if self.also is None and self.lo.dtype == dtype and self.lo.shape == shape == self.hi.shape:
            return self
        first = self._broadcast(shape)._converted(dtype)
        return first if self.also is None else first | self.also.for_image(dtype, shape)

    def _broadcast(self, shape: tuple[int, ...]) -> "Accepted":
        """This alternative alone."""
        try:
            return self._each_array(lambda array: array if array.shape == shape else np.broadcast_to(array, shape))
        except ValueError:
            raise ValueError(f"an answer of shape {shape} has a part of shape {self.lo.shape}") from None

    def _each_array(self, change: Callable[[Array], Array]) -> "Accepted":
        lo = change(self.lo)
        nan = None if self.nan is None else change(self.nan)
        ideal = None if self.ideal is None else change(self.ideal)
        return Accepted(lo, lo if self.hi is self.lo else change(self.hi), nan, ideal, raw=self.raw)

    def _converted(self, dtype: DType) -> "Accepted":
        if self.raw:
            if self.lo.itemsize != dtype.itemsize:
                raise ValueError(f"same_bits got {self.lo.itemsize}-byte elements for a destination of {dtype}")
            return self if dtype.kind == "f" else self._each_array(lambda array: array.view(dtype))
        if self.lo.dtype == self.hi.dtype == dtype:
            return self
        converted = replace(self, nan=None)._each_array(lambda array: saturate(array, dtype))
        if self.nan is None:
            return converted
        if self.lo.dtype.kind != "f":
            return converted | Accepted.anything(self.nan, converted.lo)
        if dtype.kind == "f":
            return replace(converted, nan=self.nan)
        return converted | Accepted.exactly(np.where(self.nan, 0, converted.lo))

    def alternatives(self) -> Iterator["Accepted"]:
        yield self
        if self.also is not None:
            yield from self.also.alternatives()

    def rearranged(self, pick: Callable[[Array], Array]) -> "Accepted":
        """For the elements that `pick` takes from an array of this shape."""
        part = self._each_array(pick)
        return part if self.also is None else part | self.also.rearranged(pick)

    def rows(self, band: slice) -> "Accepted":
        return self.rearranged(lambda array: array[band])

    @property
    def most_bytes(self) -> int:
        """The memory that it holds at most, with the arrays that it makes and keeps when it is used."""
        own = self.lo.nbytes * (1 if self.is_exact else 6 if self.lo.dtype.kind == "f" else 4)
        return own if self.also is None else own + self.also.most_bytes

    @property
    def is_exact(self) -> bool:
        return self.lo is self.hi and self.also is None and self.nan is None

    @property
    def best(self) -> Array:
        return self.lo if self.ideal is None else self.ideal

    @property
    def may_be_nan(self) -> Array:
        return np.isnan(self.lo) if self.nan is None else self.nan

    @cached_property
    def _ordinals(self) -> tuple[Array, Array]:
        low, high = ordinal(self.lo), ordinal(self.hi)
        # Two NaNs of opposite signs would have every number between them.
        return low, np.where(np.isnan(self.lo), low, high) if self.lo.dtype.kind == "f" else high

    def _in_range(self, actual: Array) -> Array:
        if self.lo is self.hi:
            equal: Array = bits(actual) == bits(self.lo)
            return equal
        (low, high), position = self._ordinals, ordinal(actual)
        inside: Array = (position >= low) & (position <= high)
        return inside

    def contains(self, actual: Array) -> Array:
        actual = actual.view(self.lo.dtype)
        inside = self._in_range(actual)
        if self.lo.dtype.kind == "f":
            inside |= self.may_be_nan & np.isnan(actual)
        elif self.nan is not None:
            inside |= self.nan
        return inside if self.also is None else inside | self.also.contains(actual)

    def unchecked(self) -> Array:
        """Where no number would be rejected."""
        low, high = limits(self.lo.dtype)
        everything: Array = (self.lo == low) & (self.hi == high)
        if self.nan is not None and self.lo.dtype.kind != "f":
            everything |= self.nan
        return everything if self.also is None else everything | self.also.unchecked()

    def deviations(self, actual: Array) -> Array | None:
        """Where a NaN became an integer other than the recommended 0."""
        if self.nan is None or self.lo.dtype.kind == "f":
            return None
        deviating: Array = self.nan & (actual != 0) & ~self._in_range(actual)
        return deviating

    def rejected_values(self) -> Array:
        """Values outside the set, where there are any, so that a pixel never written cannot pass."""
        # A scrambled answer is unlike anything that a faulty kernel would compute.
        scramble = int.from_bytes(b"\x5a" * self.lo.itemsize)
        values: Array = (bits(self.lo) ^ scramble).view(self.lo.dtype)
        if self.is_exact:
            return values
        for edge, step in ((self.hi, 1), (self.lo, -1), (self.lo, 1), (self.hi, -1)):
            with np.errstate(invalid="ignore"):  # some of them are signalling NaNs
                accepted = self.contains(values)
            if not accepted.any():
                break
            values = np.where(accepted, (bits(edge) + step).view(edge.dtype), values)
        return values

    def worst_error(self, actual: Array, counted: Array | None) -> tuple[float, float]:
        """The largest distance from the ideal, and the distance allowed there, in ULP or integer steps."""
        actual, ideal = actual.view(self.lo.dtype), self.best
        measurable = actual != ideal
        if counted is not None:
            measurable &= counted
        if self.also is not None:
            measurable &= ~self.also.contains(actual) | self._in_range(actual)
        if actual.dtype.kind == "f":
            measurable &= np.isfinite(actual) & np.isfinite(ideal)
        elif self.nan is not None:
            measurable &= ~self.nan
        differing = np.flatnonzero(measurable)
        if not differing.size:
            return 0.0, 0.0
        got, wanted = ordinal(actual.take(differing)), ordinal(ideal.take(differing))
        # Unsigned, because the distance between two doubles can pass 2^63.
        distance = np.maximum(got, wanted).astype(np.uint64) - np.minimum(got, wanted).astype(np.uint64)
        worst = distance.argmax()
        bound = self._ordinals[int(got[worst] > wanted[worst])].flat[differing[worst]]
        return float(distance[worst]), float(abs(int(bound) - int(wanted[worst])))
