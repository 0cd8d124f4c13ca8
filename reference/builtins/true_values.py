"""The true values of the maths functions that NumPy lacks. Each takes and gives arrays of a wide float type."""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np

from clconform.reference.accuracy import rounding
from clconform.reference.depths import Array

_PI = 4 * np.arctan(np.longdouble(1))


class _LongDouble(ctypes.c_longdouble):
    """ctypes would round its own class to a Python float, but leaves a subclass as it is."""


@cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL("libm.so.6")


def from_c_library(name: str) -> Callable[[Array], Array]:
    """The long double form of a function, for operands that a double holds."""

    def apply(x: Array) -> Array:
        function = ctypes.CFUNCTYPE(_LongDouble, ctypes.c_longdouble)((f"{name}l", _c_library()))
        distinct, places = np.unique(x.astype(np.float64).view(np.int64), return_inverse=True)
        results = b"".join(map(bytes, map(function, distinct.view(np.float64).tolist())))
        return np.frombuffer(results, np.longdouble)[places].reshape(x.shape)

    return apply


def pi_like(x: Array) -> np.floating:
    value: np.floating = x.dtype.type(_PI)
    return value


def over_pi(function: Callable[..., Array]) -> Callable[..., Array]:
    def apply(*operands: Array) -> Array:
        turns: Array = function(*operands) / pi_like(operands[0])
        # A quarter of pi and its multiples are prescribed results, which the division may miss by a last bit.
        quarters = np.rint(4 * turns) / 4
        return np.where((quarters != 0) & (np.abs(turns - quarters) <= np.finfo(turns.dtype).eps), quarters, turns)

    return apply


def sinpi(x: Array) -> Array:
    turn = x - 2 * np.rint(x / 2)
    folded = np.where(np.abs(turn) > 0.5, np.copysign(1, turn) - turn, turn)
    return np.where(folded == 0, np.copysign(0, x), np.sin(pi_like(x) * folded))


def cospi(x: Array) -> Array:
    result: Array = np.sin(pi_like(x) * (0.5 - np.abs(x - 2 * np.rint(x / 2))))
    return result


def tanpi(x: Array) -> Array:
    result: Array = sinpi(x) / cospi(x)
    return result


def power(x: Array, y: Array) -> Array:
    # Given one exponent for a whole array, NumPy takes a square root for 0.5, which differs at -0 and -inf.
    result: Array = np.power(*(np.ascontiguousarray(each) for each in np.broadcast_arrays(x, y)))
    return np.where((y == 0.5) & ((x == 0) | np.isinf(x)), np.abs(x), result)


def powr(x: Array, y: Array) -> Array:
    no_limit = ((y == 0) & ((x == 0) | np.isinf(x))) | ((x == 1) & np.isinf(y))
    return np.where((x < 0) | np.isnan(x) | np.isnan(y) | no_limit, np.nan, power(np.abs(x), y))


def rootn(x: Array, n: Array) -> Array:
    """Whole powers of two are taken out first, or the rounding of 1 / n would be magnified by the logarithm of x."""
    fraction, exponent = np.frexp(np.abs(x))
    left = np.fmod(exponent, np.where(n == 0, 1, n))
    whole = np.where(n == 0, 0, (exponent - left) / n).astype(np.int32)
    root = np.ldexp(power(np.ldexp(fraction, left.astype(np.int32)), 1 / n), whole)
    odd = n % 2 == 1
    return np.asarray(np.where((n == 0) | ((x < 0) & ~odd), np.nan, np.where(odd, np.copysign(root, x), root)))


def round_half_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.copysign(1, x), whole)


def remquo(x: Array, y: Array) -> tuple[Array, Array]:
    """The remainder, and the last seven bits of the quotient with its sign. Every step is exact."""
    size, divisor = np.abs(x), np.abs(y)
    last_bits = np.fmod(size, 128 * divisor)
    left = np.fmod(last_bits, divisor)
    quotient = np.rint((last_bits - left) / divisor)
    rounds_up = (2 * left > divisor) | ((2 * left == divisor) & (quotient % 2 == 1))
    left, sign = np.where(rounds_up, left - divisor, left), np.copysign(1, x)
    quotient = np.where(np.isnan(left), 0, (quotient + rounds_up) % 128 * sign * np.copysign(1, y))
    return sign * left, quotient.astype(np.int32)


def for_rounding_sum(x: Array, y: Array) -> Array:
    """A double that rounds to the operands' type, in any mode, just as their exact sum does."""
    if x.itemsize == 8:  # doubles are always rounded to nearest
        total: Array = x + y
        return total
    return _odd_sum(x.astype(np.float64), y.astype(np.float64))


def _odd_sum(x: Array, y: Array) -> Array:
    total = rounding.add(x, y)
    return np.where(np.isfinite(total.nearest), total.odd(), total.nearest)


def for_rounding_fma(x: Array, y: Array, z: Array) -> Array:
    """The same for x * y + z."""
    if x.itemsize < 8:
        return _odd_sum(x.astype(np.float64) * y, z.astype(np.float64))
    fma = ctypes.CFUNCTYPE(*[ctypes.c_double] * 4)(("fma", _c_library()))
    return np.array(list(map(fma, *(each.ravel().tolist() for each in (x, y, z))))).reshape(x.shape)
