"""Rank filters: each element becomes the least, the greatest or the middle one in its window."""

from functools import partial
from typing import Any

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, limits
from clconform.reference.depths import Array
from clconform.reference.footprints import Window
from clconform.reference.operands import Operand, Params, Region
from clconform.reference.operation import Maths, OpenCVCall, Operation
from clconform.reference.params import Choice, Context
from clconform.reference.pixels import signatures
from clconform.reference.stencils import (
    ANCHORS,
    BORDER,
    ISOLATED,
    OPENCV_BORDER,
    WINDOW,
    Odd,
    Stencil,
    taps,
    window_sides,
)

_SHAPE = Choice("shape", ("rect", "cross", "ellipse"), compile_time=True)


def element_stencil(params: Params) -> Stencil:
    """OpenCV's structuring elements. The arms of a cross meet at the anchor."""
    rows, cols, anchor = params["window_rows"], params["window_cols"], (params["anchor_row"], params["anchor_col"])
    if params["shape"] == "rect" or rows == cols == 1:
        return Stencil.separable(np.ones(cols), np.ones(rows), anchor)
    y, x = np.ogrid[:rows, :cols]
    if params["shape"] == "cross":
        return Stencil([(y == anchor[0]) | (x == anchor[1])], anchor)
    down, across = rows // 2, cols // 2
    half_widths = np.rint(across * np.sqrt((down**2 - (y - down) ** 2) / max(down**2, 1)))
    return Stencil([np.abs(x - across) <= half_widths], anchor)


def median_stencil(params: Params) -> Stencil:
    side = params["window"]
    return Stencil([np.ones((side, side))], (side // 2, side // 2))


def _chosen(maths: Maths, stencil: Stencil, padded: Array, values: Array) -> Accepted:
    """The values, with what comparing floats leaves open."""
    if values.dtype.kind != "f":
        return Accepted.exactly(values)
    # The two zeros compare as equal, and so do all denormals on a device that flushes them.
    info = np.finfo(values.dtype)
    tiny = np.nextafter(info.smallest_normal, 0) if maths.traits.flushes(values.dtype) else values.dtype.type(0)
    is_zero = np.abs(values) <= tiny
    accepted = Accepted(np.where(is_zero, -tiny, values), np.where(is_zero, tiny, values), ideal=values)
    # NaN has no place in the order, so the result depends on which comparisons are made.
    unordered = ~np.isfinite(padded) if maths.traits.lacks_inf_nan(values.dtype) else np.isnan(padded)
    if not unordered.any():
        return accepted
    return accepted | Accepted.anything(stencil.combined(unordered, np.logical_or), values)


def _extreme(maths: Maths, a: Region, greatest: bool, **params: Any) -> Accepted:
    """A constant border is the value that never wins, so pixels outside the image do not count."""
    stencil, dtype = element_stencil(params), a.parent.dtype

    def with_border(constant: float) -> Accepted:
        padded = stencil.padded(a, params["border"], params["isolated"], constant)
        return _chosen(maths, stencil, padded, stencil.combined(padded, np.maximum if greatest else np.minimum))

    accepted = with_border(loser := limits(dtype)[not greatest])
    if dtype.kind == "f" and params["border"] == "constant" and (accepted.lo == loser).any():
        return accepted | with_border(np.nan_to_num(dtype.type(loser)))  # the largest finite value will do too
    return accepted


def _median(maths: Maths, a: Array, **params: Any) -> Accepted:
    stencil = median_stencil(params)
    padded = stencil.padded(a, "replicate")
    windows = np.stack([pixels for _, pixels in taps(padded, stencil.weights)], axis=-1)
    # NumPy sorts 32-bit numbers much faster than narrower ones.
    ordered = np.sort(windows.astype(np.promote_types(a.dtype, np.int32) if a.dtype.kind != "f" else a.dtype))
    return _chosen(maths, stencil, padded, ordered[..., windows.shape[-1] // 2].astype(a.dtype))


def _morphology(name: str, formula: str, greatest: bool) -> Operation:
    anchor = "(anchor_col, anchor_row)"
    element = f"cv2.getStructuringElement(cv2.MORPH_{{shape}}, (window_cols, window_rows), {anchor})"
    call = f"cv2.{name}(a, {element}, dst, {anchor}, 1, {OPENCV_BORDER})"
    return Operation(
        name=name,
        family="filter",
        routine="morphology",
        formula=formula,
        model=partial(_extreme, greatest=greatest),
        opencv=OpenCVCall(call, kernel=r"(morph|filterSmall).*"),
        signatures=signatures(["8U", "16U", "16S", "32F", "64F"]),
        operands=[Operand("a", reads_parent=True)],
        params=(*window_sides(), *ANCHORS, _SHAPE, BORDER, ISOLATED),
        footprint=WINDOW,
        computes=False,
    )


def _median_sides(context: Context) -> tuple[int, int]:
    """OpenCV takes a window of more than 5 only for some 8-bit images."""
    pixel = context.signature.first
    return 3, 7 if pixel.depth == "8U" and pixel.channels != 2 else 5


ERODE = _morphology("erode", "the least in the shape", greatest=False)
DILATE = _morphology("dilate", "the greatest in the shape", greatest=True)
MEDIAN = Operation(
    name="median",
    family="filter",
    routine="median",
    formula="the median of the window, with the edge replicated",
    model=_median,
    opencv=OpenCVCall("cv2.medianBlur(a, window, dst)", kernel=r"medianFilter\w+"),
    signatures=signatures(["8U", "16U", "16S", "32F"]),
    params=[Odd("window", (3, 5, 7), within=_median_sides)],
    footprint=Window(lambda params: params["window"] // 2),
    computes=False,
)

OPERATIONS = [ERODE, DILATE, MEDIAN]
