"""The references for integers, held against Python's own."""

from fractions import Fraction
from math import trunc

import numpy as np
import pytest

from clconform.harness.probes.probe import Setting
from clconform.kernels.probes.functions import FunctionProbe
from clconform.reference.builtins.answers import Claims
from clconform.reference.builtins.c_types import INTEGERS
from clconform.reference.builtins.rows import Overload
from clconform.reference.builtins.table import FUNCTIONS
from clconform.reference.depths import C_TYPES


def rules(size, low, high):
    def clamp(value):
        return max(low, min(high, value))

    def digits(x):
        return format(x % 2**size, f"0{size}b")

    return {
        "abs": abs,
        "abs_diff": lambda x, y: abs(x - y),
        "add_sat": lambda x, y: clamp(x + y),
        "sub_sat": lambda x, y: clamp(x - y),
        "mad_sat": lambda x, y, z: clamp(x * y + z),
        "hadd": lambda x, y: (x + y) // 2,
        "rhadd": lambda x, y: -(-(x + y) // 2),
        "mul_hi": lambda x, y: x * y // 2**size,
        "mad_hi": lambda x, y, z: x * y // 2**size + z,
        "mul24": lambda x, y: x * y,
        "mad24": lambda x, y, z: x * y + z,
        "rotate": lambda x, y: int(digits(x)[y % size :] + digits(x)[: y % size], 2),
        "clz": lambda x: size - len(digits(x).lstrip("0")),
        "popcount": lambda x: digits(x).count("1"),
        "upsample": lambda x, y: x * 2**size + y,
        "clamp": lambda x, least, most: sorted([least, x, most])[1],
        "operator_add": lambda x, y: x + y,
        "operator_multiply": lambda x, y: x * y,
        "operator_negate": lambda x: -x,
        "operator_divide": lambda x, y: trunc(Fraction(x, y)),
        "operator_remainder": lambda x, y: x - y * trunc(Fraction(x, y)),
        "operator_shift_left": lambda x, y: x * 2 ** (y % size),
        "operator_shift_right": lambda x, y: x // 2 ** (y % size),
        "operator_less": lambda x, y: -(x < y),
        "select": lambda x, y, c: y if c < 0 else x,
        "convert_short": lambda x: x,
    }


@pytest.mark.parametrize("element", INTEGERS)
def test_each_rule_agrees_with_exact_integers(element):
    info = np.iinfo(C_TYPES[element])
    for name, rule in rules(info.bits, info.min, info.max).items():
        if element not in FUNCTIONS[name].elements:
            continue
        for case in FunctionProbe(FUNCTIONS[name], Overload(element, 2, "")).cases(Setting(Claims(), 1, few=True)):
            *operands, result = case.buffers
            wanted = result.answer.accepted.lo.ravel()[::13].tolist()
            calls = zip(*(each.values.ravel()[::13].tolist() for each in operands), wanted, strict=True)
            for *values, answer in calls:
                assert (rule(*values) - answer) % 2 ** (8 * result.values.itemsize) == 0, (name, values)
                # Nothing undefined may reach a driver, and a signed overflow is.
                assert (
                    rule(*values) == answer
                    or info.min == 0
                    or name in ("rotate", "operator_shift_left", "convert_short")
                )


def test_a_scalar_shift_uses_the_bits_of_an_int():
    row, operands = FUNCTIONS["operator_shift_left"], [np.array([[1]], np.uint8), np.array([[9]], np.uint8)]
    scalar, vector = (row.answers(Overload("uchar", width, ""), operands, Claims())[0] for width in (1, 2))
    assert (scalar.accepted.lo.item(), vector.accepted.lo.item()) == (0, 2)
