"""Where OpenCV departs from the filters' models."""

import numpy as np

from clconform.reference.allowances.allowance import Allowance, Claim, Gap
from clconform.reference.borders import extended
from clconform.reference.catalogue.linear_filters import (
    BOX,
    FILTER2D,
    GAUSSIAN,
    SOBEL_SCALED,
    box_stencil,
    gaussian_stencil,
)
from clconform.reference.catalogue.rank_filters import DILATE, ERODE
from clconform.reference.depths import Array
from clconform.reference.operands import Params, Region
from clconform.reference.stencils import Stencil


def _filtered(claim: Claim, stencil: Stencil) -> Array:
    """The stencil's sums for the claim's rows, in double precision."""
    padded = stencil.padded(claim.sources[0], claim.params["border"], claim.params["isolated"])
    return stencil.correlated(padded.astype(np.float64))[claim.rows]


def _narrowed_axes(source: Array | Region, params: Params) -> list[str]:
    """Along an axis on which an isolated image has one pixel, blur makes its window one pixel long."""
    assert isinstance(source, Region)
    lengths = zip(("row", "col"), source.pixels.shape, strict=False)
    return [axis for axis, length in lengths if length == 1 and params["isolated"]]


def _window_sums(claim: Claim) -> tuple[Array, int]:
    """The sum of each window's pixels, and how many they are."""
    narrowed = {f"window_{axis}s": 1 for axis in _narrowed_axes(claim.sources[0], claim.params)}
    stencil = box_stencil({**claim.params, **narrowed})
    return _filtered(claim, stencil._replace(factors=list(map(np.ones_like, stencil.factors)))), stencil.weights.size


def _with_23_bit_reciprocal(claim: Claim) -> Array:
    sums, count = _window_sums(claim)
    # It adds up to 1 more than half the count, and then multiplies by a reciprocal that errs by up to 2^-23.
    near: Array = np.abs(claim.actual - sums / count) <= 0.5 + 1 / count + (sums + count) * 2.0**-23
    wraps: Array = (count == 2) & (sums == 2 * 255) & (claim.actual == 0)
    return (near | wraps) & (count <= 256)


def _sum_leaves_32_bits(claim: Claim) -> Array:
    # The last 64 integers become 2^31 in single precision.
    beyond: Array = np.abs(_window_sums(claim)[0] + 0.5) >= 2**31 - 64
    return beyond


def _scaled_in_single(claim: Claim) -> Array:
    sums, count = _window_sums(claim)
    # The sum, the reciprocal and their product are each rounded once.
    near: Array = np.abs(claim.actual - sums / count) <= 0.5 + np.abs(sums / count) * np.expm1(3 * 2.0**-24)
    return near


def _within_running_error(claim: Claim) -> Array:
    assert claim.whole_source is not None
    rows, cols, _ = claim.whole_source.shape
    window_rows, window_cols = claim.params["window_rows"], claim.params["window_cols"]
    largest = np.abs(claim.whole_source).max(axis=(0, 1)).astype(np.float64)
    # Each step across or down takes two roundings in double precision, of sums whose mean is at most `largest`.
    error = largest * (2 * (rows + cols + window_rows + window_cols) * 2.0**-53)
    near: Array = (claim.actual >= claim.accepted.lo - error) & (claim.actual <= claim.accepted.hi + error)
    overflows: Array = ~np.isfinite(largest * (2 * window_rows * window_cols))
    return near | overflows


def _in_fixed_point(weights: Array, bits: int) -> Array:
    """From the edge inwards, each weight makes up for the rounding of those before it. The middle takes the rest."""
    half = np.diff(np.rint(np.cumsum(weights.ravel()[: weights.size // 2]) * 2**bits), prepend=0) / 2**bits
    return np.concatenate([half, [1 - 2 * half.sum()], half[::-1]]).reshape(weights.shape)


def _with_fixed_point_weights(claim: Claim) -> Array:
    stencil, bits = gaussian_stencil(claim.params), 8 * claim.actual.itemsize
    sums = _filtered(claim, stencil._replace(factors=[_in_fixed_point(each, bits) for each in stencil.factors]))
    near: Array = np.abs(claim.actual - sums) <= 0.5
    return near


def _with_whole_delta(claim: Claim) -> Array | bool:
    in_integers = claim.signature.first.depth == "8U" and float(claim.params["scale"]).is_integer()
    return in_integers and claim.accepted_with(delta=round(claim.params["delta"]))


def _misreads_one_line(source: Region, params: Params) -> bool:
    return any(
        params[f"anchor_{axis}"] or (params["border"] == "constant" and params[f"window_{axis}s"] > 1)
        for axis in _narrowed_axes(source, params)
    )


def _reflects_to_other_rows(source: Region, params: Params) -> bool:
    first = source.border.top - params["anchor_row"]
    covered = np.arange(first, first + len(source.pixels) + params["window_rows"] - 1)
    return not (params["isolated"] or np.isin(extended(covered, len(source.parent), params["border"]), covered).all())


_FIXED_POINT_GAUSSIAN = Allowance(
    name="gaussian-fixed-point",
    reason="To be the same on every platform, GaussianBlur rounds its weights to 8 fraction bits for 8U and to 16 "
    "for 16U. The result must be the sum with those weights, rounded to nearest.",
    operations=(GAUSSIAN,),
    depths=("8U", "16U"),
    excuses=_with_fixed_point_weights,
)
DOCUMENTED = [_FIXED_POINT_GAUSSIAN]
CPU_ALLOWANCES = [
    _FIXED_POINT_GAUSSIAN,
    Allowance(
        name="box-fixed-point",
        reason="For up to 256 pixels it divides in fixed point, and may round up a mean that is 1/count below a tie. "
        "For two pixels of 255 that gives 256, which can wrap to 0.",
        operations=(BOX,),
        depths=("8U",),
        excuses=_with_23_bit_reciprocal,
    ),
    Allowance(
        name="box-32s-in-single",
        reason="A 32S sum is scaled in single precision.",
        operations=(BOX,),
        depths=("32S",),
        excuses=_scaled_in_single,
    ),
    Allowance(
        name="box-32s-wraps",
        reason="A 32S window is added up in 32 bits, which wrap.",
        operations=(BOX,),
        depths=("32S",),
        excuses=_sum_leaves_32_bits,
    ),
    Allowance(
        name="box-running-sum",
        reason="It adds each pixel to a running sum and later takes it off again. So a large value leaves its "
        "rounding errors, and an infinity or NaN leaves NaN, in results outside its window.",
        operations=(BOX,),
        depths=("32F", "64F"),
        excuses=_within_running_error,
    ),
    Allowance(
        name="sobel-delta-rounded-first",
        reason="From 8U to 16S with a whole scale it works in integers, and rounds delta before it adds it.",
        operations=(SOBEL_SCALED,),
        depths=("16S",),
        excuses=_with_whole_delta,
    ),
]
CPU_GAPS = [
    Gap(
        name="box-one-line",
        reason="For an isolated image of one row or column, blur narrows its window to that line. It then refuses "
        "an anchor outside the line, and leaves a constant border out.",
        operations=(BOX,),
        applies_to_source=_misreads_one_line,
    ),
    Gap(
        name="reflection-past-the-window",
        reason="It loads only the parent's rows that the windows cover. If a border reflects to another row, which "
        "takes an anchor off the centre, it leaves rows unwritten or fails an assertion.",
        operations=(BOX, FILTER2D, ERODE, DILATE),
        applies_to_source=_reflects_to_other_rows,
    ),
]
