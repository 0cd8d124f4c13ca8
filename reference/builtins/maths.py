"""The rows for "Math Functions"."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from clconform.reference.builtins import true_values as true
from clconform.reference.builtins.answers import (
    Answer,
    anything_where,
    correctly_rounded,
    exactly,
    measured_only,
    rounded,
    wide,
    within_ulps,
)
from clconform.reference.builtins.bounds import BOUNDS, HALF_FUNCTION_BOUND
from clconform.reference.builtins.c_types import FLOATS
from clconform.reference.builtins.rows import Call, Function
from clconform.reference.depths import Array

ONE, TWO, THREE = "T x -> T r", "T x, T y -> T r", "T x, T y, T z -> T r"
SCALAR_Y = {"scalar": "T x, T1 y -> T r"}
_WITH_INT = "T x, int n -> T r"
_INT = np.iinfo(np.int32)
_ULP_SECTIONS = "Relative Error as ULPs; Edge Case Behavior"
_row = partial(Function, family="cl_maths", section="Math Functions; Edge Case Behavior", elements=FLOATS)


def at_zero_or_infinity(exact: Array, *operands: Array) -> Array:
    """Where C99's Annex F, or "Additional Requirements Beyond C99 TC2", fixes a result that a float can hold."""
    special = reduce(or_, ((each == 0) | np.isinf(each) for each in operands))
    found: Array = special & (exact.astype(operands[0].dtype) == exact)
    return found


def _also_zero_results(exact: Array, *operands: Array) -> Array:
    found: Array = at_zero_or_infinity(exact, *operands) | (exact == 0)
    return found


def _also_base_one(exact: Array, x: Array, y: Array) -> Array:
    found: Array = at_zero_or_infinity(exact, x, y) | (x == 1)
    return found


class Curve(NamedTuple):
    """A function with a bound in ULP."""

    true_value: Callable[..., Array]
    spans: Sequence[tuple[float, float]] = ()
    signature: str = ONE
    prescribed: Callable[..., Array] = at_zero_or_infinity
    at_most_one: bool = False
    edges: Sequence[float] = ()

    def answer(self, call: Call, operands: Sequence[Array], ulps: float | None) -> Answer:
        exact = self.exact(operands)
        return within_ulps(exact, call.result, ulps, self.prescribed(exact, *operands), self.at_most_one)

    def exact(self, operands: Sequence[Array]) -> Array:
        first = wide(operands[0])
        return self.true_value(first, *(each.astype(first.dtype) for each in operands[1:]))


def _limits_of_power(base: float) -> list[float]:
    """The exponents at which halves, floats and doubles overflow, turn denormal and turn zero, to six digits."""
    return [round(power / np.log2(base), 5) for power in (16, -14, -25, 128, -126, -150, 1024, -1022, -1075)]


_UNIT, _WAVES, _GROWTH, _POSITIVE = [(-1, 1)], [(-100, 100)], [(-750, 750)], [(0, 4)]
_POWERS, _INTEGER_POWERS = [(0, 4), (-80, 80)], [(-4, 4), (-80, 80)]
CURVES = {
    "acos": Curve(np.arccos, _UNIT, prescribed=_also_zero_results),
    "acosh": Curve(np.arccosh, [(1, 4)], prescribed=_also_zero_results),
    "acospi": Curve(true.over_pi(np.arccos), _UNIT, prescribed=lambda exact, x: x == 1, at_most_one=True),
    "asin": Curve(np.arcsin, _UNIT),
    "asinh": Curve(np.arcsinh),
    "asinpi": Curve(true.over_pi(np.arcsin), _UNIT),
    "atan": Curve(np.arctan),
    "atan2": Curve(np.arctan2, signature=TWO),
    "atan2pi": Curve(true.over_pi(np.arctan2), signature=TWO, at_most_one=True),
    "atanh": Curve(np.arctanh, _UNIT),
    "atanpi": Curve(true.over_pi(np.arctan)),
    "cbrt": Curve(np.cbrt),
    "cos": Curve(np.cos, _WAVES, at_most_one=True),
    "cosh": Curve(np.cosh, _GROWTH, edges=(11.78, 89.41, -89.41, 710.47, -710.47)),
    "cospi": Curve(true.cospi, prescribed=_also_zero_results, at_most_one=True),
    "erf": Curve(true.from_c_library("erf"), [(-6, 6)], at_most_one=True),
    "erfc": Curve(true.from_c_library("erfc"), [(-6, 28)], prescribed=lambda exact, x: np.isinf(x)),
    "exp": Curve(np.exp, _GROWTH, edges=_limits_of_power(np.e)),
    "exp2": Curve(np.exp2, [(-1080, 1080)], edges=_limits_of_power(2)),
    "exp10": Curve(lambda x: true.power(np.full_like(x, 10), x), [(-330, 330)], edges=_limits_of_power(10)),
    "expm1": Curve(np.expm1, _GROWTH, edges=_limits_of_power(np.e)),
    "hypot": Curve(np.hypot, signature=TWO),
    "log": Curve(np.log, _POSITIVE, prescribed=_also_zero_results),
    "log2": Curve(np.log2, _POSITIVE, prescribed=_also_zero_results),
    "log10": Curve(np.log10, _POSITIVE, prescribed=_also_zero_results),
    "log1p": Curve(np.log1p, [(-1, 3)]),
    "pow": Curve(true.power, _POWERS, TWO, _also_base_one),
    "pown": Curve(true.power, _INTEGER_POWERS, _WITH_INT),
    "powr": Curve(true.powr, _POWERS, TWO, _also_base_one),
    "rootn": Curve(true.rootn, _INTEGER_POWERS, _WITH_INT),
    "rsqrt": Curve(lambda x: 1 / np.sqrt(x), _POSITIVE),
    "sin": Curve(np.sin, _WAVES, at_most_one=True),
    "sinh": Curve(np.sinh, _GROWTH, edges=(11.78, 89.41, -89.41, 710.47, -710.47)),
    "sinpi": Curve(true.sinpi, prescribed=_also_zero_results, at_most_one=True),
    "sqrt": Curve(np.sqrt, _POSITIVE),
    "tan": Curve(np.tan, _WAVES),
    "tanh": Curve(np.tanh, [(-20, 20)], at_most_one=True),
    "tanpi": Curve(true.tanpi, prescribed=_also_zero_results),
    "tgamma": Curve(true.from_c_library("tgamma"), [(-185, 175)], edges=(9.2, 35.04, 171.62)),
}
DIVIDE = Curve(np.divide, signature=TWO)
_RECIPROCAL = Curve(lambda x: 1 / x)
_LGAMMA = Curve(true.from_c_library("lgamma"), [(-20, 20)], prescribed=_also_zero_results)


def bounded(name: str, curve: Curve) -> Callable[..., Answer]:
    def model(call: Call, *operands: Array) -> Answer:
        if ulps := BOUNDS[name].of(call.result, call.claims.embedded):
            return curve.answer(call, operands, ulps)
        return _rounded_once(curve, call, *operands)

    return model


def _rounded_once(curve: Curve, call: Call, *operands: Array) -> Answer:
    """For division and square roots, which NumPy rounds correctly. A double has enough bits to be rounded again."""
    return correctly_rounded(
        curve.true_value(*(each.astype(np.float64) for each in operands)), call.result, call.claims
    )


def _curve_row(name: str, curve: Curve, model: Callable[..., Any], rule: str, **more: Any) -> Function:
    row = _row(name=name, model=model, rule=rule, section=_ULP_SECTIONS, signature=curve.signature)
    return replace(row, spans=curve.spans, edges=curve.edges, **more)


def _half_row(name: str, curve: Curve) -> Function:
    return _curve_row(
        f"half_{name}",
        curve,
        lambda call, *operands: curve.answer(call, operands, HALF_FUNCTION_BOUND),
        f"the edge cases of {name} hold",
        elements=("float",),
        always_flushes=True,
        defined=(lambda call, x: np.abs(x) <= 2**16) if name in ("sin", "cos", "tan") else None,
    )


def _is_ordinary(call: Call, *operands: Array) -> Array:
    """With no bound there is nothing to fail, and an error is worth measuring only where the function is of use."""
    found: Array = np.logical_and.reduce([(np.abs(each) >= 2**-10) & (np.abs(each) <= 32) for each in operands])
    return found


def _unbounded_row(name: str, curve: Curve, elements: Sequence[str]) -> Function:
    def model(call: Call, *operands: Array) -> Answer:
        return measured_only(curve.exact(operands), call.result)

    return _curve_row(name, curve, model, "no bound is set", elements=elements, defined=_is_ordinary)


def _exact(function: Callable[..., Array]) -> Callable[..., Answer]:
    """For a function whose value in the wider type is exact."""
    return lambda call, *operands: correctly_rounded(function(*map(wide, operands)), call.result, call.claims)


def either_zero(function: Callable[..., Array]) -> Callable[..., Answer]:
    """For a function that picks an operand. Between +0 and -0 it may pick either."""

    def model(call: Call, *operands: Array) -> Answer:
        picked = function(*operands)
        return exactly(picked, *(np.where(each == picked, each, picked) for each in operands))

    return model


def _by_magnitude(wins: Callable[..., Array], tie: Callable[..., Array]) -> Callable[..., Answer]:
    return either_zero(
        lambda x, y: np.where(wins(np.abs(x), np.abs(y)), x, np.where(wins(np.abs(y), np.abs(x)), y, tie(x, y)))
    )


def _fdim(call: Call, x: Array, y: Array) -> Answer:
    return correctly_rounded(np.where(x <= y, 0.0, true.for_rounding_sum(x, -y)), call.result, call.claims)


def _fma(call: Call, x: Array, y: Array, z: Array) -> Answer:
    return correctly_rounded(true.for_rounding_fma(x, y, z), call.result, call.claims)


def _ldexp(call: Call, x: Array, n: Array) -> Answer:
    reach = 4 * np.finfo(x.dtype).maxexp  # past this the result is the same, and the wide type would overflow
    return correctly_rounded(np.ldexp(wide(x), np.clip(n, -reach, reach)), call.result, call.claims)


def _fract(call: Call, x: Array) -> tuple[Answer, Answer]:
    part = rounded(true.for_rounding_sum(x, -np.floor(x)), x.dtype, call.claims.rounding(x.dtype))
    below_one = np.minimum(part, 1 - np.finfo(x.dtype).epsneg)
    return exactly(np.where((x == 0) | np.isinf(x), np.copysign(0, x), below_one)), exactly(np.floor(x))


def _frexp(call: Call, x: Array) -> tuple[Answer, Answer]:
    fraction, exponent = np.frexp(x)
    return exactly(fraction), exactly(np.where(np.isfinite(x), exponent, 0))


def _ilogb(call: Call, x: Array) -> Answer:
    """FP_ILOGB0 and FP_ILOGBNAN may each have one of two values."""
    usual = np.where(np.isinf(x), _INT.max, np.frexp(x)[1] - 1)
    choices = (_INT.min, _INT.min), (-_INT.max, _INT.max)
    return exactly(*(np.where(x == 0, zero, np.where(np.isnan(x), nan, usual)) for zero, nan in choices))


def _logb(x: Array) -> Array:
    return np.where(x == 0, -np.inf, np.where(np.isfinite(x), np.frexp(x)[1] - 1, np.abs(x)))


def _nextafter(call: Call, x: Array, y: Array) -> Answer:
    usual = np.where(x == y, y, np.nextafter(x, y))
    if x.dtype not in call.claims.flushes:
        return exactly(usual)
    return exactly(
        usual, np.where((x == 0) & (np.abs(y) > 0), np.copysign(np.finfo(x.dtype).smallest_normal, y), usual)
    )


def _remquo(call: Call, x: Array, y: Array) -> tuple[Answer, Answer]:
    left, quotient = true.remquo(wide(x), wide(y))
    return exactly(left.astype(x.dtype)), exactly(quotient)


def _lgamma_r(call: Call, x: Array) -> tuple[Answer, Answer]:
    pole = (x <= 0) & (x == np.floor(x))
    sign = np.where(pole, 0, np.where((x < 0) & (np.floor(x) % 2 == 1), -1, 1)).astype(np.int32)
    return _LGAMMA.answer(call, [x], None), anything_where(np.isnan(x) | (x == -np.inf), exactly(sign))


def _sincos(call: Call, x: Array) -> tuple[Answer, Answer]:
    return bounded("sincos", CURVES["sin"])(call, x), bounded("sincos", CURVES["cos"])(call, x)


_EDGE_CASES = "the specification prescribes this result"
_REDUCED = {
    name: curve for name, curve in CURVES.items() if re.fullmatch(r"sin|cos|tan|(exp|log)\d*|powr|r?sqrt", name)
}
_REDUCED |= {"divide": DIVIDE, "recip": _RECIPROCAL}  # these have half_ and native_ forms
_EXACT: dict[str, tuple[str, Callable[..., Any], str]] = {
    "ceil": (ONE, _exact(np.ceil), "it rounds toward +infinity"),
    "floor": (ONE, _exact(np.floor), "it rounds toward -infinity"),
    "trunc": (ONE, _exact(np.trunc), "it rounds toward zero"),
    "rint": (ONE, _exact(np.rint), "it rounds half to even"),
    "round": (ONE, _exact(true.round_half_away), "it rounds half away from zero"),
    "fabs": (ONE, _exact(np.abs), "it clears the sign"),
    "logb": (ONE, _exact(_logb), "it is the exponent of x"),
    "copysign": (TWO, _exact(np.copysign), "it is x with the sign of y"),
    "fmod": (TWO, _exact(np.fmod), "it is exactly x - y * trunc(x / y)"),
    "remainder": (TWO, _exact(lambda x, y: true.remquo(x, y)[0]), "it is exactly x - y * rint(x / y)"),
    "fdim": (TWO, _fdim, "it is x - y if x > y, NaN for a NaN, and else +0"),
    "maxmag": (TWO, _by_magnitude(np.greater, np.fmax), "it is the operand of greater size, or else fmax"),
    "minmag": (TWO, _by_magnitude(np.less, np.fmin), "it is the operand of lesser size, or else fmin"),
    "nextafter": (TWO, _nextafter, "it is the next number after x toward y"),
    "fma": (THREE, _fma, "x * y + z is rounded once"),
    "ilogb": ("T x -> int r", _ilogb, "it is the exponent of x"),
    "nan": ("U x -> T r", lambda call, x: exactly(np.full(x.shape, np.nan, call.result)), "it is a NaN"),
    "fract": ("T x -> T r, T whole", _fract, "it is x - floor(x), below 1, and stores floor(x)"),
    "frexp": ("T x -> T r, int exponent", _frexp, "x is split into a fraction from 0.5 to 1 and an exponent"),
    "modf": ("T x -> T r, T whole", lambda call, x: tuple(map(exactly, np.modf(x))), "both parts have the sign of x"),
}
_LOOSE_LGAMMA = _curve_row("lgamma", _LGAMMA, lambda call, x: _LGAMMA.answer(call, [x], None), _EDGE_CASES)
_CORRECTLY_ROUNDED = {
    "elements": ("float",),
    "section": "Compiler Options, in the API specification",
    "build_option": "-cl-fp32-correctly-rounded-divide-sqrt",
}

ROWS = [
    *(_curve_row(name, curve, bounded(name, curve), _EDGE_CASES) for name, curve in CURVES.items() if name != "sqrt"),
    _curve_row("sqrt", CURVES["sqrt"], bounded("sqrt", CURVES["sqrt"]), "it is correctly rounded"),
    _curve_row("sincos", CURVES["sin"], _sincos, _EDGE_CASES, signature="T x -> T r, T cosine"),
    *(_row(name=name, signature=shape, model=model, rule=rule) for name, (shape, model, rule) in _EXACT.items()),
    *(
        _row(
            name=name, signature=TWO, forms=SCALAR_Y, model=either_zero(pick), rule=f"it is the {word}, ignoring a NaN"
        )
        for name, pick, word in (("fmax", np.fmax, "greater"), ("fmin", np.fmin, "lesser"))
    ),
    _row(
        name="ldexp",
        signature=_WITH_INT,
        forms={"scalar": "T x, int1 n -> T r"},
        model=_ldexp,
        rule="x * 2^n is correctly rounded",
        spans=[(-4, 4), (-2200, 2200)],
    ),
    _row(
        name="remquo",
        signature="T x, T y -> T r, int quotient",
        model=_remquo,
        stored_as="{} % 128",
        rule="it is the remainder, and stores the quotient's sign and last seven bits, or 0 with a NaN",
    ),
    _LOOSE_LGAMMA,
    replace(
        _LOOSE_LGAMMA,
        name="lgamma_r",
        signature="T x -> T r, int sign_of_gamma",
        model=_lgamma_r,
        rule="it stores the sign of gamma, or 0 at zero and at negative integers",
    ),
    _unbounded_row("mad", Curve(lambda x, y, z: x * y + z, signature=THREE), FLOATS),
    *(_half_row(name, curve) for name, curve in _REDUCED.items()),
    *(_unbounded_row(f"native_{name}", curve, ("float",)) for name, curve in _REDUCED.items()),
    *(
        _curve_row(
            f"{name}_correctly_rounded",
            curve,
            partial(_rounded_once, curve),
            "the device claims that it is correctly rounded",
            expression=expression,
            shown_as=expression,
            **_CORRECTLY_ROUNDED,
        )
        for name, curve, expression in (("divide", DIVIDE, "x / y"), ("sqrt", CURVES["sqrt"], "sqrt(x)"))
    ),
]
