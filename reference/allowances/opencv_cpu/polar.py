"""CPU OpenCV's polar coordinates, which are approximate and mostly in single precision."""

from collections.abc import Sequence

import numpy as np

from clconform.reference.allowances.allowance import Allowance, Claim
from clconform.reference.allowances.opencv_cpu.reruns import SINGLE, in_single
from clconform.reference.catalogue.maths import CART_TO_POLAR, GIVING_ANGLES, IN_DEGREES, POLAR_TO_CART
from clconform.reference.depths import Array

_ANGLE_ERROR = np.radians(0.01)  # the polynomial's measured error is 0.0096 degrees
_FLOAT = np.finfo(SINGLE)
_TINY = 2.0**-30  # beside longer vectors, 2^-52 is lost in the polynomial's error
_HUGE_ANGLE = 2.0**22  # in radians; from here on, rounding to single precision can move it by a quarter


def _radians(claim: Claim, angles: Array) -> Array:
    wide = angles.astype(np.float64)
    return np.radians(wide) if claim.operation in IN_DEGREES else wide


def _gives_angles(claim: Claim) -> bool:
    return claim.output == len(claim.signature.destinations) - 1


def _points_to(claim: Claim, wanted: Array) -> Array:
    """Where the result lies in one turn, and near `wanted` radians on the circle."""
    actual = _radians(claim, claim.actual)
    apart = np.abs(actual - wanted)
    near = (apart <= _ANGLE_ERROR) | (np.abs(apart - 2 * np.pi) <= _ANGLE_ERROR)
    found: Array = near & (actual >= 0) & (actual <= np.float32(2 * np.pi))
    return found


def _approximate_angle(claim: Claim) -> Array | bool:
    return _gives_angles(claim) and _points_to(claim, _radians(claim, claim.accepted.best))


def _angle_by_slope(claim: Claim, sources: Sequence[Array]) -> Array:
    """Where the result is the angle that OpenCV's method finds for these coordinates."""
    x, y = (source.astype(SINGLE).astype(np.float64) for source in sources)
    across, up = np.abs(x), np.abs(y)
    ratio = np.minimum(across, up) / (np.maximum(across, up) + np.finfo(np.float64).eps)
    angle = np.where(across >= up, np.arctan(ratio), np.pi / 2 - np.arctan(ratio))
    angle = np.where(x < 0, np.pi - angle, angle)
    angle = np.where(y < 0, 2 * np.pi - angle, angle)
    found: Array = _points_to(claim, angle) | (np.isnan(angle) & np.isnan(claim.actual))
    return found


def _angle_of_extremes(claim: Claim) -> Array | bool:
    size = np.maximum(*map(np.abs, claim.sources))
    return _gives_angles(claim) and ((size < _TINY) | (size > _FLOAT.max)) & _angle_by_slope(claim, claim.sources)


def _angle_of_nan(claim: Claim) -> Array | bool:
    x, y = claim.sources
    return _gives_angles(claim) and np.isnan(x) | np.isnan(y)


def _length_in_single(claim: Claim) -> Array | bool:
    return claim.output == 0 and in_single(claim).contains(claim.actual)


def _reads_own_length(claim: Claim) -> Array:
    x, y = claim.sources
    length = np.sqrt(x * x + y * y)
    if _gives_angles(claim):
        # A fused sum moves the length's last bit, which picks the octant of a vector on the diagonal.
        lengths = (length, np.nextafter(length, 0), np.nextafter(length, np.inf))
        matches = [_angle_by_slope(claim, sources) for stored in lengths for sources in ([stored, y], [x, stored])]
    else:
        matches = [claim.accepted_with(sources=sources) for sources in ([length, y], [x, length])]
    found: Array = np.logical_or.reduce(matches)
    return found


def _approximate_wave(claim: Claim) -> Array:
    length, angle = np.abs(claim.sources[0], dtype=np.float64), np.abs(_radians(claim, claim.sources[1]))
    # The angle is rounded up to four times on its way into the first octant. Then come the wave's own error,
    # and the rounding of the length and of the product.
    error = length * (2 * angle + 4) * float(_FLOAT.eps) + float(_FLOAT.smallest_subnormal)
    found: Array = np.abs(claim.actual - claim.accepted.best) <= error
    return found


def _huge_length(claim: Claim) -> Array:
    length, angle = claim.sources
    overflows = np.abs(length) >= _FLOAT.max
    found: Array = overflows & ~np.isfinite(claim.actual) & np.isfinite(angle)
    return found


POLAR = [
    Allowance(
        name="approximate-angle",
        reason="Angles come from a polynomial that is good to 0.01 degrees.",
        operations=GIVING_ANGLES,
        excuses=_approximate_angle,
    ),
    Allowance(
        name="angle-of-extreme-vectors",
        reason="The slope is taken in single precision with 2^-52 added to its divisor, which bends tiny "
        "vectors and gives NaN for infinite ones.",
        operations=GIVING_ANGLES,
        excuses=_angle_of_extremes,
    ),
    Allowance(
        name="angle-of-nan",
        reason="The vector code's minimum and maximum drop a NaN coordinate, so an ordinary angle comes out.",
        operations=GIVING_ANGLES,
        excuses=_angle_of_nan,
    ),
    Allowance(
        name="length-in-single",
        reason="cartToPolar finds the length of 64F vectors in single precision.",
        operations=CART_TO_POLAR,
        depths=("64F",),
        excuses=_length_in_single,
    ),
    Allowance(
        name="polar-in-place",
        reason="In place, the end of a row is done twice, the second time from the length just stored.",
        operations=CART_TO_POLAR,
        depths=("32F",),
        excuses=_reads_own_length,
    ),
    Allowance(
        name="approximate-wave",
        reason="sin and cos have an absolute error of a few single-precision ULP of 1 and of the angle.",
        operations=POLAR_TO_CART,
        excuses=_approximate_wave,
    ),
    Allowance(
        name="wave-of-huge-angle",
        reason="Past 2^22 radians the angle's reduction fails, and sin and cos may be anything.",
        operations=POLAR_TO_CART,
        excuses=lambda claim: np.abs(_radians(claim, claim.sources[1])) >= _HUGE_ANGLE,
    ),
    Allowance(
        name="wave-of-huge-length",
        reason="A length at or past the largest single-precision float gives infinity or NaN.",
        operations=POLAR_TO_CART,
        excuses=_huge_length,
    ),
]
