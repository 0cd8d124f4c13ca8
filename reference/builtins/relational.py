"""The rows for "Relational Functions"."""

from collections.abc import Callable
from functools import partial

import numpy as np

from clconform.reference.accuracy.rounding import bits
from clconform.reference.builtins.answers import Answer, exactly, is_denormal, same_bits
from clconform.reference.builtins.c_types import ELEMENTS, FLOATS, SIGNED
from clconform.reference.builtins.maths import THREE
from clconform.reference.builtins.rows import Call, Function
from clconform.reference.depths import Array

TRUE_AS = "where it holds it is 1 in a scalar and -1 in a vector, and else 0"
_row = partial(Function, family="cl_relational", section="Relational Functions", elements=FLOATS)


def truth(test: Callable[..., Array]) -> Callable[..., Answer]:
    return lambda call, *operands: exactly(test(*operands).astype(call.result) * (1 if call.width == 1 else -1))


def chosen(call: Call, otherwise: Array, if_true: Array, condition: Array) -> Answer:
    return same_bits(np.where(condition != 0 if call.width == 1 else bits(condition) < 0, if_true, otherwise))


def _bitselect(call: Call, x: Array, y: Array, z: Array) -> Answer:
    """On its way through a register, a signalling NaN may turn quiet."""
    mixed = (bits(x) & ~bits(z) | bits(y) & bits(z)).view(x.dtype)
    return exactly(mixed)


_TWO_OPERANDS: dict[str, Callable[..., Array]] = {
    "isequal": np.equal,
    "isnotequal": np.not_equal,
    "isgreater": np.greater,
    "isgreaterequal": np.greater_equal,
    "isless": np.less,
    "islessequal": np.less_equal,
    "islessgreater": lambda x, y: (x < y) | (x > y),
    "isordered": lambda x, y: ~np.isnan(x) & ~np.isnan(y),
    "isunordered": lambda x, y: np.isnan(x) | np.isnan(y),
}
_ONE_OPERAND: dict[str, Callable[..., Array]] = {
    "isfinite": np.isfinite,
    "isinf": np.isinf,
    "isnan": np.isnan,
    "isnormal": lambda x: np.isfinite(x) & (x != 0) & ~is_denormal(x),
    "signbit": np.signbit,
}
_selecting = partial(
    _row,
    elements=ELEMENTS,
    model=chosen,
    scalar_differs=True,
    moves_bits=True,
    rule="it is y where c is true, by its top bit in a vector, and else x",
)

ROWS = [
    *(
        _row(name=name, signature=f"{operands} -> B r", model=truth(test), scalar_differs=True, rule=TRUE_AS)
        for operands, tests in (("T x, T y", _TWO_OPERANDS), ("T x", _ONE_OPERAND))
        for name, test in tests.items()
    ),
    *(
        _row(
            name=name,
            elements=SIGNED,
            signature="T x -> int1 r",
            model=partial(lambda test, call, x: exactly(test(x < 0, axis=1, keepdims=True).astype(np.int32)), test),
            across_lanes=True,
            rule=f"it is 1 if the top bit is set in {word} lane, and else 0",
        )
        for name, test, word in (("any", np.any, "any"), ("all", np.all, "every"))
    ),
    _row(
        name="bitselect",
        elements=ELEMENTS,
        signature=THREE,
        model=_bitselect,
        moves_bits=True,
        rule="each bit is y's where z has it set, and else x's",
    ),
    _selecting(name="select", signature="T x, T y, I c -> T r", forms={"unsigned": "T x, T y, U c -> T r"}),
]
