"""The OpenCL C expression for each element-wise operation, and the type that it works in.

In an expression, `a` and `b` are the operands and P0, P1, P2 the parameters, all in the working type.
"""

import math
from typing import NamedTuple

from clconform.harness.api import Variant
from clconform.reference.operation import FIXED_ORDER
from clconform.reference.pixels import DEPTHS

BITS_OF = {"float": "int", "double": "long"}
_SUFFIXES = ("_masked", "_mixed")


class Formula(NamedTuple):
    work: str  # an OpenCL C scalar type
    expressions: tuple[str, ...]  # one for each destination


_IN_FLOATS = {
    "add": "a + b",
    "subtract": "a - b",
    "subtract_from": "b - a",
    "absdiff": "fabs(a - b)",
    "abs": "fabs(a)",
    "min": "fmin(a, b)",
    "max": "fmax(a, b)",
    "convert": "a",
    "multiply": "a * b",
    "multiply_scaled": "a * P0 * b",
    "divide": "QUOTIENT(a, b)",
    "divide_scaled": "QUOTIENT(a * P0, b)",
    "scalar_over_image": "QUOTIENT(b, a)",
    "scalar_over_image_scaled": "QUOTIENT(b * P0, a)",
    "reciprocal": "QUOTIENT(P0, a)",
    "add_weighted": "fma(a, P0, fma(b, P1, P2))",
    "scale_add": "a * P0 + b",
    "convert_scale_abs": "fabs(a * P0 + P1)",
    "exp": "exp(a)",
    "log": "log(a)",
    "sqrt": "sqrt(a)",
    "pow": "pow(a, P0)",
    "magnitude": "hypot(a, b)",
    "patch_nans": "isnan(a) ? P0 : a",
}
# How those are computed, where the model would otherwise allow for other formulas too.
_CALLS = {
    "min": ("fmin",),
    "max": ("fmax",),
    "multiply_scaled": (FIXED_ORDER,),
    "divide_scaled": (FIXED_ORDER,),
    "scalar_over_image_scaled": (FIXED_ORDER,),
    "add_weighted": ("fma",),
    "magnitude": ("hypot",),
    "phase_radians": ("atan2",),
    "phase_degrees": ("atan2", FIXED_ORDER),
    "cart_to_polar_radians": ("atan2",),
    "cart_to_polar_degrees": ("atan2", FIXED_ORDER),
    "polar_to_cart_degrees": (FIXED_ORDER,),
}
# For integers of one depth, with no need to widen.
_SATURATING = {
    "add": "add_sat(a, b)",
    "subtract": "sub_sat(a, b)",
    "absdiff": "abs_diff(a, b)",
    "abs": "abs(a)",
    "min": "min(a, b)",
    "max": "max(a, b)",
}
_BITWISE = {"and": "a & b", "or": "a | b", "xor": "a ^ b", "not": "~a"}
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def base_name(variant: Variant) -> str:
    """The operation without its form: `add` for `add_scalar_masked`."""
    name = variant.operation.name
    for suffix in ("_scalar", *_SUFFIXES):
        name = name.replace(suffix, "")
    return name


def has_scalar(variant: Variant) -> bool:
    return any(param.kind == "scalar" for param in variant.operation.params)


def formula(variant: Variant, lanes: int) -> Formula:
    name, signature = base_name(variant), variant.signature
    native, floats = variant.src.c_channel, DEPTHS[signature.working_depth].c_name
    prefix, _, rest = name.partition("_")
    if prefix == "bitwise":
        return Formula(BITS_OF.get(native, native), (_BITWISE[rest],))
    if prefix == "compare":
        # True is -1 in a vector and 1 in a scalar. Either way it must end as 255.
        sign = "-" if lanes == 1 else ""
        return Formula(floats if has_scalar(variant) else native, (f"{sign}(a {_RELATIONS[rest]} b)",))
    if name.endswith(("_radians", "_degrees")):
        return Formula(floats, _angular(name, "f" if floats == "float" else ""))
    # The scalar of min and max is converted to the image's depth first. Other scalars keep their fraction.
    if signature.integer_sources and not variant.dst.is_float and (name in ("min", "max") or not has_scalar(variant)):
        if name in _SATURATING and not signature.mixed:
            return Formula(native, (_SATURATING[name],))
        if name == "convert":
            return Formula(native, ("a",))
        if name in ("add", "subtract", "multiply"):
            return _widened(variant, name)
    return Formula(floats, (_IN_FLOATS[name],))


def calls(variant: Variant) -> tuple[str, ...]:
    return _CALLS.get(base_name(variant), ()) if formula(variant, 1).work in BITS_OF else ()


def _widened(variant: Variant, name: str) -> Formula:
    depths = {source.depth for source in variant.signature.sources}
    if "32S" in depths:
        return Formula("long", (_IN_FLOATS[name],))
    if name == "multiply":
        return Formula("uint" if depths == {"16U"} else "int", ("mul24(a, b)",))
    return Formula("int", (_IN_FLOATS[name],))


def _angular(name: str, suffix: str) -> tuple[str, ...]:
    turn = 360.0 if name.endswith("_degrees") else math.tau
    if name.startswith("polar_to_cart"):
        radians = "b" if turn == math.tau else f"b * {math.tau / turn}{suffix}"
        return f"a * cos({radians})", f"a * sin({radians})"
    signed = "atan2(b, a)" if turn == math.tau else f"atan2(b, a) * {turn / math.tau}{suffix}"
    angle = f"{signed} + (atan2(b, a) < 0 ? (WORK_V){turn}{suffix} : (WORK_V)0)"
    return (angle,) if name.startswith("phase") else ("sqrt(a * a + b * b)", angle)
