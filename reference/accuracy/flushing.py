"""The separate outcomes of a value on a device that may flush denormals to zero.

By "Edge Case Behavior in Flush To Zero Mode", each denormal operand or result is either kept or replaced by a
zero of either sign. Nothing in between is allowed. Few elements are affected, so only those are stored.
"""

from dataclasses import dataclass

import numpy as np

from clconform.reference.accuracy.rounding import from_ordinal, ordinal
from clconform.reference.depths import Array, DType

# A sum of n denormals has 2^n outcomes. Past this many, the highest ones are joined into one range.
_MOST_OUTCOMES = 8


def may_be_denormal(lo: Array, hi: Array, dtype: DType) -> Array:
    smallest = np.finfo(dtype).smallest_normal
    found: Array = (lo < smallest) & (hi > -smallest) & ((lo != 0) | (hi != 0))
    return found


@dataclass(frozen=True)
class Outcomes:
    """Several ranges for each affected element of an array."""

    where: Array  # which elements are affected
    # Shape (4, outcomes, affected elements): the low and high bounds, then those that hold if no step follows.
    bounds: Array
    nan: Array  # for each affected element, whether it may be NaN

    def with_zeros(self, dtype: DType) -> "Outcomes":
        """Adds both zeros for each element that may be a denormal of this type."""
        tiny = may_be_denormal(self.bounds[0], self.bounds[1], dtype).any(axis=0)
        zeros = [np.where(tiny, zero, self.bounds[:, :1]) for zero in (-0.0, 0.0)]
        return Outcomes(self.where, np.concatenate([self.bounds, *zeros], axis=1), self.nan)

    def merged(self) -> "Outcomes":
        """Joins ranges that overlap. An element with fewer ranges than another repeats its last."""
        # `nan` already stands for an outcome that is NaN, so a number takes its place if there is one.
        bounds, is_nan = self.bounds, np.isnan(self.bounds[0])
        if is_nan.any():
            bounds = np.where(is_nan, bounds[:, is_nan.argmin(axis=0), np.arange(len(self.nan))][:, None], bounds)
        ranges = ordinal(bounds)
        order = ranges[0].T.argsort(axis=1) * len(self.nan) + np.arange(len(self.nan))[:, None]
        ranges = ranges.reshape(4, -1).take(order, axis=1)  # each element's ranges in a row, lowest first
        starts = np.ones(ranges.shape[1:], bool)
        starts[:, 1:] = ranges[0, :, 1:] > np.maximum.accumulate(ranges[1], axis=1)[:, :-1]
        starts &= starts.cumsum(axis=1) <= _MOST_OUTCOMES
        first, counts = np.flatnonzero(starts), starts.sum(axis=1)
        ends = zip((np.minimum, np.maximum) * 2, ranges, strict=True)
        joined = np.stack([extreme.reduceat(end.ravel(), first) for extreme, end in ends])
        chosen = counts.cumsum() - counts + np.minimum(np.arange(counts.max())[:, None], counts - 1)
        return Outcomes(self.where, from_ordinal(joined.take(chosen, axis=1), self.bounds.dtype), self.nan)

    def spread(self, values: Array, others: Array) -> Array:
        """A whole array: `values` at the affected elements, and `others` elsewhere."""
        whole = np.broadcast_to(others, self.where.shape).copy()
        whole[self.where] = values
        return whole
