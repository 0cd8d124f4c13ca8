"""The rows for "Common Functions"."""

from functools import partial

import numpy as np

from clconform.reference.builtins.answers import Answer, exactly, measured_only, wide, within
from clconform.reference.builtins.c_types import ELEMENTS, FLOATS
from clconform.reference.builtins.maths import ONE, SCALAR_Y, TWO, Curve, bounded, either_zero
from clconform.reference.builtins.rows import Call, Function
from clconform.reference.builtins.true_values import pi_like
from clconform.reference.depths import Array

_row = partial(Function, family="cl_common", section="Common Functions", elements=FLOATS)
_for_integers_too = partial(_row, elements=ELEMENTS, section="Integer Functions; Common Functions")
_ANGLES = {"degrees": lambda x: x * 180 / pi_like(x), "radians": lambda x: x * pi_like(x) / 180}


def _within_for_floats(call: Call, exact: Array, error: float) -> Answer:
    """Only floats in the full profile have a bound."""
    if call.result == np.float32 and not call.claims.embedded:
        return within(exact, call.result, error)
    return measured_only(exact, call.result)


def _mix(call: Call, x: Array, y: Array, a: Array) -> Answer:
    return _within_for_floats(call, wide(x) + (wide(y) - x) * a, 1e-3)


def _mix_is_defined(call: Call, x: Array, y: Array, a: Array) -> Array:
    """The bound is absolute. Past 1024, the specification's own formula cannot keep it in floats."""
    found: Array = (a >= 0) & (a <= 1) & (np.abs(x) <= 1024) & (np.abs(y) <= 1024)
    return found


def _smoothstep(call: Call, low: Array, high: Array, x: Array) -> Answer:
    t = np.clip((wide(x) - low) / (wide(high) - low), 0, 1)
    return _within_for_floats(call, t * t * (3 - 2 * t), 1e-5)


def _smoothstep_is_defined(call: Call, low: Array, high: Array, x: Array) -> Array:
    """The specification's own formula must neither overflow nor divide by what may be flushed."""
    info = np.finfo(x.dtype)
    found: Array = (high - low >= info.smallest_normal / info.eps) & np.isfinite(high - low) & np.isfinite(x - low)
    return found


def _sign(call: Call, x: Array) -> Answer:
    usual = np.where(x == 0, x, np.copysign(1, x))
    return exactly(*(np.where(np.isnan(x), zero, usual) for zero in (0.0, -0.0)))


def _are_finite(call: Call, x: Array, y: Array) -> Array:
    found: Array = np.isfinite(x) & np.isfinite(y)
    return found


ROWS = [
    *(
        _for_integers_too(
            name=name, signature=TWO, forms=SCALAR_Y, model=either_zero(pick), defined=_are_finite, rule=rule
        )
        for name, pick, rule in (("max", np.maximum, "it is the greater"), ("min", np.minimum, "it is the lesser"))
    ),
    _for_integers_too(
        name="clamp",
        signature="T x, T low, T high -> T r",
        forms={"scalar": "T x, T1 low, T1 high -> T r"},
        model=either_zero(lambda x, low, high: np.fmin(np.fmax(x, low), high)),
        defined=lambda call, x, low, high: low <= high,
        rule="it is fmin(fmax(x, low), high)",
    ),
    *(
        _row(
            name=name,
            signature=ONE,
            model=bounded(name, Curve(function, prescribed=lambda exact, x: np.isinf(x))),
            section="Common Functions; Relative Error as ULPs",
            rule="it scales the angle",
        )
        for name, function in _ANGLES.items()
    ),
    _row(
        name="mix",
        signature="T x, T y, T a -> T r",
        forms={"scalar": "T x, T y, T1 a -> T r"},
        model=_mix,
        defined=_mix_is_defined,
        spans=[(-1024, 1024), (-1024, 1024), (0, 1)],
        rule="it is within 1e-3 of x + (y - x) * a",
    ),
    _row(
        name="smoothstep",
        signature="T low, T high, T x -> T r",
        forms={"scalar": "T1 low, T1 high, T x -> T r"},
        model=_smoothstep,
        defined=_smoothstep_is_defined,
        spans=[(-4, 0), (0, 4), (-4, 4)],
        rule="it is within 1e-5 of the Hermite curve",
    ),
    _row(
        name="step",
        signature="T edge, T x -> T r",
        forms={"scalar": "T1 edge, T x -> T r"},
        model=lambda call, edge, x: exactly((~(x < edge)).astype(x.dtype)),
        rule="it is 0 if x < edge, and else 1",
    ),
    _row(name="sign", signature=ONE, model=_sign, rule="it is 1 or -1, a zero itself, and 0 for a NaN"),
]
