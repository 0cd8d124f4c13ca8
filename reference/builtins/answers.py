"""The right results of a built-in, for a device that makes certain claims about its arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product
from operator import or_

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, limits, saturate
from clconform.reference.accuracy.flushing import may_be_denormal
from clconform.reference.accuracy.rounding import Rounded
from clconform.reference.depths import Array, DType

# The reference's own error, in ULP of the result. Tests hold each function to this against mpmath.
REFERENCE_ERROR = 2.0**-8
ROUNDINGS = ("rte", "rtz", "rtp", "rtn")


@dataclass(frozen=True)
class Claims:
    """Each set holds the float types of which the device says so."""

    flushes: frozenset[DType] = frozenset()
    rounds_to_zero: frozenset[DType] = frozenset()
    lacks_inf_nan: frozenset[DType] = frozenset()
    embedded: bool = False
    nan_to_zero: bool = False  # from OpenCL 3.1, a saturating conversion must turn NaN into 0

    def rounding(self, dtype: DType) -> str:
        return "rtz" if dtype in self.rounds_to_zero else "rte"


@dataclass(frozen=True)
class Tolerance:
    """How an error is measured, and how large it may be."""

    nearest: Array  # to the true result, as doubles
    rest: Array  # what the true result is beyond that, in units
    unit: Array
    allowed: float | None  # in units; None if the specification sets no bound
    in_ulps: bool = True  # or else each unit is the whole of the error that is allowed there

    def errors(self, actual: Array) -> Array:
        """NaN or infinite where either number is."""
        found: Array = np.abs((actual - self.nearest) / self.unit - self.rest)
        return found


@dataclass(frozen=True)
class Answer:
    accepted: Accepted  # in the result's own type, or raw
    tolerance: Tolerance | None = None  # None if the result is exact

    @cached_property
    def rejected(self) -> Array:
        """What a result's buffer starts with, so that an element which is never written cannot pass."""
        return self.accepted.rejected_values()

    @cached_property
    def first_range(self) -> Accepted:
        return replace(self.accepted, also=None)

    @cached_property
    def unchecked(self) -> int:
        return 0 if self.accepted.is_exact else int(np.count_nonzero(self.accepted.unchecked()))

    def changed(self, change: Callable[[Array], Array]) -> "Answer":
        """With each array reshaped or indexed alike."""
        tolerance = self.tolerance
        if tolerance:
            nearest, rest, unit = map(change, (tolerance.nearest, tolerance.rest, tolerance.unit))
            tolerance = replace(tolerance, nearest=nearest, rest=rest, unit=unit)
        return Answer(reduce(or_, (each._each_array(change) for each in self.accepted.alternatives())), tolerance)


def exactly(values: Array, *others: Array) -> Answer:
    """Any of these. Any NaN matches any NaN."""
    return Answer(reduce(or_, map(Accepted.exactly, (values, *others))))


def same_bits(values: Array) -> Answer:
    return Answer(Accepted.same_bits(values)) if values.dtype.kind == "f" else exactly(values)


def anything_where(where: Array, answer: Answer) -> Answer:
    first = answer.accepted.lo
    return replace(answer, accepted=answer.accepted | Accepted.anything(np.broadcast_to(where, first.shape), first))


def wide(values: Array) -> Array:
    """In a type with at least 11 more bits."""
    return values.astype(np.longdouble if values.itemsize == 8 else np.float64)


def _narrowed(exact: Array, dtype: DType) -> Rounded:
    nearest = saturate(exact, dtype)
    return Rounded(nearest, nearest > exact, nearest < exact)


def rounded(exact: Array, dtype: DType, mode: str) -> Array:
    """To a float type, in one of ROUNDINGS."""
    if mode == "rte":
        return saturate(exact, dtype)
    near = _narrowed(exact, dtype)
    if mode == "rtz":
        return np.where(np.signbit(exact), near.up(), near.down())
    return near.up() if mode == "rtp" else near.down()


def _ulp(exact: Array, dtype: DType, at_most_one: bool) -> Array:
    """The ULP of a power of two is the gap below it. But a result that only rounds to one in the wide type may lie
    above it, and so gets the gap above, unless the function cannot pass 1."""
    info, exponent = np.finfo(dtype), np.frexp(exact)[1]
    if at_most_one:
        exponent = np.minimum(exponent, 0)
    exponent = np.clip(np.where(exact == 0, info.minexp, exponent), info.minexp + 1, info.maxexp)
    unit: Array = np.ldexp(1.0, exponent - info.nmant - 1)
    return unit


def _around(exact: Array, dtype: DType, unit: Array, allowed: float | None, fixed: Array | bool) -> Answer:
    info, nearest = np.finfo(dtype), saturate(exact, dtype)
    fixed = fixed | np.isnan(exact) | np.isinf(exact)
    if allowed is None:
        low, high = (np.full_like(nearest, limit) for limit in limits(dtype))
    else:
        error = unit.astype(exact.dtype) * (allowed + REFERENCE_ERROR)
        # Only floats inside the bound qualify, but a bound past the largest float admits infinity.
        low = np.where(exact - error < info.min, -np.inf, _narrowed(exact - error, dtype).up())
        high = np.where(exact + error > info.max, np.inf, _narrowed(exact + error, dtype).down())
    nan = np.isnan(exact) | (~fixed & (allowed is None))
    accepted = Accepted(np.where(fixed, nearest, low), np.where(fixed, nearest, high), nan, nearest)
    rest = ((exact - nearest) / unit).astype(np.float64)
    return Answer(accepted, Tolerance(nearest.astype(np.float64), rest, unit, allowed))


def within_ulps(
    exact: Array, dtype: DType, ulps: float | None, prescribed: Array | bool = False, at_most_one: bool = False
) -> Answer:
    """`exact` is in a wider type. Where the specification has `prescribed` a result, no error is allowed."""
    return _around(exact, dtype, _ulp(exact, dtype, at_most_one), ulps, prescribed)


def within(exact: Array, dtype: DType, error: Array | float) -> Answer:
    unit = np.broadcast_to(np.asarray(error, np.float64), exact.shape)
    answer = _around(exact, dtype, np.maximum(unit, np.finfo(dtype).smallest_subnormal), 1, False)
    assert answer.tolerance
    return replace(answer, tolerance=replace(answer.tolerance, in_ulps=False))


def measured_only(exact: Array, dtype: DType) -> Answer:
    answer = within_ulps(exact, dtype, None)
    anything = Accepted.anything(np.ones(exact.shape, bool), answer.accepted.best)
    return replace(answer, accepted=anything)


def is_denormal(values: Array) -> Array:
    found: Array = (values != 0) & (np.abs(values) < np.finfo(values.dtype).smallest_normal)
    return found


Model = Callable[..., Sequence[Answer]]


def under_claims(model: Model, operands: Sequence[Array], claims: Claims) -> list[Answer]:
    """The model's answers, and all else that a device with these claims may give. Arrays have a row for each call."""
    answers = list(model(*operands))
    if claims.flushes:
        answers = [_or_flushed(each, claims) for each in _with_flushed_operands(model, operands, answers, claims)]
    if claims.lacks_inf_nan:
        ends = (end for each in answers for end in (each.accepted.lo, each.accepted.hi))
        beyond = [~np.isfinite(each).all(axis=1) for each in (*operands, *ends) if each.dtype in claims.lacks_inf_nan]
        if beyond:
            answers = [anything_where(reduce(or_, beyond)[:, None], each) for each in answers]
    return answers


def _with_flushed_operands(model: Model, operands: Sequence[Array], kept: list[Answer], claims: Claims) -> list[Answer]:
    """By "Edge Case Behavior in Flush To Zero Mode", each denormal operand may count as a zero of either sign."""
    marks = {index: is_denormal(each) for index, each in enumerate(operands) if each.dtype in claims.flushes}
    calls = np.flatnonzero(reduce(or_, (each.any(axis=1) for each in marks.values()), np.False_))
    if not calls.size:
        return kept

    def spread(part: Accepted, whole: Accepted) -> Accepted:
        lo, hi, nan = whole.lo.copy(), whole.hi.copy(), whole.may_be_nan.copy()
        lo[calls], hi[calls], nan[calls] = part.lo, part.hi, part.may_be_nan
        return Accepted(lo, hi, nan)

    answers = list(kept)
    for zeros in list(product((None, 0.0, -0.0), repeat=len(marks)))[1:]:
        flushed = [each[calls] for each in operands]
        for (index, mark), zero in zip(marks.items(), zeros, strict=True):
            if zero is not None:
                flushed[index][mark[calls]] = zero
        for index, part in enumerate(model(*flushed)):
            more = [spread(each, kept[index].accepted) for each in part.accepted.alternatives()]
            answers[index] = replace(answers[index], accepted=reduce(or_, more, answers[index].accepted))
    return answers


def _or_flushed(answer: Answer, claims: Claims) -> Answer:
    first = answer.accepted
    if (dtype := first.lo.dtype) not in claims.flushes:
        return answer
    tiny = reduce(or_, (may_be_denormal(each.lo, each.hi, dtype) for each in first.alternatives()))
    return _or_zero(answer, tiny)


def _or_zero(answer: Answer, where: Array) -> Answer:
    first = answer.accepted
    zero = first.lo.dtype.type(0)
    zeros = Accepted(np.where(where, -zero, first.lo), np.where(where, zero, first.hi), first.nan)
    return replace(answer, accepted=first | zeros)


def correctly_rounded(exact: Array, dtype: DType, claims: Claims, mode: str = "") -> Answer:
    """A device may flush a result that is denormal before rounding, even if it rounds to a normal number."""
    answer = exactly(rounded(exact, dtype, mode or claims.rounding(dtype)))
    if dtype not in claims.flushes:
        return answer
    return _or_zero(answer, (exact != 0) & (np.abs(exact) < np.finfo(dtype).smallest_normal))
