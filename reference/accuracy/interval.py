"""Interval arithmetic over whole arrays, by the OpenCL C specification's rules.

A compiler may fuse `a * b + c`, and a kernel may work in a wider type. So a value that feeds another step
is only known to lie between the two floats next to the exact result. The last step is rounded to nearest.
Where a result is exact the two floats are one, which is why exact ties stay exact.

The bounds are those that hold if no denormal is flushed. `with_flushing` keeps the other outcomes beside them.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import product
from operator import or_

import numpy as np

from clconform.reference.accuracy import rounding
from clconform.reference.accuracy.accepted import Accepted, saturate
from clconform.reference.accuracy.flushing import Outcomes, may_be_denormal
from clconform.reference.accuracy.traits import Traits
from clconform.reference.depths import Array, DType

Bounds = tuple[Array, Array]
AtMost = Callable[..., Array | bool]

# NumPy's own functions, in the wider type, are good to a few of its ULP: under 1/256 of one of ours.
_REFERENCE_ERROR = 2.0**-8


def wider(dtype: DType) -> DType:
    return np.dtype(np.float64 if dtype == np.float32 else np.longdouble)


@dataclass(slots=True)
class Interval:
    """The values that one step of a formula may take on a conforming device."""

    lo: Array
    hi: Array
    last: Bounds  # the tighter bounds that hold if no step follows
    nan: Array  # where it may be NaN; where it must be, the bounds are NaN too
    ideal: Array  # in double precision
    traits: Traits
    signed_zeros: bool = False  # whether the sign of a zero result is settled
    flushed: Outcomes | None = None  # every outcome of the elements that a flushed denormal may affect

    @classmethod
    def of(cls, values: Array, dtype: DType, traits: Traits) -> "Interval":
        """Pixels or constants, read into the working type."""
        if values.dtype.kind in "iu" and values.itemsize == 8:  # NumPy would compare them as doubles
            values = values.astype(np.longdouble)
        lo = hi = nearest = values.astype(dtype, copy=False)
        if not np.can_cast(values.dtype, dtype):
            rounded = rounding.narrow(values, dtype)
            if (rounded.too_high | rounded.too_low).any():
                lo, hi = rounded.down(), rounded.up()
        ideal = values.astype(np.float64, copy=False)
        read = cls(lo, hi, (nearest, nearest), np.isnan(nearest), ideal, traits, signed_zeros=True)
        return read._flushable(values.dtype if traits.flushes(values.dtype) else dtype)

    def _operand(self, other: "Interval | float") -> "Interval":
        return other if isinstance(other, Interval) else self.of(np.atleast_1d(other), self.lo.dtype, self.traits)

    @property
    def is_point(self) -> bool:
        return self.lo is self.hi

    def corners(self) -> list[Array]:
        """The values at which a function that is monotonic on each side of zero takes its extremes."""
        if self.is_point:
            return [self.lo]
        spans_zero = (self.lo <= 0) & (self.hi >= 0) & (rounding.bits(self.lo) != rounding.bits(self.hi))
        if not spans_zero.any():
            return [self.lo, self.hi]
        return [self.lo, self.hi, np.where(spans_zero, 0.0, self.lo), np.where(spans_zero, -0.0, self.lo)]

    def extent(self) -> Bounds:
        """The least and the greatest value, whatever is flushed."""
        if self.flushed is None:
            return self.lo, self.hi
        lows, highs = self.flushed.bounds[:2]
        return self.flushed.spread(_least(lows), self.lo), self.flushed.spread(_greatest(highs), self.hi)

    def __neg__(self) -> "Interval":
        return with_flushing(_negation, self)

    def __abs__(self) -> "Interval":
        return with_flushing(_magnitude, self)

    def __add__(self, other: "Interval | float") -> "Interval":
        return with_flushing(_sum, self, self._operand(other))

    def __sub__(self, other: "Interval | float") -> "Interval":
        return with_flushing(lambda a, b: _sum(a, _negation(b)), self, self._operand(other))

    def __mul__(self, other: "Interval | float") -> "Interval":
        return with_flushing(_product, self, self._operand(other))

    def __truediv__(self, other: "Interval | float") -> "Interval":
        return with_flushing(_quotient, self, self._operand(other))

    def __or__(self, other: "Interval") -> "Interval":
        """Either result, or anything between: for formulas that are equal in exact arithmetic."""
        either = _either(self, other)
        if not (affected := [x.flushed.where for x in (self, other) if x.flushed]):
            return either
        where = reduce(or_, affected, np.zeros(either.lo.shape, bool))
        parts = [x._outcomes(where) for x in (either, self, other)]
        bounds, nan = np.concatenate([part.bounds for part in parts], axis=1), parts[1].nan | parts[2].nan
        return replace(either, flushed=Outcomes(where, bounds, nan).merged())

    def where(self, condition: Array, other: "Interval | float") -> "Interval":
        """`other` where the condition holds, and this elsewhere."""
        other = self._operand(other)
        chosen = _chosen(condition, other, self)
        if not (affected := [x.flushed.where for x in (self, other) if x.flushed]):
            return chosen
        where = reduce(or_, affected, np.zeros(chosen.lo.shape, bool))
        mine, others = self._outcomes(where), other._outcomes(where)
        rows = np.arange(max(mine.bounds.shape[1], others.bounds.shape[1]))
        holds = np.broadcast_to(condition, where.shape)[where]
        bounds = np.where(holds, *(part.bounds.take(rows, axis=1, mode="clip") for part in (others, mine)))
        return replace(chosen, flushed=Outcomes(where, bounds, np.where(holds, others.nan, mine.nan)))

    def rounded(self) -> "Interval":
        """The value where no extra precision can be kept, as when a built-in function has returned it."""
        if self.lo.dtype == np.float32 and not self.traits.round_to_nearest:
            return self
        return with_flushing(lambda x: replace(x, lo=x.last[0], hi=x.last[1]), self)

    def stored(self, dtype: DType) -> Accepted:
        """What may be found in an image of this depth: rounded half to even and saturated."""
        accepted = self._stored_unflushed(dtype)
        flushed = (self if dtype == self.lo.dtype else self._flushable(dtype)).flushed
        if flushed is None:
            return accepted
        choices = [accepted]
        for each in self._with_bounds(flushed.bounds, flushed.nan)._stored_unflushed(dtype).alternatives():
            nan = None if each.nan is None else flushed.spread(each.nan[0], np.zeros(1, bool))
            for lo, hi in zip(each.lo, each.hi, strict=True):
                choices.append(Accepted(flushed.spread(lo, accepted.lo), flushed.spread(hi, accepted.lo), nan))
        return reduce(lambda rest, first: first | rest, reversed(choices))

    def _stored_unflushed(self, dtype: DType) -> Accepted:
        nan = self.nan if self.nan.shape == self.lo.shape else np.broadcast_to(self.nan, self.lo.shape)
        ideal = saturate(self.ideal, dtype)
        if dtype.kind != "f":
            accepted = Accepted(saturate(self.lo, dtype), saturate(self.hi, dtype), ideal=ideal)
            if not nan.any():
                return accepted
            if self.traits.nan_to_zero:
                return accepted | Accepted.exactly(np.where(nan, 0, accepted.lo))
            return replace(accepted, nan=nan)
        if dtype == np.float32 and not self.traits.round_to_nearest:
            lo, hi = rounding.narrow(self.lo, dtype).down(), rounding.narrow(self.hi, dtype).up()
        elif dtype == self.lo.dtype:
            lo, hi = self.last
        else:
            lo, hi = self.lo.astype(dtype), self.hi.astype(dtype)
        if not self.signed_zeros:
            lo, hi = np.where(lo == 0, -0.0, lo), np.where(hi == 0, 0.0, hi)
        return Accepted(lo, hi, nan, ideal) if lo is not hi or (nan != np.isnan(lo)).any() else Accepted.exactly(lo)

    def _outcomes(self, where: Array) -> Outcomes:
        """The outcomes of these elements, which must include all that have more than one."""
        positions = np.flatnonzero(where)

        def picked(values: Array) -> Array:
            return np.broadcast_to(values, where.shape).take(positions)

        bounds, nan = np.stack([picked(x) for x in (self.lo, self.hi, *self.last)])[:, None], picked(self.nan)
        if self.flushed is None:
            return Outcomes(where, bounds, nan)
        column = picked(self.flushed.spread(np.arange(len(self.flushed.nan)), np.array(-1)))
        own = column >= 0
        bounds = np.where(own, self.flushed.bounds.take(column, axis=2), bounds)
        return Outcomes(where, bounds, np.where(own, self.flushed.nan[column], nan))

    def _with_bounds(self, bounds: Array, nan: Array) -> "Interval":
        """Some of this value's outcomes, as the elements of a plain interval."""
        lo, hi, last_lo, last_hi = bounds
        if self.is_point and np.array_equal(rounding.bits(lo), rounding.bits(hi)):
            hi = lo
        return Interval(lo, hi, (last_lo, last_hi), nan, lo, self.traits, self.signed_zeros)

    def _flushable(self, dtype: DType) -> "Interval":
        """Adds both zeros wherever the value may be a denormal of a type that the device flushes."""
        if not self.traits.flushes(dtype):
            return self
        where = may_be_denormal(self.lo, self.hi, dtype)
        if self.flushed:
            return replace(self, flushed=self._outcomes(where | self.flushed.where).with_zeros(dtype).merged())
        return replace(self, flushed=self._outcomes(where).with_zeros(dtype)) if where.any() else self


def with_flushing(step: Callable[..., Interval], *operands: Interval) -> Interval:
    """One step of a formula, for every way in which its operands and its result may be flushed."""
    traits = operands[0].traits
    affected = [x.flushed.where for x in operands if x.flushed]
    if traits.denormals and not affected:
        return step(*operands)
    keeping = replace(traits, denormals=True)
    unflushed = [replace(x, traits=keeping, flushed=None) for x in operands]
    result = replace(step(*unflushed), traits=traits)
    dtype = result.lo.dtype
    if affected:
        where = reduce(or_, affected, np.zeros(result.lo.shape, bool))
        parts = [x._outcomes(where) for x in operands]
        combinations = np.indices([part.bounds.shape[1] for part in parts]).reshape(len(parts), -1)
        chosen = zip(unflushed, parts, combinations, strict=True)
        each = step(*(x._with_bounds(part.bounds[:, rows], part.nan) for x, part, rows in chosen))
        nan = np.logical_or.reduce(np.broadcast_to(each.nan, each.lo.shape))
        outcomes = Outcomes(where, np.stack([each.lo, each.hi, *each.last]), nan)
        result.flushed = outcomes if traits.flushes(dtype) else outcomes.merged()  # or else they are merged below
    return result._flushable(dtype)


def _negation(x: Interval) -> Interval:
    lo, hi = _negated((x.lo, x.hi))
    return replace(x, lo=lo, hi=hi, last=_negated(x.last), ideal=-x.ideal)


def _magnitude(x: Interval) -> Interval:
    lo, hi = _magnitudes((x.lo, x.hi))
    return replace(x, lo=lo, hi=hi, last=_magnitudes(x.last), ideal=np.abs(x.ideal))


def _sum(a: Interval, b: Interval) -> Interval:
    ideal, nan = a.ideal + b.ideal, a.nan | b.nan
    low = rounding.add(a.lo, b.lo)
    if a.is_point and b.is_point:
        return _as_operator(_from_rounded([low], nan, ideal, (a, b)), a, b)
    high = rounding.add(a.hi, b.hi)
    # Opposite infinities give NaN, and may meet at any pair of ends.
    nan = nan | np.isnan(a.lo + b.hi) | np.isnan(a.hi + b.lo)
    bounds = np.fmin(low.down(), high.nearest), np.fmax(high.up(), low.nearest)
    last = np.fmin(low.nearest, high.nearest), np.fmax(low.nearest, high.nearest)
    nan |= np.isnan(low.nearest) | np.isnan(high.nearest)
    return _as_operator(_result(bounds, last, nan, ideal, (a, b)), a, b)


def _product(a: Interval, b: Interval) -> Interval:
    products = [rounding.multiply(x, y) for x, y in product(a.corners(), b.corners())]
    return _as_operator(_from_rounded(products, a.nan | b.nan, a.ideal * b.ideal, (a, b)), a, b)


def _quotient(a: Interval, b: Interval) -> Interval:
    if ulps := a.traits.ulps("divide", a.lo.dtype):
        return _as_operator(within_ulps(np.divide, ulps, a, b, at_most=lambda *_: True), a, b)
    quotients = [rounding.divide(x, y) for x, y in product(a.corners(), b.corners())]
    return _from_rounded(quotients, a.nan | b.nan, a.ideal / b.ideal, (a, b))


def fma(a: Interval, b: Interval, c: Interval) -> Interval:
    return with_flushing(_fused, a, b, c).rounded()


def _fused(a: Interval, b: Interval, c: Interval) -> Interval:
    corners = list(product(a.corners(), b.corners(), c.corners()))
    results = [rounding.fma(*corner) for corner in corners]
    fused = _from_rounded(results, a.nan | b.nan | c.nan, a.ideal * b.ideal + c.ideal, (a, b, c))
    fused.signed_zeros = False
    if a.lo.dtype == np.float32:
        return fused
    in_range = reduce(np.logical_and, (rounding.fma_is_in_range(*corner) for corner in corners))
    if in_range.all():
        return fused
    # The unfused formula's outer bounds hold the fused result too.
    unfused = _sum(_product(a, b), c)
    return _chosen(in_range, fused, replace(unfused, last=(unfused.lo, unfused.hi)))


def _as_operator(result: Interval, *operands: Interval) -> Interval:
    """What the embedded profile allows `+`, `-`, `*` and `/` on floats, but no built-in function or conversion."""
    traits, dtype = result.traits, result.lo.dtype
    if traits.embedded and dtype == np.float32:  # a zero may always be +0, and adding +0 changes nothing else
        result = replace(result, hi=result.hi + 0.0, last=(result.last[0], result.last[1] + 0.0))
    if not traits.lacks_inf_nan(dtype):
        return result
    undefined = reduce(or_, (x.nan | np.isinf(x.lo) | np.isinf(x.hi) for x in (result, *operands)))
    high = np.full(1, np.inf, dtype)
    return _chosen(undefined, Interval(-high, high, (-high, high), undefined, result.ideal, traits, True), result)


def _either(a: Interval, b: Interval) -> Interval:
    last = np.fmin(a.last[0], b.last[0]), np.fmax(a.last[1], b.last[1])
    return Interval(np.fmin(a.lo, b.lo), np.fmax(a.hi, b.hi), last, a.nan | b.nan, a.ideal, a.traits)


def _chosen(condition: Array, if_true: Interval, if_false: Interval) -> Interval:
    pairs = zip(*((x.lo, x.hi, *x.last, x.nan, x.ideal) for x in (if_true, if_false)), strict=True)
    lo, hi, last_lo, last_hi, nan, ideal = (np.where(condition, *pair) for pair in pairs)
    return Interval(
        lo, hi, (last_lo, last_hi), nan, ideal, if_true.traits, if_true.signed_zeros and if_false.signed_zeros
    )


def within_ulps(
    function: Callable[..., Array], ulps: float, *operands: Interval, at_most: AtMost | None = None
) -> Interval:
    """A function that may be `ulps` from its exact value, and is monotonic on each side of zero.

    The ULP of a power of two is the gap below it, but just above it is twice that. So where NumPy's result is
    a power of two, `at_most(result, *operands)` says whether the true result is surely no larger in size.
    """
    return with_flushing(partial(_within_ulps, function, ulps, at_most), *operands)


def _within_ulps(function: Callable[..., Array], ulps: float, at_most: AtMost | None, *operands: Interval) -> Interval:
    dtype = operands[0].lo.dtype
    info, wide = np.finfo(dtype), wider(dtype)
    # C99 says nothing of signalling NaNs, so pow(sNaN, 0) may be NaN as well as 1.
    nan = reduce(np.logical_or, (rounding.signalling(x.lo) | (x.nan & ~np.isnan(x.lo)) for x in operands))
    # An ULP doubles at each power of two, so a value just past a corner may reach further than the corner.
    has_width = reduce(or_, (x.lo != x.hi for x in operands if not x.is_point), np.False_)
    reach = 1 + has_width * ulps * float(info.eps)
    lows, highs = [], []
    for point in product(*(x.corners() for x in operands)):
        arguments = [x.astype(wide) for x in point]
        exact = function(*arguments)
        nearest = exact.astype(dtype)
        fraction, exponent = np.frexp(exact * reach)
        if at_most and (is_power := (np.abs(fraction) == 0.5) & ~has_width).any():
            exponent -= is_power & at_most(exact, *arguments)
        exponent = np.where(exact == 0, info.minexp, exponent)
        ulp = np.ldexp(wide.type(1), np.clip(exponent, info.minexp + 1, info.maxexp) - info.nmant - 1)
        error = ulp * (ulps + _REFERENCE_ERROR)
        # C99's Annex F, which the specification adopts, fixes the results at zeros and infinities.
        fixed = reduce(np.logical_or, ((x == 0) | np.isinf(x) for x in point)) & (nearest == exact)
        low, high = rounding.narrow(exact - error, dtype), rounding.narrow(exact + error, dtype)
        # Only floats inside the bound qualify, but a bound past the largest float admits infinity.
        lows.append(np.where(fixed, nearest, np.where(exact - error < info.min, -np.inf, low.up())))
        highs.append(np.where(fixed, nearest, np.where(exact + error > info.max, np.inf, high.down())))
        nan = nan | np.isnan(exact)
    last = _least(lows), _greatest(highs)
    # A result that overflows here is finite in a wider type.
    overflowed = reduce(np.logical_and, ((x.lo != 0) & np.isfinite(x.lo) for x in operands))
    bounds = (
        np.where(overflowed, np.minimum(last[0], info.max), last[0]),
        np.where(overflowed, np.maximum(last[1], info.min), last[1]),
    )
    if len(lows) > 1:
        exact = function(*(x.ideal.astype(wide) for x in operands))
    return _result(bounds, last, nan, exact.astype(np.float64), operands)


def _least(arrays: Iterable[Array]) -> Array:
    return reduce(np.fmin, arrays)


def _greatest(arrays: Iterable[Array]) -> Array:
    return reduce(np.fmax, arrays)


def _from_rounded(
    corners: list[rounding.Rounded], nan: Array, ideal: Array, operands: tuple[Interval, ...]
) -> Interval:
    nearest = [corner.nearest for corner in corners]
    bounds = _least(corner.down() for corner in corners), _greatest(corner.up() for corner in corners)
    nan = reduce(np.logical_or, map(np.isnan, nearest), nan)
    return _result(bounds, (_least(nearest), _greatest(nearest)), nan, ideal, operands)


def _result(bounds: Bounds, last: Bounds, nan: Array, ideal: Array, operands: tuple[Interval, ...]) -> Interval:
    return Interval(*bounds, last, nan, ideal, operands[0].traits, all(x.is_point for x in operands))


def _negated(bounds: Bounds) -> Bounds:
    lo, hi = bounds
    negated = -hi
    return negated, (negated if lo is hi else -lo)


def _magnitudes(bounds: Bounds) -> Bounds:
    lo, hi = bounds
    low, high = np.abs(lo), np.abs(hi)
    if lo is hi:
        return low, low
    return np.where((lo < 0) & (hi > 0), 0.0, np.minimum(low, high)), np.maximum(low, high)
