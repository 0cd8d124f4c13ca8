"""Flips and borders: operations that move pixels without changing them."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from clconform.reference.accuracy.accepted import saturate
from clconform.reference.operation import SCALAR, Maths, Operation, Param, Params, Shape, Size, signatures
from clconform.reference.pixels import Array

SIDES = ("top", "bottom", "left", "right")
MARGINS = tuple(f"margin_{side}" for side in SIDES)


def _flip(name: str, formula: str, axes: tuple[int, ...], code: int) -> Operation:
    return Operation(
        name=f"flip_{name}",
        family="flip",
        formula=formula,
        model=lambda maths, a: np.flip(a, axes),
        opencv=f"cv2.flip(a, {code}, dst)",
        signatures=signatures(),
    )


class _Bordered(Shape):
    """In the `_parent` forms the source is the parent image, and the ROI lies inside its margins."""

    def source(self, rows: int, cols: int, params: Params) -> Size:
        top, bottom, left, right = (params.get(margin, 0) for margin in MARGINS)
        return rows + top + bottom, cols + left + right

    def destination(self, rows: int, cols: int, params: Params) -> Size:
        return rows + params["top"] + params["bottom"], cols + params["left"] + params["right"]


def _border(maths: Maths, a: Array, mode: str, scalar: Sequence[float] = (), **widths: int) -> Array:
    # The ROI first grows into its parent, as far as the border reaches. The rest is made up from that.
    wanted = [widths[side] for side in SIDES]
    margins = [widths.get(margin, 0) for margin in MARGINS]
    top, bottom, left, right = (max(margin - width, 0) for margin, width in zip(margins, wanted, strict=True))
    grown = a[top : a.shape[0] - bottom, left : a.shape[1] - right]
    top, bottom, left, right = (max(width - margin, 0) for margin, width in zip(margins, wanted, strict=True))
    rows, cols, channels = grown.shape
    if mode == "constant":
        result = np.empty((top + rows + bottom, left + cols + right, channels), a.dtype)
        result[:] = saturate(np.array(scalar, np.float64), a.dtype)
        result[top : top + rows, left : left + cols] = grown
        return result
    row_of = _extended(np.arange(-top, rows + bottom), rows, mode)
    col_of = _extended(np.arange(-left, cols + right), cols, mode)
    return grown[row_of[:, None], col_of]


def _extended(position: Array, length: int, mode: str) -> Array:
    """Which of `length` pixels is seen at each position, inside the image or out."""
    if mode == "replicate" or length == 1:
        return np.minimum(np.maximum(position, 0), length - 1)
    if mode == "wrap":
        return position % length
    repeats_edge = mode == "reflect"
    period = 2 * length if repeats_edge else 2 * length - 2
    position = position % period
    return np.where(position < length, position, period - position - repeats_edge)


def _borders(mode: str, picture: str) -> Iterator[Operation]:
    widths = [(0, 1, 0, 7, 2, 19), (0, 0, 1, 9, 2, 3), (0, 1, 0, 8, 3, 37), (0, 0, 1, 11, 3, 1)]
    sides = tuple(Param(side, "int", edges, 0, 12) for side, edges in zip(SIDES, widths, strict=True))
    margins = tuple(Param(margin, "int", (0, 1, 3, 2, 5), 0, 6) for margin in MARGINS)
    value = (SCALAR,) if mode == "constant" else ()
    arguments = f"top, bottom, left, right, cv2.BORDER_{mode.upper()}{{}}, dst" + (", scalar" if value else "")
    # Only a UMat can be a region that knows its parent.
    region = "cv2.UMat(own(a), (margin_top, a_rows - margin_bottom), (margin_left, a_cols - margin_right))"
    for suffix, formula, opencv, params in (
        ("", picture, f"a, {arguments.format(' | cv2.BORDER_ISOLATED')}", sides),
        (
            "_parent",
            f"{picture}, after the parent's own pixels",
            f"{region}, {arguments.format('')}",
            sides + margins,
        ),
    ):
        yield Operation(
            name=f"border_{mode}{suffix}",
            family="border",
            formula=formula,
            model=partial(_border, mode=mode),
            opencv=f"cv2.copyMakeBorder({opencv})",
            signatures=signatures(),
            params=params + value,
            shape=_Bordered(),
        )


CONSTANT_BORDERS = tuple(_borders("constant", "sss[abc]sss"))

OPERATIONS = [
    _flip("rows", "upside down", (0,), 0),
    _flip("cols", "mirrored", (1,), 1),
    _flip("both", "turned half round", (0, 1), -1),
    *CONSTANT_BORDERS,
    *_borders("replicate", "aaa[abc]ccc"),
    *_borders("wrap", "abc[abc]abc"),
    *_borders("reflect", "cba[abc]cba"),
    *_borders("reflect101", "bcb[abc]bab"),
]
