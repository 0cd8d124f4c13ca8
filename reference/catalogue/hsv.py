"""Hue, saturation and value. Floats have hues to 360 and the rest to 1. Bytes have hues to 180 and the rest to 255."""

from typing import NamedTuple

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, saturate
from clconform.reference.accuracy.sampling import SINGLE, one_division, one_rounding
from clconform.reference.allowances.allowance import Allowance
from clconform.reference.depths import Array
from clconform.reference.footprints import PIXEL
from clconform.reference.operands import Operand, Values
from clconform.reference.operation import Maths, OpenCVCall, Operation
from clconform.reference.pixels import signatures

_FLOAT = np.finfo(SINGLE)


class Estimate(NamedTuple):
    """One channel by the exact formula, and how far a kernel's may lie from it."""

    value: Array
    error: Array | float


def _turn_and_full(a: Array) -> tuple[int, int]:
    """The hue of a whole turn, and the greatest saturation."""
    return (360, 1) if a.dtype.kind == "f" else (180, 255)


def _stored(maths: Maths, *channels: Estimate) -> Accepted:
    value = np.stack([each.value for each in channels], axis=-1)
    error = np.stack([np.broadcast_to(each.error, value.shape[:-1]) for each in channels], axis=-1)
    low, high, ideal = (saturate(each, maths.result) for each in (value - error, value + error, value))
    if maths.result.kind == "f":
        low, high = np.where(low == 0, -0.0, low), np.where(high == 0, 0.0, high)
    return Accepted(low, high, ideal=ideal)


def _underflow(maths: Maths) -> float:
    return float(_FLOAT.smallest_normal if maths.traits.flushes(SINGLE) else _FLOAT.smallest_subnormal)


def to_hsv(maths: Maths, a: Array, added: float = 0, step: float = 0) -> Accepted:
    """Only allowances give the last two: what is `added` to each divisor, and the `step` of a reciprocal's table."""
    turn, full = _turn_and_full(a)
    blue, green, red = a[..., :3].astype(np.float64).transpose(2, 0, 1)
    value = np.maximum(np.maximum(blue, green), red)
    chroma = value - np.minimum(np.minimum(blue, green), red)
    rounding, division = one_rounding(SINGLE, maths.traits), one_division(SINGLE, maths.traits)

    is_red, is_green = value == red, value == green
    start = np.select([is_red, is_green], [0, turn / 3], 2 * turn / 3)
    ahead = np.select([is_red, is_green], [green - blue, blue - red], red - green)
    offset = np.where(chroma > 0, ahead / (chroma + added), 0) * (turn / 6)
    hue = start + offset + turn * (start + offset < 0)
    # The quotient meets two differences, a sum and a product. The hue may then be added to and scaled twice over.
    hue_error = np.abs(offset) * (division + 4 * rounding) + 4 * rounding * hue
    hue_error += step / 2 * (np.abs(ahead) + start / (turn / 6) * chroma)
    saturation = np.where(value > 0, chroma / (value + added), 0) * full
    saturation_error = saturation * (division + 3 * rounding) + step / 2 * chroma

    underflow = _underflow(maths)
    if maths.traits.flushes(a.dtype):  # any operand or difference may be off by a denormal
        hue_error += np.where(chroma > 0, turn * underflow / chroma, 0)
        saturation_error += np.where(value > 0, 4 * underflow / value, 0)
    hue_error, saturation_error = (
        np.where(chroma > 0, each + turn * underflow, 0) for each in (hue_error, saturation_error)
    )
    others = Estimate(saturation, saturation_error), Estimate(value, np.where(value < underflow, value, 0))
    accepted = _stored(maths, Estimate(hue, hue_error), *others)
    # Hues lie on a circle, so one that may round to a whole turn may be given as 0.
    wraps = accepted.hi[..., 0] >= turn
    if wraps.any():
        accepted |= _stored(maths, Estimate(np.where(wraps, 0, hue), np.where(wraps, 0, hue_error)), *others)
    # Dividing by a denormal is often done through its reciprocal, which overflows.
    too_faint = (chroma > 0) & (chroma < turn * float(_FLOAT.smallest_normal))
    return (
        accepted | Accepted.anything(too_faint[..., None] & [True, True, False], accepted.lo)
        if too_faint.any()
        else accepted
    )


def from_hsv(maths: Maths, a: Array, lowered: float = 0) -> Accepted:
    """Only an allowance gives `lowered`. Taking a half away before rounding is the same as truncating."""
    turn, full = _turn_and_full(a)
    hue, saturation, value = a.astype(np.float64).transpose(2, 0, 1)
    sixths, chroma = hue * 6 / turn, value * saturation / full
    rounding, division = one_rounding(SINGLE, maths.traits), one_division(SINGLE, maths.traits)
    # The hue in sixths is a quotient, and may be shifted by up to a turn before its fraction is taken.
    sixths_error = sixths * (division + rounding) + (sixths + 6) * 2 * rounding
    # Bytes may be divided by 255 and multiplied by it again, around the formula's own three steps.
    error = chroma * sixths_error + (value + chroma) * (2 * division + 4 * rounding)
    error += (value > 0) * (4 + value + saturation) * _underflow(maths)
    # A channel is at its fullest within a sixth of a turn of its own hue, and falls away over the next sixth.
    apart = (np.abs((sixths - own + 3) % 6 - 3) for own in (4, 2, 0))
    levels = (value - chroma * np.clip(each - 1, 0, 1) for each in apart)
    return _stored(maths, *(Estimate(level - lowered, error) for level in levels))


TO_HSV = Operation(
    name="bgr2hsv",
    family="hsv",
    formula="BGR, from 0 to 1 in floats, to HSV",
    model=to_hsv,
    opencv=OpenCVCall("cv2.cvtColor(a, cv2.COLOR_BGR2HSV, dst)", kernel="RGB2HSV"),
    signatures=signatures(["8U", "32F"], [3, 4], to_channels=3),
    operands=[Operand("a", float_values=Values(0, 1))],
    footprint=PIXEL,
)
FROM_HSV = Operation(
    name="hsv2bgr",
    family="hsv",
    formula="HSV, from 0 to 360 in floats, to BGR",
    model=from_hsv,
    opencv=OpenCVCall("cv2.cvtColor(a, cv2.COLOR_HSV2BGR, dst)", kernel="HSV2RGB"),
    signatures=signatures(["8U", "32F"], [3]),
    operands=[Operand("a", float_values=Values(0, 360))],
    footprint=PIXEL,
)
OPERATIONS = [TO_HSV, FROM_HSV]

DOCUMENTED = [
    Allowance(
        name="hsv-reciprocals",
        reason="OpenCV divides 8U by multiplying with a reciprocal that is rounded to a multiple of 1/4096.",
        operations=(TO_HSV,),
        depths=("8U",),
        excuses=lambda claim: claim.accepted_with(step=2.0**-12),
    ),
    Allowance(
        name="hsv-epsilon",
        reason="OpenCV adds FLT_EPSILON to each divisor, in place of a test for zero.",
        operations=(TO_HSV,),
        depths=("32F",),
        excuses=lambda claim: claim.accepted_with(added=float(_FLOAT.eps)),
    ),
]
CPU_ALLOWANCES = [
    *DOCUMENTED,
    Allowance(
        name="hsv-truncation",
        reason="Its vector code truncates 8U results, where the code for the last pixels of a row rounds them.",
        operations=(FROM_HSV,),
        depths=("8U",),
        excuses=lambda claim: claim.accepted_with(lowered=0.5),
    ),
]
