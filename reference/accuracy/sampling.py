"""Reading an image at a coordinate that was itself rounded, and so is known only to lie in an interval.

A pixel that is picked may be any that the interval reaches. A weighted mean moves with its coordinate, by at most
the interval's half-width times the difference between the greatest and the least pixel in reach.
"""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from clconform.reference.accuracy.accepted import Accepted, limits
from clconform.reference.accuracy.traits import Traits
from clconform.reference.depths import Array, DType

SINGLE = np.dtype(np.float32)
# This covers products of two errors, and our own rounding when we work in a wider type than the kernel.
_MARGIN = 1 + 2.0**-8


def one_rounding(dtype: DType, traits: Traits) -> float:
    """The most by which one rounding changes a value, as a share of its size."""
    return float(np.finfo(dtype).eps) / (2 if traits.round_to_nearest or dtype != SINGLE else 1)


def one_division(dtype: DType, traits: Traits) -> float:
    return max(traits.ulps("divide", dtype) * float(np.finfo(dtype).eps), one_rounding(dtype, traits))


class Latitude(NamedTuple):
    """Errors beyond those of floating point. Only an allowance asks for any."""

    coordinate: float = 0  # in pixels
    weights: float = 0  # the sum of the weights' errors
    truncation: float = 0  # what may be lost from an integer result before it is rounded


NO_LATITUDE = Latitude()


class Coordinates(NamedTuple):
    """Places along one axis, each of which a kernel may have moved by `reach` either way."""

    place: Array
    reach: Array

    def floors(self, lowest: int, highest: int) -> tuple[Array, Array]:
        """The least and the greatest whole number that each may be rounded down to, kept within limits."""
        first, last = (np.floor(np.clip(self.place + side, lowest, highest)) for side in (-self.reach, self.reach))
        return first.astype(np.intp), last.astype(np.intp)


def picked(fetch: Callable[[Array, Array], Array], rows: tuple[Array, Array], cols: tuple[Array, Array]) -> Accepted:
    """Any pixel from the first to the last of the rows and columns. Where there are more than two, anything."""
    choices = [[first] if np.array_equal(first, last) else [first, last] for first, last in (rows, cols)]
    accepted = reduce(or_, (Accepted.exactly(fetch(y, x)) for y in choices[0][::-1] for x in choices[1][::-1]))
    lost = (rows[1] - rows[0] > 1) | (cols[1] - cols[0] > 1)
    return accepted | Accepted.anything(lost[..., None], accepted.lo) if lost.any() else accepted


class Blend(NamedTuple):
    """Weighted means of pixels, and the least and greatest pixel in reach of each."""

    mean: Array
    least: Array
    greatest: Array


class Errors(NamedTuple):
    """How far a kernel's weighted mean may lie from the exact one."""

    moved: Array | float  # the share of the weight that may have moved from one pixel to another
    relative: Array | float  # all other errors, as a share of the largest pixel in reach
    terms: int  # how many pixels may be added up before the sum is scaled
    truncation: float = 0

    @classmethod
    def bilinear(cls, moved: Array, dtype: DType, traits: Traits, latitude: Latitude) -> "Errors":
        """`a + t * (b - a)` along each axis errs the most: its difference and its product may be twice the largest
        pixel, so they count as two roundings each. Four weighted terms meet only seven roundings."""
        return cls(moved, 10 * one_rounding(dtype, traits) + latitude.weights, 4, latitude.truncation)


def blended(
    blend: Callable[[Callable[[Array], Array]], Blend], errors: Errors, dtype: DType, traits: Traits
) -> Accepted:
    """What may be stored in an image of `dtype`. `blend(read)` takes the means of the pixels as `read` gives them.

    Its arrays have the shape (channels, rows, cols), in which NumPy spreads a pixel's weight over them fastest.
    """
    if dtype.kind != "f":
        means = blend(lambda pixels: pixels)
        _, error = _size_and_error(means, errors, _MARGIN)
        bounds = means.mean - (error + errors.truncation), means.mean + error, means.mean
        low, high, ideal = (_interleaved(np.rint(np.clip(each, *limits(dtype))), dtype) for each in bounds)
        return Accepted(low, high, ideal=ideal)

    info = np.finfo(dtype)
    means = blend(lambda pixels: np.where(np.isfinite(pixels), pixels, 0))
    # We work in doubles, so on doubles our own error can be as large as the kernel's.
    size, error = _size_and_error(means, errors, _MARGIN if dtype == SINGLE else 2)
    underflow = float(info.smallest_normal if traits.flushes(dtype) else info.smallest_subnormal)
    error += (size > 0) * (3 * errors.terms * underflow)
    low, high = means.mean - error, means.mean + error
    if not (is_finite := np.isfinite(means.mean)).all():  # our own sum overflowed, beside the largest double
        low, high = np.where(is_finite, low, means.least - error), np.where(is_finite, high, means.greatest + error)
    low, high, ideal = (_interleaved(each, dtype) for each in (low, high, means.mean))
    low, high = np.where(low == 0, -0.0, low), np.where(high == 0, 0.0, high)

    # An infinity or NaN spoils a mean in which it has weight, and may spoil one in whose reach it is.
    spoilt = blend(lambda pixels: (~np.isfinite(pixels)).view(np.uint8))
    may_overflow = size > float(info.max) / (errors.terms * _MARGIN)
    may_spoil = _interleaved((spoilt.greatest > 0) | may_overflow, bool)
    if not may_spoil.any():
        return Accepted(low, high, ideal=ideal)
    if traits.lacks_inf_nan(dtype):
        return Accepted(low, high, ideal=ideal) | Accepted.anything(may_spoil, ideal)
    must_spoil = _interleaved(spoilt.mean > errors.moved + errors.relative, bool)
    low, high, ideal = (np.where(must_spoil, np.nan, each) for each in (low, high, ideal))
    return Accepted(low, high, ideal=ideal) | not_finite(may_spoil, low)


def not_finite(where: Array, otherwise: Array) -> Accepted:
    """NaN or either infinity `where` true, and exactly `otherwise` elsewhere."""
    upward, downward = (np.where(where, infinity, otherwise) for infinity in (np.inf, -np.inf))
    return Accepted(upward, upward, where) | Accepted.exactly(downward)


def _interleaved(planes: Array, dtype: npt.DTypeLike) -> Array:
    return np.stack(list(planes), axis=-1, dtype=dtype, casting="unsafe")


def _size_and_error(means: Blend, errors: Errors, margin: float) -> tuple[Array, Array]:
    least, greatest = means.least.astype(np.float64), means.greatest.astype(np.float64)
    size, moved = np.maximum(greatest, -least), errors.moved * margin
    # The difference itself might overflow.
    return size, moved * greatest - moved * least + errors.relative * margin * size
