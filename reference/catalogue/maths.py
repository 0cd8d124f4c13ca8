"""Transcendental functions, polar coordinates and NaN patching."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from clconform.reference.accuracy import functions
from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.accuracy.functions import PI
from clconform.reference.accuracy.interval import Interval
from clconform.reference.depths import FLOAT_DEPTHS, USUAL_DEPTHS, Array
from clconform.reference.footprints import ELEMENT
from clconform.reference.operation import FIXED_ORDER, Maths, Model, Operation
from clconform.reference.params import Parameter, Real
from clconform.reference.pixels import signatures, with_16f

POWER = Real("power", edges=(2, 0.5, -1, 3, 2.5, 0, 1, -0.5, 7, -2, 10.3), low=-16, high=16)


def _pow(maths: Maths, a: Array, power: float) -> Interval:
    may_use_pown = float(power).is_integer() and "pow" not in maths.calls
    return (functions.whole_power if may_use_pown else functions.power)(maths(a), maths(power))


def magnitude(maths: Maths, a: Array, b: Array) -> Accepted:
    """By `hypot`, or by the formula as written, whose squares may overflow or vanish."""
    x, y = maths(a), maths(b)
    careful = functions.hypot(x, y)
    if "hypot" in maths.calls:
        return careful.stored(maths.result)
    plain = functions.sqrt(abs(x * x) + abs(y * y))
    # Well outside the range of the squares, the plain formula has a single answer. A device that rounds
    # to zero is the exception: its squares stop at the largest float.
    info = np.finfo(maths.work)
    vanishes = careful.hi < np.sqrt(info.smallest_subnormal) / 2
    overflows = careful.lo > 1.001 * np.sqrt(info.max)
    plain = plain.where(vanishes, 0.0)
    if maths.traits.round_to_nearest or maths.work == np.float64:
        plain = plain.where(overflows & ~plain.nan, np.inf)
    return careful.stored(maths.result) | plain.stored(maths.result)


def phase(maths: Maths, a: Array, b: Array, degrees: bool) -> Accepted:
    """atan2(b, a), moved into [0, one turn]. Angles lie on a circle, so one turn may also be given as 0."""
    y = maths(b)
    size = functions.abs_atan2(y, maths(a))
    # The angle if the vector lies above the x axis, and if it lies below.
    turn = maths(2 * PI)
    above, below = size, turn - size
    if degrees:
        turn, above = maths(360.0), _rescaled(maths, size, 180.0, PI)
        below = turn - above if FIXED_ORDER in maths.calls else _rescaled(maths, below, 180.0, PI) | (turn - above)
    above = replace(above, signed_zeros=False)
    (y_lo, y_hi), may_vanish = y.extent(), size.extent()[0] <= 0
    on_axis = ((y_lo <= 0) & (y_hi >= 0)) | may_vanish
    dtype = maths.result
    if "atan2" in maths.calls:
        # A turn is added only if atan2 is negative, and C99 settles its sign where y is a zero.
        is_below = np.signbit(b) & ~may_vanish
        direct = above.where(is_below, below)
        other_side = direct.where(on_axis & (b != 0), below.where(is_below, above))
        return direct.stored(dtype) | other_side.stored(dtype)
    is_below = (b < 0) & ~may_vanish
    direct = above.where(is_below, below)
    other_side = direct.where(on_axis, below.where(is_below, above))
    # The zero vector has angle 0 by convention, whatever atan2 makes of the signs of its zeros.
    as_zero = direct.where(((y_lo <= 0) & (below.extent()[1] >= turn.lo)) | ((a == 0) & (b == 0)), 0.0)
    return direct.stored(dtype) | other_side.stored(dtype) | as_zero.stored(dtype)


def _rescaled(maths: Maths, angle: Interval, times: np.longdouble | float, over: np.longdouble | float) -> Interval:
    """An angle in other units, by one constant or by two."""
    by_one = angle * maths(np.longdouble(times) / over)
    if FIXED_ORDER in maths.calls:
        return by_one
    return by_one | functions.scaled_quotient(angle, maths(times), maths(over))


def cart_to_polar(maths: Maths, a: Array, b: Array, degrees: bool) -> tuple[Accepted, Accepted]:
    return magnitude(maths, a, b), phase(maths, a, b, degrees)


def polar_to_cart(maths: Maths, a: Array, b: Array, degrees: bool) -> tuple[Interval, Interval]:
    angle = _rescaled(maths, maths(b), PI, 180.0) if degrees else maths(b)
    return maths(a) * functions.cos(angle), maths(a) * functions.sin(angle)


def _record(
    name: str,
    formula: str,
    model: Model,
    opencv: str,
    *params: Parameter,
    depths: Iterable[str] = FLOAT_DEPTHS,
    sources: int = 1,
    destinations: int = 1,
    routine: str = "",
) -> Operation:
    usual = signatures(depths, sources=sources, destinations=destinations)
    return Operation(
        name=name,
        family="maths",
        formula=formula,
        model=model,
        opencv=opencv,
        signatures=with_16f(usual) if sources == 1 else usual,  # OpenCV has no polar coordinates in 16F
        params=params,
        footprint=ELEMENT,
        routine=routine or name,  # each maths function is a routine of its own in a driver
    )


def _angular(unit: str) -> Iterator[Operation]:
    degrees = unit == "degrees"
    yield _record(
        f"phase_{unit}",
        "angle of (a, b)",
        partial(phase, degrees=degrees),
        f"cv2.phase(a, b, dst, {degrees})",
        sources=2,
        routine="phase",
    )
    yield _record(
        f"cart_to_polar_{unit}",
        "length and angle of (a, b)",
        partial(cart_to_polar, degrees=degrees),
        f"cv2.cartToPolar(a, b, dst, dst2, {degrees})",
        sources=2,
        destinations=2,
        routine="cart_to_polar",
    )
    yield _record(
        f"polar_to_cart_{unit}",
        "a * cos(b) and a * sin(b)",
        partial(polar_to_cart, degrees=degrees),
        f"cv2.polarToCart(a, b, dst, dst2, {degrees})",
        sources=2,
        destinations=2,
        routine="polar_to_cart",
    )


EXP = _record("exp", "exp(a)", lambda maths, a: functions.exp(maths(a)), "cv2.exp(a, dst)")
LOG = _record("log", "log(a)", lambda maths, a: functions.log(maths(a)), "cv2.log(a, dst)")
SQRT = _record("sqrt", "sqrt(a)", lambda maths, a: functions.sqrt(maths(a)), "cv2.sqrt(a, dst)")
POW = _record(
    "pow",
    "pow(a, power)",
    _pow,
    "cv2.pow(a, power, dst)",
    POWER,
    depths=USUAL_DEPTHS,
)
MAGNITUDE = _record("magnitude", "length of (a, b)", magnitude, "cv2.magnitude(a, b, dst)", sources=2)
IN_RADIANS, IN_DEGREES = tuple(_angular("radians")), tuple(_angular("degrees"))
PHASE, CART_TO_POLAR, POLAR_TO_CART = zip(IN_RADIANS, IN_DEGREES, strict=True)
GIVING_ANGLES = (*PHASE, *CART_TO_POLAR)
PATCH_NANS = _record(
    "patch_nans",
    "isnan(a) ? value : a",
    lambda maths, a, value: np.where(np.isnan(a), a.dtype.type(value), a),
    "cv2.patchNaNs(cv2.copyTo(a, None, dst), value)",
    Real("value", edges=(0, -1, 0.1, 1e10)),
)

OPERATIONS = [EXP, LOG, SQRT, POW, MAGNITUDE, *IN_RADIANS, *IN_DEGREES, PATCH_NANS]
