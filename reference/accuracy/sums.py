"""A sum of many terms, which a kernel may add in any order and any grouping.

With rounding to nearest, a sum of n terms errs by at most (n - 1) u times the sum of their sizes, where u is half
an epsilon (Jeannerod and Rump, 2013). Each further rounding that a term meets costs another factor of 1 + u.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clconform.reference.accuracy import rounding
from clconform.reference.accuracy.interval import Interval, wider
from clconform.reference.accuracy.traits import Traits
from clconform.reference.depths import Array, DType

AddUp = Callable[[Array], Array]

# Our own sums, in the wider type, err by under 1/256 of what the kernel's may.
_WITH_OUR_ERROR = 1 + 2.0**-8


class Totals(NamedTuple):
    """What the rule needs to know about the terms of each sum."""

    finite: Array  # the sum of the finite terms, in the wider type
    size: Array  # the sum of their absolute values
    special: Array | None = None  # the sum of the other terms: 0, an infinity or NaN

    @classmethod
    def of(cls, values: Array, dtype: DType, add_up: AddUp, add_up_sizes: AddUp | None = None) -> "Totals":
        """`add_up` is any linear function, such as `np.cumsum`. If it has negative weights, `add_up_sizes` is the
        same with their absolute values. `dtype` is the type that the kernel adds in."""
        wide, special = values.astype(wider(dtype)), None
        if values.dtype.kind == "f" and not (is_finite := np.isfinite(values)).all():
            special = add_up(np.where(is_finite, 0, values).astype(np.float64))
            wide[~is_finite] = 0
        finite = add_up(wide)
        if add_up_sizes is None and not (wide < 0).any():
            return cls(finite, finite, special)
        return cls(finite, (add_up_sizes or add_up)(np.abs(wide)), special)


def sum_in_any_order(
    totals: Totals,
    count: int | Array,
    dtype: DType,
    traits: Traits,
    *,
    roundings: int = 0,
    grain: float | Array = 0,
    gain: float = 1,
) -> Interval:
    """Sums of `count` terms each, added in `dtype` or a wider type.

    `roundings` is how many roundings, other than additions, a term may meet: one for its product with a weight,
    one more if that weight is itself rounded, and so on. `grain` is a power of two of which every term and factor
    is known to be a whole multiple, such as 1 for integers; a sum that is small enough is then exact. `gain` is
    the most that a value is multiplied by after it may have underflowed.
    """
    info, (finite, size, special) = np.finfo(dtype), totals
    truncates = dtype == np.float32 and not traits.round_to_nearest
    unit = float(info.eps) / (1 if truncates else 2)
    additions = np.maximum(count - 1, 0)
    from_additions = additions * unit if truncates else np.log1p(additions * unit)
    error = size * (np.expm1(from_additions + roundings * unit) * _WITH_OUR_ERROR)
    if traits.flushes(dtype) or roundings:  # an addition that underflows is exact, unless it is flushed
        lost = float(info.smallest_normal if traits.flushes(dtype) else info.smallest_subnormal)
        error = error + (size > 0) * size.dtype.type(lost) * (count * (roundings + 2) * max(gain, 1))
    if np.any(grain):
        is_exact = (size <= grain * 2.0 ** (info.nmant + 1)) & (grain >= info.smallest_normal)
        error = np.where(is_exact, 0, error)
    low, high, nan = finite - error, finite + error, np.zeros(finite.shape, bool)

    if special is not None or not (size + error <= info.max).all():
        # The terms of one sign may be added first, and overflow although the whole sum would not.
        rises, falls = (size / 2 + sign * finite / 2 + error > info.max for sign in (1, -1))
        low, high = np.where(falls, -np.inf, low), np.where(rises, np.inf, high)
        if special is not None:
            rises, falls = rises | (special == np.inf), falls | (special == -np.inf)
            low, high, finite = (np.where(special == 0, each, special) for each in (low, high, finite))
        nan = (rises & falls) | np.isnan(finite)
        if traits.lacks_inf_nan(dtype):
            nan |= rises | falls
            low, high = np.where(nan, -np.inf, low), np.where(nan, np.inf, high)

    least, greatest = rounding.narrow(low, dtype), rounding.narrow(high, dtype)
    last = least.nearest, greatest.nearest
    return Interval(least.down(), greatest.up(), last, nan, finite.astype(np.float64), traits)
