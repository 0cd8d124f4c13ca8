"""The rows for "Integer Functions". `min`, `max` and `clamp`, which floats have too, are in common.py."""

from collections.abc import Callable
from functools import partial

import numpy as np

from clconform.reference.accuracy.accepted import limits
from clconform.reference.builtins.answers import Answer, exactly
from clconform.reference.builtins.c_types import INTEGERS
from clconform.reference.builtins.maths import ONE, THREE, TWO
from clconform.reference.builtins.rows import Call, Function
from clconform.reference.depths import Array, DType

_row = partial(Function, family="cl_integer", section="Integer Functions", elements=INTEGERS)


def unbounded(values: Array) -> Array:
    """In a type in which no sum or product of them overflows."""
    return values.astype(np.int64 if values.itemsize < 4 else object)


def wrapped(values: Array, dtype: DType) -> Array:
    return (values & (2**64 - 1)).astype(np.uint64).astype(dtype) if values.dtype == object else values.astype(dtype)


def fits(values: Array, dtype: DType) -> Array:
    low, high = limits(dtype)
    found: Array = (values >= low) & (values <= high)
    return found


def _wrapping(formula: Callable[..., Array]) -> Callable[..., Answer]:
    """The formula gets the number of bits in the first operand, and then the operands."""
    return lambda call, *operands: exactly(
        wrapped(formula(8 * operands[0].itemsize, *map(unbounded, operands)), call.result)
    )


def _saturating(formula: Callable[..., Array]) -> Callable[..., Answer]:
    return lambda call, *operands: exactly(
        np.clip(formula(*map(unbounded, operands)), *limits(call.result)).astype(call.result)
    )


def _popcount(call: Call, x: Array) -> Answer:
    return exactly(np.bitwise_count(x.astype(f"u{x.itemsize}")).astype(x.dtype))


def _clz(call: Call, x: Array) -> Answer:
    smeared = x.astype(f"u{x.itemsize}")
    for shift in (1, 2, 4, 8, 16, 32):
        smeared |= smeared >> shift
    return _popcount(call, (~smeared).astype(x.dtype))


def _rotate(bits: int, x: Array, y: Array) -> Array:
    pattern, turn = x % 2**bits, y % bits
    turned: Array = pattern << turn | pattern >> (bits - turn)
    return turned


def _fit_24_bits(call: Call, x: Array, y: Array, z: Array | None = None) -> Array:
    """Of a product that overflows, the specification says nothing that would make it safe in a signed type."""
    low, high = (-(2**23), 2**23) if x.dtype.kind == "i" else (0, 2**24)
    found: Array = (x >= low) & (x < high) & (y >= low) & (y < high)
    if x.dtype.kind == "i":
        product = x.astype(np.int64) * y
        found &= fits(product, x.dtype) & fits(product + (0 if z is None else z), x.dtype)
    return found


def _mad_hi_fits(call: Call, x: Array, y: Array, z: Array) -> Array:
    high = unbounded(x) * unbounded(y) >> 8 * x.itemsize
    return fits(high + unbounded(z), x.dtype) | (x.dtype.kind == "u")


_ROWS = {
    "abs": ("T x -> U r", _wrapping(lambda bits, x: abs(x)), "it is |x|, unsigned"),
    "abs_diff": ("T x, T y -> U r", _wrapping(lambda bits, x, y: abs(x - y)), "it is |x - y| without overflow"),
    "add_sat": (TWO, _saturating(np.add), "x + y saturates"),
    "sub_sat": (TWO, _saturating(np.subtract), "x - y saturates"),
    "mad_sat": (THREE, _saturating(lambda x, y, z: x * y + z), "x * y + z saturates"),
    "hadd": (TWO, _wrapping(lambda bits, x, y: (x + y) >> 1), "it is (x + y) >> 1 without overflow"),
    "rhadd": (TWO, _wrapping(lambda bits, x, y: (x + y + 1) >> 1), "it is (x + y + 1) >> 1 without overflow"),
    "mul_hi": (TWO, _wrapping(lambda bits, x, y: x * y >> bits), "it is the high half of x * y"),
    "rotate": (TWO, _wrapping(_rotate), "the bits of x turn left by y, modulo their number"),
    "clz": (ONE, _clz, "it counts the leading zero bits"),
    "popcount": (ONE, _popcount, "it counts the bits that are set"),
}
_24_BITS = partial(
    _row,
    elements=("int", "uint"),
    defined=_fit_24_bits,
    spans=[(-(2**23), 2**24), (-(2**8), 2**16), (-(2**30), 2**30)],
    edges=(2**23 - 1, -(2**23), 2**24 - 1, 2**23),
)

ROWS = [
    *(_row(name=name, signature=shape, model=model, rule=rule) for name, (shape, model, rule) in _ROWS.items()),
    _row(
        name="mad_hi",
        signature=THREE,
        model=_wrapping(lambda bits, x, y, z: (x * y >> bits) + z),
        defined=_mad_hi_fits,
        rule="it is mul_hi(x, y) + z",
    ),
    _row(
        name="upsample",
        elements=INTEGERS[:6],
        signature="T x, U y -> W r",
        model=_wrapping(lambda bits, x, y: x << bits | y),
        rule="x is the high half and y the low",
    ),
    _24_BITS(name="mul24", signature=TWO, model=_wrapping(lambda bits, x, y: x * y), rule="it is x * y"),
    _24_BITS(name="mad24", signature=THREE, model=_wrapping(lambda bits, x, y, z: x * y + z), rule="it is x * y + z"),
]
