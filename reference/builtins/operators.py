"""The rows for "Operators"."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from clconform.reference.builtins.answers import Answer, correctly_rounded, exactly
from clconform.reference.builtins.c_types import ELEMENTS, INTEGERS
from clconform.reference.builtins.integers import fits, unbounded
from clconform.reference.builtins.maths import DIVIDE, ONE, SCALAR_Y, TWO, bounded
from clconform.reference.builtins.relational import TRUE_AS, chosen, truth
from clconform.reference.builtins.rows import Call, Function
from clconform.reference.builtins.true_values import for_rounding_sum
from clconform.reference.depths import Array


def _row(name: str, expression: str, **fields: Any) -> Function:
    row = partial(Function, family="cl_operators", section="Operators", elements=ELEMENTS, signature=TWO)
    return row(name=f"operator_{name}", shown_as=expression, expression=expression, **fields)


def _arithmetic(
    name: str, expression: str, function: Callable[..., Array], in_floats: Callable[..., Array]
) -> Function:
    def model(call: Call, *operands: Array) -> Answer:
        if call.result.kind == "f":
            return correctly_rounded(in_floats(*operands), call.result, call.claims)
        return exactly(function(*operands))

    def does_not_overflow(call: Call, *operands: Array) -> Array:
        # A scalar ushort is promoted to int, in which a product can overflow.
        promoted = call.width == 1 and call.result == np.uint16
        if call.result.kind != "i" and not promoted:
            return np.ones(operands[0].shape, bool)
        return fits(function(*map(unbounded, operands)), np.dtype(np.int32) if promoted else call.result)

    return _row(
        name,
        expression,
        signature=TWO if "y" in expression else ONE,
        model=model,
        defined=does_not_overflow,
        scalar_differs=True,
        rule="it is exact in integers, and correctly rounded in floats",
    )


def _quotient(x: Array, y: Array) -> Array:
    toward_zero: Array = (x - np.fmod(x, y)) // y
    return toward_zero


def _divide(call: Call, x: Array, y: Array) -> Answer:
    return bounded("divide", DIVIDE)(call, x, y) if x.dtype.kind == "f" else exactly(_quotient(x, y))


def _can_divide(call: Call, x: Array, y: Array) -> Array:
    if x.dtype.kind == "f":
        return np.ones(x.shape, bool)
    found: Array = (y != 0) & ((x != np.iinfo(x.dtype).min) | (y + 1 != 0))
    return found


def _shift(function: Callable[..., Array], call: Call, x: Array, y: Array) -> Answer:
    """A scalar is promoted to int first, so more bits of the count are used."""
    size = max(x.itemsize, 4) if call.width == 1 else x.itemsize
    promoted = np.dtype(f"{x.dtype.kind}{size}")
    return exactly(function(x.astype(promoted), y.astype(promoted) & (8 * size - 1)).astype(x.dtype))


def _on_bits(function: Callable[..., Array]) -> Callable[..., Answer]:
    return lambda call, *operands: exactly(function(*operands))


_COMPARISONS = {
    "equal": ("x == y", operator.eq),
    "not_equal": ("x != y", operator.ne),
    "less": ("x < y", operator.lt),
    "less_equal": ("x <= y", operator.le),
    "greater": ("x > y", operator.gt),
    "greater_equal": ("x >= y", operator.ge),
    "logical_and": ("x && y", lambda x, y: (x != 0) & (y != 0)),
    "logical_or": ("x || y", lambda x, y: (x != 0) | (y != 0)),
}
_BITWISE = {"and": ("x & y", operator.and_), "or": ("x | y", operator.or_), "xor": ("x ^ y", operator.xor)}
_SHIFTS = {"shift_left": ("x << y", np.left_shift), "shift_right": ("x >> y", np.right_shift)}
_for_integers = partial(_row, elements=INTEGERS)

ROWS = [
    _arithmetic("add", "x + y", operator.add, for_rounding_sum),
    _arithmetic("subtract", "x - y", operator.sub, lambda x, y: for_rounding_sum(x, -y)),
    _arithmetic("multiply", "x * y", operator.mul, lambda x, y: x.astype(np.float64) * y),
    _arithmetic("negate", "-x", operator.neg, lambda x: -x.astype(np.float64)),
    _row(
        "divide",
        "x / y",
        section="Operators; Relative Error as ULPs",
        forms=SCALAR_Y,
        model=_divide,
        defined=_can_divide,
        rule="integers round toward zero, and floats follow IEEE 754",
    ),
    _for_integers("remainder", "x % y", model=_on_bits(np.fmod), defined=_can_divide, rule="it has the sign of x"),
    *(
        _for_integers(name, expression, model=_on_bits(function), rule="it works bit by bit")
        for name, (expression, function) in _BITWISE.items()
    ),
    _for_integers("not", "~x", signature=ONE, model=_on_bits(operator.invert), rule="every bit is flipped"),
    *(
        _for_integers(
            name,
            expression,
            forms=SCALAR_Y,
            model=partial(_shift, function),
            scalar_differs=True,
            rule="the count is taken modulo the number of bits",
        )
        for name, (expression, function) in _SHIFTS.items()
    ),
    *(
        _row(name, expression, signature="T x, T y -> B r", model=truth(test), scalar_differs=True, rule=TRUE_AS)
        for name, (expression, test) in _COMPARISONS.items()
    ),
    _row("logical_not", "!x", signature="T x -> B r", model=truth(lambda x: x == 0), scalar_differs=True, rule=TRUE_AS),
    _row(
        "conditional",
        "c ? y : x",
        signature="T x, T y, I c -> T r",
        model=chosen,
        scalar_differs=True,
        moves_bits=True,
        rule="a vector's condition is its top bit",
    ),
]
