"""What OpenCV's documentation allows beyond the model.

The `opencv` target has these on. Other targets ask for them with --allow.
"""

from dataclasses import replace

import numpy as np

from clconform.reference.accuracy.accepted import limits, saturate
from clconform.reference.allowances.allowance import Allowance, Claim
from clconform.reference.allowances.colour_weights import by_documented_formula
from clconform.reference.catalogue import arithmetic, bitwise, border, colour, gathered, mixed, product
from clconform.reference.catalogue.forms import scalar_forms
from clconform.reference.catalogue.maths import EXP, GIVING_ANGLES, IN_DEGREES, LOG, POLAR_TO_CART, POW
from clconform.reference.depths import Array
from clconform.reference.pixels import PixelType

_ANGLE_ERROR_DEGREES = 0.3
_POLAR_ERROR = 1e-6
_EXP_ERROR = {"32F": 7e-6, "64F": 1e-10}


def _overflowed_32s(claim: Claim) -> Array | bool:
    """Where the result, before it is saturated, does not round to an int."""
    if claim.maths.result != np.int32 or len(claim.signature.destinations) > 1:
        return False
    unbounded = PixelType("64F", claim.signature.destinations[0].channels)
    maths = replace(claim.maths, signature=replace(claim.signature, destinations=(unbounded,)))
    answer = claim.operation.accepted(maths, claim.sources, claim.params)[0].rows(claim.rows)
    low, high = limits(claim.maths.result)
    found: Array = (np.rint(answer.lo) < low) | (np.rint(answer.hi) > high)
    return found


def _scalar_overflowed_32s(claim: Claim) -> Array:
    """Where the scalar does not round to an int, and some other int in its place would give the result."""
    scalar = np.rint(claim.params["scalar"])
    saturated = saturate(scalar, claim.maths.result)
    found: Array = scalar != saturated
    if claim.operation in border.CONSTANT_BORDERS:
        found = found & (claim.accepted.best == saturated)
    elif claim.operation not in bitwise.XOR:  # if any scalar gives this minimum, maximum, AND or OR, it does itself
        found = found & claim.accepted_with(scalar=claim.actual)
    return found


def _either_rule_for_zero_divisor(claim: Claim) -> Array | bool:
    if all(depth.endswith("F") for depth in claim.signature.depths) or (
        claim.signature.integer_sources and claim.maths.result.kind != "f"
    ):
        return False
    a, b = (source.astype(np.float64) for source in claim.sources)
    ieee = saturate(a / b, claim.maths.result)
    as_floats = (claim.actual == ieee) | (np.isnan(claim.actual) & np.isnan(ieee))
    found: Array = (b == 0) & ((claim.actual == 0) | as_floats)
    return found


def _special_input(claim: Claim) -> Array:
    return ~np.isfinite(claim.sources[0])


def _outside_log_domain(claim: Claim) -> Array:
    found: Array = (claim.sources[0] <= 0) | _special_input(claim)
    return found


def _within_exp_error(claim: Claim) -> Array:
    exact = np.exp(claim.sources[0].astype(np.longdouble))
    error, dtype = _EXP_ERROR[claim.signature.working_depth], claim.actual.dtype
    low, high = (exact * (1 - error)).astype(dtype), (exact * (1 + error)).astype(dtype)
    found: Array = (low <= claim.actual) & (claim.actual <= high)
    return found


def _denormal_became_zero(claim: Claim) -> Array:
    found: Array = (claim.actual == 0) & (claim.accepted.lo < np.finfo(claim.actual.dtype).smallest_normal)
    return found


def _power_of_magnitude(claim: Claim) -> Array | bool:
    if float(claim.params["power"]).is_integer():
        return False
    return claim.accepted_with(sources=[np.abs(claim.sources[0].astype(claim.maths.work))])


def _within_angle_error(claim: Claim) -> Array | bool:
    """The zero vector is left out, because its angle is documented as exactly 0."""
    if claim.output != len(claim.signature.destinations) - 1:  # cartToPolar's magnitude
        return False
    turn = 360.0 if claim.operation in IN_DEGREES else 2 * np.pi
    x, y = claim.sources
    apart = np.abs(claim.actual.astype(np.float64) - claim.accepted.best)
    near = np.minimum(apart, turn - apart) <= turn * _ANGLE_ERROR_DEGREES / 360
    in_range = (claim.actual >= 0) & (claim.actual <= np.float32(turn))  # 2 pi rounds up as a float
    found: Array = near & in_range & ((x != 0) | (y != 0))
    return found


def _within_polar_error(claim: Claim) -> Array:
    wanted = claim.accepted.best.astype(np.float64)
    found: Array = (np.abs(claim.actual - wanted) <= _POLAR_ERROR * np.abs(wanted)) & np.isfinite(wanted)
    return found


DOCUMENTED = [
    Allowance(
        name="32s-overflow",
        reason="OpenCV documents that saturation is not applied when the result is 32S.",
        operations=(*arithmetic.SUMS, *arithmetic.ABSOLUTE, *product.KEEPING_DEPTH, POW, *mixed.OPERATIONS),
        depths=("32S",),
        excuses=_overflowed_32s,
        suits_any_model=True,
    ),
    Allowance(
        name="32s-scalar",
        reason="OpenCV documents that conversion to 32S does not saturate, and these convert their scalar.",
        operations=scalar_forms([*bitwise.OPERATIONS, *arithmetic.EXTREMES, *border.CONSTANT_BORDERS]),
        depths=("32S",),
        excuses=_scalar_overflowed_32s,
    ),
    Allowance(
        name="mixed-zero-divisor",
        reason="OpenCV documents x / 0 as 0 for integers and as IEEE for floats, but not which rule "
        "holds when the images are of both kinds.",
        operations=(mixed.DIVIDE,),
        excuses=_either_rule_for_zero_divisor,
    ),
    Allowance(
        name="log-domain",
        reason="OpenCV documents the log of zero, a negative value, NaN or infinity as undefined.",
        operations=(LOG,),
        excuses=_outside_log_domain,
    ),
    Allowance(
        name="exp-special-values",
        reason="OpenCV documents that exp does not handle NaN or infinity.",
        operations=(EXP,),
        excuses=_special_input,
    ),
    Allowance(
        name="exp-denormals",
        reason="OpenCV documents that exp turns denormal results into zero.",
        operations=(EXP,),
        excuses=_denormal_became_zero,
    ),
    Allowance(
        name="exp-accuracy",
        reason="OpenCV documents exp's relative error as up to 7e-6 for 32F and 1e-10 for 64F.",
        operations=(EXP,),
        excuses=_within_exp_error,
    ),
    Allowance(
        name="pow-special-values",
        reason="OpenCV documents that pow does not handle NaN or infinity.",
        operations=(POW,),
        excuses=_special_input,
    ),
    Allowance(
        name="pow-negative-base",
        reason="OpenCV documents that pow takes the base's absolute value when the power is not whole.",
        operations=(POW,),
        excuses=_power_of_magnitude,
    ),
    Allowance(
        name="angle-accuracy",
        reason="OpenCV documents the angles of phase and cartToPolar as good to about 0.3 degrees.",
        operations=GIVING_ANGLES,
        excuses=_within_angle_error,
    ),
    Allowance(
        name="polar-accuracy",
        reason="OpenCV documents polarToCart's relative accuracy as about 1e-6.",
        operations=POLAR_TO_CART,
        excuses=_within_polar_error,
    ),
    Allowance(
        name="colour-weights",
        reason="OpenCV documents colour conversions with decimal weights, so an integer result may be that "
        "formula rounded to nearest instead of the fixed-point one.",
        operations=tuple(colour.WEIGHTED),
        depths=("8U", "16U"),
        excuses=by_documented_formula,
    ),
    *gathered("DOCUMENTED"),
]
