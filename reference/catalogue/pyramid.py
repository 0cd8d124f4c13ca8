"""A step down an image pyramid: a 5 x 5 binomial blur, of which every other row and column is kept."""

from functools import partial, reduce

import numpy as np

from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.accuracy.sampling import not_finite
from clconform.reference.accuracy.sums import Totals, sum_in_any_order
from clconform.reference.borders import extended
from clconform.reference.catalogue.source_size import BLENDED_DEPTHS, SIZED_SOURCE, TWICE_THE_SIZE
from clconform.reference.depths import Array
from clconform.reference.footprints import Mapped, Rectangle, Window
from clconform.reference.operands import Params, Size
from clconform.reference.operation import Maths, OpenCVCall, Operation
from clconform.reference.params import Choice
from clconform.reference.pixels import signatures

_WEIGHTS = (1, 4, 6, 4, 1)
_TOTAL = sum(_WEIGHTS) ** 2


def _halved(padded: Array, scale: float = 1) -> Array:
    """The weighted sums at every other pixel of an image that has two more on each side."""
    for _ in range(2):
        count = (len(padded) - 3) // 2
        terms = (padded[tap : tap + 2 * count : 2] * (weight * scale) for tap, weight in enumerate(_WEIGHTS))
        padded = reduce(np.add, terms).swapaxes(0, 1)
    return padded


def _pyr_down(maths: Maths, a: Array, border: str, **size: int) -> Accepted:
    top, bottom, _ = maths.rows.indices(maths.size[0])
    y, x = np.arange(2 * top - 2, 2 * bottom + 1), np.arange(-2, 2 * maths.size[1] + 1)
    padded = a[extended(y, a.shape[0], border)].take(extended(x, a.shape[1], border), axis=1)
    if a.dtype.kind != "f":
        # These sums are exact in integers and in floats, but the first are rounded half up and the second to even.
        sums = _halved(padded.astype(np.int32))
        up, even = (sums + _TOTAL // 2) >> 8, (sums + _TOTAL // 2 - 1 + (sums >> 8 & 1)) >> 8
        return Accepted(even.astype(a.dtype), up.astype(a.dtype))
    totals = Totals.of(padded, a.dtype, partial(_halved, scale=1 / sum(_WEIGHTS)))
    accepted = sum_in_any_order(totals, len(_WEIGHTS) ** 2, a.dtype, maths.traits, roundings=2).stored(a.dtype)
    # A kernel may also divide last of all, and overflow before it does.
    overflows = totals.size > np.finfo(a.dtype).max / (_TOTAL + 1)
    return accepted | not_finite(overflows, accepted.lo) if overflows.any() else accepted


class _Halving(Mapped):
    def around(self, row: int, col: int, size: Size, params: Params) -> Rectangle:
        return Window(1).around(row, col, size, params)

    def cut(self, part: Rectangle, size: Size, params: Params) -> tuple[Rectangle, Params]:
        top, left, rows, cols = (2 * each for each in part)
        rows, cols = min(rows, params["src_rows"] - top), min(cols, params["src_cols"] - left)
        return Rectangle(top, left, rows, cols), {**params, "src_rows": rows, "src_cols": cols}


OPERATIONS = [
    Operation(
        name="pyr_down",
        family="pyramid",
        formula="the weights 1 4 6 4 1, each way, round a[2 * x]",
        model=_pyr_down,
        opencv=OpenCVCall("cv2.pyrDown(a, dst, dsize, cv2.BORDER_{border})", kernel="pyrDown"),
        signatures=signatures(BLENDED_DEPTHS),
        operands=[SIZED_SOURCE],
        params=[*TWICE_THE_SIZE, Choice("border", ("reflect101", "replicate", "reflect", "wrap"), compile_time=True)],
        footprint=_Halving(lambda row, col, rows, cols, params: (row, col)),
    )
]
