"""Linear filters: each pixel becomes a weighted sum of its window. A constant border is zero."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.accuracy.sums import Totals, sum_in_any_order
from clconform.reference.depths import Array
from clconform.reference.footprints import Window
from clconform.reference.operands import Operand, Params, Region
from clconform.reference.operation import Maths, Model, OpenCVCall, Operation
from clconform.reference.params import Context, Draw, Int, NumberArray, Parameter, Real
from clconform.reference.pixels import Signature, signatures
from clconform.reference.stencils import ANCHORS, BORDER, ISOLATED, OPENCV_BORDER, WINDOW, Odd, Stencil, window_sides

# In `Maths.calls`: the host works the weights out, so the kernel needs no division and no exponential.
GIVEN_WEIGHTS = "given weights"
# A separable filter rounds a weight and a product in each of its two passes.
_WITH_GIVEN_WEIGHTS = 4
# OpenCV's weights for a sigma of 0, from the edge to the middle, in 256ths.
_SMALL_GAUSSIANS = {1: [256], 3: [64, 128], 5: [16, 64, 96], 7: [8, 28, 56, 72], 9: [4, 13, 30, 51, 60]}
_WIDE = np.longdouble


def box_stencil(params: Params) -> Stencil:
    row, column = (np.full(params[side], 1 / _WIDE(params[side])) for side in ("window_cols", "window_rows"))
    return Stencil.separable(row, column, (params["anchor_row"], params["anchor_col"]))


def _exponents(side: int, sigma: float) -> Array:
    """A Gaussian weight is exp(-exponent), before the weights are scaled to add up to 1."""
    sigma = sigma or 0.15 * side + 0.35
    return (np.arange(side, dtype=_WIDE) - side // 2) ** 2 / (2 * _WIDE(sigma) ** 2)


def _gaussian_weights(side: int, sigma: float) -> Array:
    if not sigma and (half := _SMALL_GAUSSIANS.get(side)):
        return np.array(half + half[-2::-1], _WIDE) / 256
    weights = np.exp(-_exponents(side, sigma))
    scaled: Array = weights / weights.sum()
    return scaled


def gaussian_stencil(params: Params) -> Stencil:
    row, column = (_gaussian_weights(params[side], params["sigma"]) for side in ("window_cols", "window_rows"))
    return Stencil.separable(row, column)


def sobel_stencil(params: Params) -> Stencil:
    def weights(order: int) -> Array:
        """Differences of neighbours, `order` times, and then sums. A window of 1 means no smoothing."""
        side = max(params["window"], 3 if order else 1)
        return reduce(np.convolve, [[-1, 1]] * order + [[1, 1]] * (side - 1 - order), np.ones(1))

    return Stencil.separable(weights(params["dx"]), weights(params["dy"]))


def scaled_sobel_stencil(params: Params) -> Stencil:
    plain = sobel_stencil(params)
    row, column = plain.factors
    return plain._replace(factors=[row * _WIDE(params["scale"]), column])


def filter2d_stencil(params: Params) -> Stencil:
    return Stencil([params["weights"]], (params["anchor_row"], params["anchor_col"]))


def weighted_sums(
    maths: Maths,
    a: Region,
    params: Params,
    stencil: Stencil,
    roundings: int,
    grain: float = 0,
    sizes: Any = None,
    gain: float = 1,
) -> Accepted:
    """`sizes` are factors of weights whose errors count for more than those of the stencil's own.

    `gain` is the most that a kernel may multiply a pixel by on the way, if that is more than any of the weights.
    """
    padded, weights = stencil.padded(a, params["border"], params["isolated"]), stencil.weights
    if sizes is None and (weights < 0).any():
        sizes = [np.abs(factor) for factor in stencil.factors]
    totals = Totals.of(padded, maths.work, stencil.correlated, sizes and stencil._replace(factors=sizes).correlated)
    if delta := params.get("delta", 0):
        totals = Totals(totals.finite + delta, totals.size + abs(delta), totals.special)
    count, gain = weights.size + bool(delta), max(float(np.abs(weights).max()), gain)
    is_float = padded.dtype.kind == "f"
    sums = sum_in_any_order(
        totals, count, maths.work, maths.traits, roundings=roundings, grain=0 if is_float else grain, gain=gain
    )
    accepted = sums.stored(maths.result)
    if not is_float:
        return accepted
    # A kernel may add pixels before it weights them, which can overflow although the weighted terms do not.
    # And it may multiply an infinity by a weight of zero, or skip it.
    huge = np.isfinite(padded) & (np.abs(padded) > np.finfo(maths.work).max / (count * gain))
    for marks, results in ((huge, (np.inf, -np.inf, np.nan)), (~np.isfinite(padded) & ~weights.all(), (np.nan,))):
        if marks.any():
            where = stencil.anywhere(marks)
            for result in results:
                accepted |= Accepted.exactly(np.where(where, result, accepted.lo))
    return accepted


def _divide_roundings(maths: Maths) -> int:
    """An error of one ULP is at most two roundings' worth."""
    return max(math.ceil(2 * maths.traits.ulps("divide", maths.work)), 1)


def _box(maths: Maths, a: Region, **params: Any) -> Accepted:
    # Each of two passes may take a reciprocal and multiply by it.
    roundings = _WITH_GIVEN_WEIGHTS if GIVEN_WEIGHTS in maths.calls else 2 * (_divide_roundings(maths) + 1)
    return weighted_sums(maths, a, params, box_stencil(params), roundings)


def _gaussian(maths: Maths, a: Region, **params: Any) -> Accepted:
    stencil, sigma = gaussian_stencil(params), params["sigma"]
    if GIVEN_WEIGHTS in maths.calls or (not sigma and max(stencil.size) in _SMALL_GAUSSIANS):
        return weighted_sums(maths, a, params, stencil, _WITH_GIVEN_WEIGHTS)
    # The kernel may work out each weight itself. An exponent then takes two products and a division, and its error
    # grows with it. Their total errs as an average weight does, whose exponent is at most 1, and in its additions.
    divide, exp = _divide_roundings(maths), math.ceil(2 * maths.traits.ulps("exp", maths.work))
    in_exponent = divide + 2
    roundings = 2 * (2 * exp + divide + 1) + in_exponent + stencil.weights.size
    share = in_exponent / (roundings + stencil.weights.size - 1)
    sizes = [each * (1 + share * _exponents(each.size, sigma).reshape(each.shape)) for each in stencil.factors]
    return weighted_sums(maths, a, params, stencil, roundings, sizes=sizes)


def _sobel(maths: Maths, a: Region, **params: Any) -> Accepted:
    return weighted_sums(maths, a, params, sobel_stencil(params), roundings=2, grain=1)


def _grain_of(*numbers: float) -> float:
    """The largest power of two, up to 1, of which each number is a whole multiple."""
    return 1 / max(float(number).as_integer_ratio()[1] for number in numbers)


def _scaled_sobel(maths: Maths, a: Region, **params: Any) -> Accepted:
    # A kernel may scale its weights or its sums. Either takes one more rounding, and the sums may overflow first.
    grain, gain = _grain_of(params["scale"], params["delta"]), float(np.abs(sobel_stencil(params).weights).max())
    return weighted_sums(maths, a, params, scaled_sobel_stencil(params), roundings=3, grain=grain, gain=gain)


def _filter2d(maths: Maths, a: Region, **params: Any) -> Accepted:
    grain = _grain_of(*params["weights"].ravel(), params["delta"])
    return weighted_sums(maths, a, params, filter2d_stencil(params), roundings=1, grain=grain)


@dataclass(frozen=True)
class _Weights(NumberArray):
    """They differ, so that a misplaced one shows, and add up to about 1, so that few results saturate."""

    def _unit(self, context: Context) -> float:
        return 2.0 ** -(4 * math.prod(self.shape_in(context))).bit_length()

    def edge_values(self, context: Context, every_channel: bool = False) -> Sequence[Any]:
        places = np.arange(math.prod(self.shape_in(context)))
        positive = (places * 5 % 11 + 1) * self._unit(context)
        # Halves make ties, whole numbers saturate, and the last kind makes every product round.
        return [positive, positive, (places % 3 - 0.5), places * 2 % 5 - 2.0, positive * (places % 4 - 0.7)]

    def drawn(self, draw: Draw, context: Context) -> Any:
        unit = self._unit(context) * (1, 1, 0.9, 16)[draw.integer(0, 3)]
        return [draw.integer(-8, 16) * unit for _ in range(math.prod(self.shape_in(context)))]


def _highest_order(context: Context) -> int:
    return 2 if context.params["window"] <= 3 else 3


def _linear(
    name: str,
    formula: str,
    model: Model,
    types: Sequence[Signature],
    params: Sequence[Parameter],
    call: str,
    kernel: str,
    footprint: Window = WINDOW,
) -> Operation:
    return Operation(
        name=name,
        family="filter",
        formula=formula,
        model=model,
        opencv=OpenCVCall(call.replace("BORDER", OPENCV_BORDER), kernel=kernel, compiles_params=True),
        signatures=types,
        operands=[Operand("a", reads_parent=True)],
        params=(*params, BORDER, ISOLATED),
        footprint=footprint,
    )


_RESULT_DEPTHS = {
    "8U": ("8U", "16S", "32F", "64F"),
    "16U": ("16U", "32F", "64F"),
    "16S": ("16S", "32F", "64F"),
    "32F": ("32F",),
    "64F": ("64F",),
}
# Every label names the result's depth. Plain `8UC1` selects all four, so `8UC1-to-8U` is needed to select one.
_WIDENING = [
    replace(each, label=f"{each.first}-to-{to}")
    for depth, wider in _RESULT_DEPTHS.items()
    for to in wider
    for each in signatures([depth], to_depth=to)
]
_SEPARABLE_KERNELS = r"row_filter\w*|col_filter|sep_filter|gaussianBlur\w+|sepFilter3x3\w+"

BOX = _linear(
    "box",
    "the mean of the window",
    _box,
    signatures(["8U", "16U", "16S", "32S", "32F", "64F"]),
    (*window_sides(), *ANCHORS),
    "cv2.blur(a, (window_cols, window_rows), dst, (anchor_col, anchor_row), BORDER)",
    r"boxFilter\w*|filterSmall.*",
)
GAUSSIAN = _linear(
    "gaussian",
    "the mean of the window, weighted by exp(-d*d / (2*sigma*sigma))",
    _gaussian,
    signatures(_RESULT_DEPTHS),
    (*window_sides(11, Odd), Real("sigma", (0, 0, 1, 0.8, 0, 2, 1.5, 0, 3), 0.625, 4)),
    "cv2.GaussianBlur(a, (window_cols, window_rows), sigma, dst, sigma, BORDER)",
    _SEPARABLE_KERNELS,
)
_DERIVATIVE = (
    Odd("window", (3, 3, 1, 5, 7, 1, 3, 7, 5), 1, 7),
    Int("dx", (1, 0, 1, 2, 1, 0, 1, 0, 3), within=lambda context: (0, _highest_order(context))),
    Int("dy", (0, 1, 0, 0, 0, 2, 1, 3, 2), within=lambda c: (int(not c.params["dx"]), _highest_order(c))),
)
_DERIVATIVE_WINDOW = Window(lambda params: max(params["window"] // 2, 1))
SOBEL = _linear(
    "sobel",
    "the derivative of order dx across and dy down",
    _sobel,
    _WIDENING,
    _DERIVATIVE,
    "cv2.Sobel(a, dtype, dx, dy, dst, window, 1, 0, BORDER)",
    _SEPARABLE_KERNELS,
    _DERIVATIVE_WINDOW,
)
SOBEL_SCALED = _linear(
    "sobel_scaled",
    "that derivative * scale + delta",
    _scaled_sobel,
    _WIDENING,
    (
        *_DERIVATIVE,
        # Whole scales keep OpenCV on its integer paths, and halves make ties.
        Real("scale", (0.125, 1, 0.5, -2, 1 / 640, 3, 1, 0.3, -0.25), 1 / 64, 4, unless_told=1),
        Real("delta", (128, 0.5, 0, -3, 100.25, 0, 128, -0.7, 1), -8, 8, unless_told=0),
    ),
    "cv2.Sobel(a, dtype, dx, dy, dst, window, scale, delta, BORDER)",
    _SEPARABLE_KERNELS,
    _DERIVATIVE_WINDOW,
)
FILTER2D = _linear(
    "filter2d",
    "the sum of weights * window, plus delta",
    _filter2d,
    _WIDENING,
    (
        *window_sides(7),
        *ANCHORS,
        _Weights("weights", (0,), -8, 8, shape=lambda c: (c.params["window_rows"], c.params["window_cols"])),
        Real("delta", (0, 0, 0.5, 128, -3), -8, 8, unless_told=0),
    ),
    "cv2.filter2D(a, dtype, weights, dst, (anchor_col, anchor_row), delta, BORDER)",
    r"filter2D\w*",
)

OPERATIONS = [BOX, GAUSSIAN, SOBEL, SOBEL_SCALED, FILTER2D]
