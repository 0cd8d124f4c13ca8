"""The OpenCL C of each element-wise operation."""

import math

from clconform.harness.api import CATALOGUE, FIXED_ORDER
from clconform.kernels.elementwise.formulas import (
    Writer,
    comparison,
    from_angle,
    in_floats,
    in_integers_too,
    on_bits,
    to_angle,
)
from clconform.kernels.elementwise.template import bind_formulas

_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_TURNS = {"radians": math.tau, "degrees": 360.0}
# Braces stand for each of these that the operation has.
_FORMS = ("", "_masked", "_scalar", "_scalar_masked", "_mixed")
_FORMULAS: dict[str, Writer] = {
    "add{}": in_integers_too(in_floats("a + b"), "add_sat(a, b)", wide="a + b"),
    "subtract{}": in_integers_too(in_floats("a - b"), "sub_sat(a, b)", wide="a - b"),
    "subtract_from{}": in_floats("b - a"),
    "absdiff{}": in_integers_too(in_floats("fabs(a - b)"), "abs_diff(a, b)"),
    "abs": in_integers_too(in_floats("fabs(a)"), "abs(a)"),
    "min{}": in_integers_too(in_floats("fmin(a, b)", "fmin"), "min(a, b)", converts_scalar=True),
    "max{}": in_integers_too(in_floats("fmax(a, b)", "fmax"), "max(a, b)", converts_scalar=True),
    "convert": in_integers_too(in_floats("a"), "a"),
    "bitwise_and{}": on_bits("a & b"),
    "bitwise_or{}": on_bits("a | b"),
    "bitwise_xor{}": on_bits("a ^ b"),
    "bitwise_not{}": on_bits("~a"),
    **{f"compare_{name}{{}}": comparison(relation) for name, relation in _RELATIONS.items()},
    "multiply{}": in_integers_too(in_floats("a * b"), wide="mul24(a, b)"),
    "multiply{}_scaled": in_floats("a * P0 * b", FIXED_ORDER),
    "divide{}": in_floats("QUOTIENT(a, b)"),
    "divide{}_scaled": in_floats("QUOTIENT(a * P0, b)", FIXED_ORDER),
    "scalar_over_image": in_floats("QUOTIENT(b, a)"),
    "scalar_over_image_scaled": in_floats("QUOTIENT(b * P0, a)", FIXED_ORDER),
    "reciprocal": in_floats("QUOTIENT(P0, a)"),
    "add_weighted{}": in_floats("fma(a, P0, fma(b, P1, P2))", "fma"),
    "scale_add": in_floats("a * P0 + b"),
    "convert_scale_abs": in_floats("fabs(a * P0 + P1)"),
    "exp": in_floats("exp(a)"),
    "log": in_floats("log(a)"),
    "sqrt": in_floats("sqrt(a)"),
    "pow": in_floats("pow(a, P0)", "pow"),
    "magnitude": in_floats("hypot(a, b)", "hypot"),
    "patch_nans": in_floats("isnan(a) ? P0 : a"),
    **{f"phase_{unit}": to_angle(turn, with_length=False) for unit, turn in _TURNS.items()},
    **{f"cart_to_polar_{unit}": to_angle(turn, with_length=True) for unit, turn in _TURNS.items()},
    **{f"polar_to_cart_{unit}": from_angle(turn) for unit, turn in _TURNS.items()},
}

BINDINGS = bind_formulas(
    {
        name: write
        for pattern, write in _FORMULAS.items()
        for form in _FORMS
        if (name := pattern.format(form)) in CATALOGUE
    }
)
