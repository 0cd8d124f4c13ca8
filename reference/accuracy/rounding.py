"""Float operations that also tell which way they rounded, without wider arithmetic."""

from typing import NamedTuple

import numpy as np

from clconform.reference.depths import Array, DType

_SAME_SIZE_INT = {1: np.int8, 2: np.int16, 4: np.int32, 8: np.int64}


def bits(values: Array) -> Array:
    """The same bytes, seen as signed integers."""
    return values.view(_SAME_SIZE_INT[values.itemsize])


def signalling(values: Array) -> Array:
    """Where the floats are signalling NaNs."""
    quiet_bit = 1 << (np.finfo(values.dtype).nmant - 1)
    found: Array = np.isnan(values) & (bits(values) & quiet_bit == 0)
    return found


def ordinal(values: Array) -> Array:
    """Integers in the order of the values. Neighbouring floats differ by 1, and -0 is just below +0."""
    if values.dtype.kind != "f":
        return values
    raw, top = bits(values), 8 * values.itemsize - 1
    result: Array = raw ^ ((raw >> top) & ((1 << top) - 1))
    return result


def from_ordinal(positions: Array, dtype: DType) -> Array:
    """The floats at these positions in the order that `ordinal` gives."""
    return ordinal(positions.view(dtype)).view(dtype)


def _step(values: Array, direction: Array) -> Array:
    """The next float up where `direction` is 1 and down where it is -1. It never has to cross zero."""
    raw = bits(values)
    moved: Array = raw + ((raw >> (8 * values.itemsize - 1)) | 1) * direction
    return moved.view(values.dtype)


class Rounded(NamedTuple):
    """A result rounded to nearest, and where that put it above or below the exact one."""

    nearest: Array
    too_high: Array
    too_low: Array

    def down(self) -> Array:
        return _step(self.nearest, -self.too_high.view(np.int8))

    def up(self) -> Array:
        return _step(self.nearest, self.too_low.view(np.int8))

    def odd(self) -> Array:
        """If inexact, the neighbour whose last bit is set. Rounding that to fewer bits rounds the exact result."""
        down = self.down()
        return np.where(bits(down) & 1, down, self.up())


def narrow(values: Array, dtype: DType) -> Rounded:
    nearest = values.astype(dtype)
    return Rounded(nearest, nearest > values, nearest < values)


def add(a: Array, b: Array) -> Rounded:
    # Taking the larger operand from the sum is exact (Dekker). The other difference may be rounded, but
    # rounding is monotonic, so it never points the wrong way.
    total = a + b
    less_a, less_b = total - a, total - b
    return Rounded(total, (less_a > b) | (less_b > a), (less_a < b) | (less_b < a))


def multiply(a: Array, b: Array) -> Rounded:
    if a.dtype == np.float32:
        return narrow(a.astype(np.float64) * b, a.dtype)  # 24 x 24 bits fit in 53
    # Dekker's exact product, on the significands so that nothing overflows or underflows.
    (a_part, a_exponent), (b_part, b_exponent) = np.frexp(a), np.frexp(b)
    head, tail = _exact_product(a_part, b_part)
    product = a * b
    missing = head - np.ldexp(product, -a_exponent - b_exponent) + tail
    return Rounded(product, missing < 0, missing > 0)


def _exact_product(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded product of doubles, and what rounding took from it."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    head = a * b
    return head, a_high * b_high - head + a_high * b_low + a_low * b_high + a_low * b_low


def fma(a: Array, b: Array, c: Array) -> Rounded:
    """a * b + c with one rounding, by Boldo and Melquiond's method. Doubles must pass `fma_is_in_range`."""
    if a.dtype == np.float32:
        return narrow(add(a.astype(np.float64) * b, c.astype(np.float64)).odd(), a.dtype)
    head, tail = _exact_product(a, b)
    total = head + c
    from_c = total - head
    lost = (head - (total - from_c)) + (c - from_c)
    return add(total, add(lost, tail).odd())


def fma_is_in_range(a: Array, b: Array, c: Array) -> Array:
    """Where no part of the exact product of doubles can overflow or underflow."""
    found: Array = np.abs(c) < 2.0**900
    for size in (np.abs(a), np.abs(b)):
        found = found & (size < 2.0**450) & ((size > 2.0**-450) | (size == 0))
    return found


def _halves(values: Array) -> tuple[Array, Array]:
    scaled = values * (2.0**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high


def divide(a: Array, b: Array) -> Rounded:
    quotient = a / b
    dividend = np.where(b < 0, -a, a)
    back = multiply(quotient, np.abs(b))
    level = back.nearest == dividend
    return Rounded(
        quotient,
        (back.nearest > dividend) | (level & back.too_low),
        (back.nearest < dividend) | (level & back.too_high),
    )
