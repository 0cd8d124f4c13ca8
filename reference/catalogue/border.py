"""Borders: an image with rows and columns added all round it."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from clconform.reference.accuracy.accepted import saturate
from clconform.reference.borders import extended
from clconform.reference.depths import Array
from clconform.reference.footprints import Mapped
from clconform.reference.operands import Border, Operand, Params, Region, Role, Size
from clconform.reference.operation import Maths, OpenCVCall, Operation
from clconform.reference.params import SCALAR, Int
from clconform.reference.pixels import signatures, with_16f

_WIDTHS = [(0, 1, 0, 7, 2, 19), (0, 0, 1, 9, 2, 3), (0, 1, 0, 8, 3, 37), (0, 0, 1, 11, 3, 1)]
_SIDES = tuple(Int(side, edges, 0, 12) for side, edges in zip(Border._fields, _WIDTHS, strict=True))


def _bordered_size(rows: int, cols: int, params: Params) -> Size:
    return rows + params["top"] + params["bottom"], cols + params["left"] + params["right"]


def _border(maths: Maths, a: Array | Region, mode: str, scalar: Sequence[float] = (), **widths: int) -> Array:
    # The ROI first grows into its parent, as far as the border reaches. The rest is made up from that.
    wanted = Border(**widths)
    grown, real = a.grown(wanted) if isinstance(a, Region) else (a, Border())
    top, bottom, left, right = (width - have for width, have in zip(wanted, real, strict=True))
    rows, cols, _ = grown.shape
    start, stop, _ = maths.rows.indices(top + rows + bottom)
    y, x = np.arange(start, stop) - top, np.arange(-left, cols + right)
    # `take` would first copy the whole of a ROI, for each band.
    result = grown[extended(y, rows, mode)].take(extended(x, cols, mode), axis=1)
    if mode == "constant":
        value = saturate(np.array(scalar, np.float64), grown.dtype)
        result[(y < 0) | (y >= rows)] = result[:, (x < 0) | (x >= cols)] = value
    return result


def _borders(mode: str, picture: str) -> Iterator[Operation]:
    value = (SCALAR,) if mode == "constant" else ()
    for reads_parent in (False, True):
        flags = f"cv2.BORDER_{mode.upper()}" + ("" if reads_parent else " | cv2.BORDER_ISOLATED")
        call = f"cv2.copyMakeBorder(a, top, bottom, left, right, {flags}, dst{', scalar' if value else ''})"
        yield Operation(
            name=f"border_{mode}_parent" if reads_parent else f"border_{mode}",
            family="border",
            formula=f"{picture}, after the parent's own pixels" if reads_parent else picture,
            model=partial(_border, mode=mode),
            opencv=OpenCVCall(call, kernel="copyMakeBorder"),
            signatures=with_16f(signatures()),
            operands=[Operand("a", reads_parent=reads_parent), Operand("dst", Role.OUT, _bordered_size)],
            params=_SIDES + value,
            footprint=Mapped(lambda row, col, rows, cols, params: (row - params["top"], col - params["left"])),
            computes=False,
        )


CONSTANT_BORDERS = tuple(_borders("constant", "sss[abc]sss"))

OPERATIONS = [
    *CONSTANT_BORDERS,
    *_borders("replicate", "aaa[abc]ccc"),
    *_borders("wrap", "abc[abc]abc"),
    *_borders("reflect", "cba[abc]cba"),
    *_borders("reflect101", "bcb[abc]bab"),
]
