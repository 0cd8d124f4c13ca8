"""Accuracy rules for the built-in functions, and for formulas that can be written in several orders."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from clconform.reference.accuracy.interval import AtMost, Interval, wider, with_flushing, within_ulps
from clconform.reference.builtins import true_values
from clconform.reference.depths import Array

PI = 4 * np.arctan(np.longdouble(1))


def _pow_at_most(result: Array, x: Array, y: Array) -> Array:
    fraction, exponent = np.frexp(np.abs(x))
    exact = (fraction == 0.5) & ((exponent - 1) * y == np.frexp(result)[1] - 1)
    found: Array = exact | ((np.abs(result) == 1) & ((np.abs(x) - 1) * y <= 0))
    return found


# Where a result that NumPy gives as a power of two is surely no larger than that; see `within_ulps`.
# No log or hypot is a power of two, apart from those that get no tolerance.
_AT_MOST: dict[str, AtMost] = {
    "sqrt": lambda result, x: True,
    "exp": lambda result, x: (result == 1) & (x <= 0),
    "pow": _pow_at_most,
    "sin": lambda result, x: (result == x) | (np.abs(result) == 1),
    "cos": lambda result, x: np.abs(result) == 1,
    "atan2": lambda result, y, x: np.abs(result) * x == np.abs(y),
}


def _builtin(name: str, function: Callable[..., Array], *operands: Interval) -> Interval:
    first = operands[0]
    return within_ulps(function, first.traits.ulps(name, first.lo.dtype), *operands, at_most=_AT_MOST.get(name))


def exp(x: Interval) -> Interval:
    return _builtin("exp", np.exp, x)


def log(x: Interval) -> Interval:
    return _prescribed_at_one(_builtin("log", np.log, x), x, 0.0)


def _prescribed_at_one(result: Interval, x: Interval, value: float) -> Interval:
    """Beside zeros and infinities, C99's Annex F fixes log(1) and pow(1, y)."""
    lo, hi = x.extent()
    at_one = (lo == 1) & (hi == 1)
    return result.where(at_one, value) if at_one.any() else result


def hypot(x: Interval, y: Interval) -> Interval:
    return _builtin("hypot", np.hypot, x, y)


def atan2(y: Interval, x: Interval) -> Interval:
    return _builtin("atan2", np.arctan2, y, x)


def abs_atan2(y: Interval, x: Interval) -> Interval:
    """Unlike atan2, this does not jump by a whole turn when a flushed `y` changes sign."""
    return _builtin("atan2", lambda up, across: np.abs(np.arctan2(up, across)), y, x)


def power(x: Interval, y: Interval) -> Interval:
    return _prescribed_at_one(_builtin("pow", true_values.power, x, y), x, 1.0)


def whole_power(x: Interval, n: Interval) -> Interval:
    """By `pown`, which has the error bound of `pow`, but need not be exact for a base of 1."""
    return _builtin("pow", true_values.power, x, n)


def sqrt(x: Interval) -> Interval:
    if x.traits.ulps("sqrt", x.lo.dtype):
        return _builtin("sqrt", np.sqrt, x)
    return with_flushing(_rounded_sqrt, x)


def _rounded_sqrt(x: Interval) -> Interval:
    roots = np.sqrt(x.lo), np.sqrt(x.hi)
    return replace(within_ulps(np.sqrt, 1, x), last=(np.fmin(*roots), np.fmax(*roots)))


def sin(x: Interval) -> Interval:
    return with_flushing(partial(_wave, "sin", np.sin), x)


def cos(x: Interval) -> Interval:
    return with_flushing(partial(_wave, "cos", np.cos), x)


def _wave(name: str, function: np.ufunc, x: Interval) -> Interval:
    """Between its ends a wave of amplitude 1 rises at most width^2 / 8 above the chord."""
    at_ends = _builtin(name, function, x)
    if x.is_point:
        return at_ends
    dtype = x.lo.dtype
    width = x.hi.astype(wider(dtype)) - x.lo
    bulge = np.fmin(width * width / 8, 2).astype(dtype)
    widened = at_ends + replace(at_ends, lo=-bulge, hi=bulge, ideal=np.zeros(1))
    peak = 1 + np.finfo(dtype).eps * dtype.type(x.traits.ulps(name, dtype))
    lo, hi = np.maximum(widened.lo, -peak), np.minimum(widened.hi, peak)
    return replace(widened, lo=lo, hi=hi, last=(lo, hi))


def sum_of(a: Interval, b: Interval, c: Interval) -> Interval:
    """a + b + c, added in any order."""
    return ((a + b) + c) | ((a + c) + b) | (a + (b + c))


def product_of(a: Interval, b: Interval, c: Interval) -> Interval:
    """a * b * c, multiplied in any order."""
    return ((a * b) * c) | ((a * c) * b) | (a * (b * c))


def scaled_quotient(a: Interval, scale: Interval, b: Interval) -> Interval:
    """a * scale / b, in any order."""
    return ((a * scale) / b) | ((a / b) * scale) | (a * (scale / b))
