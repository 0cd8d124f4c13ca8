"""Integral images: each pixel is the sum of the source's pixels above it and to its left."""

from dataclasses import replace

import numpy as np

from clconform.reference.accuracy.interval import Interval
from clconform.reference.accuracy.sums import Totals, sum_in_any_order
from clconform.reference.depths import Array
from clconform.reference.footprints import RUNNING
from clconform.reference.operands import Operand, Role
from clconform.reference.operation import Maths, OpenCVCall, Operation
from clconform.reference.pixels import signatures
from clconform.reference.tallies import grain, joined

_DEPTHS = {"8U": ("32S", "32F", "64F"), "16U": ("64F",), "16S": ("64F",), "32F": ("32F", "64F"), "64F": ("64F",)}


def _add_up(values: Array) -> Array:
    return values.cumsum(axis=1, dtype=values.dtype).cumsum(axis=0, dtype=values.dtype)


def _integral(maths: Maths, a: Array) -> Array | Interval:
    start, stop, _ = maths.rows.indices(len(a) + 1)
    # The band before this one left its last row here. If there was none, the sums start from the top.
    top, above, finest = maths.carried.pop(start, (0, None, 1.0))
    dtype, wanted = maths.result, slice(start - top, None)
    terms = np.zeros((stop - top, a.shape[1] + 1, a.shape[2]), a.dtype)
    terms[top == 0 :, 1:] = a[max(top - 1, 0) : stop - 1]

    if a.dtype.kind != "f" and dtype != np.float32:  # no image is large enough for a double to round these
        sums = _add_up(terms.astype(np.int64)) + (0 if above is None else above)
        maths.carried[stop] = stop, sums[-1], finest
        exact: Array = sums[wanted].astype(dtype)  # 32S wraps round, which keeps differences right
        return exact

    totals, finest = Totals.of(terms, dtype, _add_up), grain(terms, finest)
    totals = totals if above is None else joined(totals, above)
    maths.carried[stop] = stop, _rows(totals, slice(-1, None)), finest
    count = np.outer(np.arange(start, stop), np.arange(terms.shape[1]))[..., None]
    result = sum_in_any_order(_rows(totals, wanted), count, dtype, maths.traits, grain=finest)
    if dtype == a.dtype or not maths.traits.flushes(a.dtype):
        return result
    lost = count * float(np.finfo(a.dtype).smallest_normal)  # a denormal may be flushed as it is read
    return replace(result, last=(result.last[0] - lost, result.last[1] + lost))


def _rows(totals: Totals, rows: slice) -> Totals:
    return Totals(totals.finite[rows], totals.size[rows], None if totals.special is None else totals.special[rows])


OPERATIONS = [
    Operation(
        name="integral",
        family="integral",
        formula="the sum of the pixels above and to the left, with one more row and column",
        model=_integral,
        opencv=OpenCVCall("cv2.integral(a, dst, dtype)", kernel="integral_sum_rows"),
        signatures=[
            signature
            for depth, results in _DEPTHS.items()
            for result in results
            for signature in signatures([depth], to_depth=result)
        ],
        operands=[Operand("dst", Role.OUT, lambda rows, cols, params: (rows + 1, cols + 1))],
        footprint=RUNNING,
    )
]
