"""Operations that reduce a whole image to a few numbers: its sum, its count of non-zeros, and its extremes."""

from collections.abc import Sequence
from dataclasses import replace
from operator import methodcaller

import numpy as np

from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.accuracy.interval import Interval
from clconform.reference.accuracy.sums import Totals, sum_in_any_order
from clconform.reference.depths import USUAL_DEPTHS, Array
from clconform.reference.footprints import REDUCTION
from clconform.reference.operands import SELECTING_MASK, ZERO, Operand, Params, Role, Size
from clconform.reference.operation import Maths, OpenCVCall, Operation
from clconform.reference.pixels import CHANNELS, PixelType, Signature, signatures
from clconform.reference.tallies import grain, joined, selections

_MASK_TYPE = PixelType("8U", 1)


def _one_pixel(rows: int, cols: int, params: Params) -> Size:
    return 1, 1


def with_mask(operation: Operation, opencv: str) -> Operation:
    """The form that leaves out the pixels where a mask is zero. The model takes the mask by name."""
    model = operation.model
    assert model
    assert operation.opencv_call
    return replace(
        operation,
        name=f"{operation.name}_masked",
        formula=f"{operation.formula}, where the mask is set",
        model=lambda maths, a, mask, *others, **params: model(maths, a, *others, mask=mask, **params),
        opencv=replace(operation.opencv_call, expression=opencv),
        signatures=[replace(each, sources=(*each.sources, _MASK_TYPE)) for each in operation.signatures],
        operands=[Operand("a"), SELECTING_MASK, *operation.operands],
    )


def _sum(maths: Maths, a: Array, zero: Array, mask: Array | None = None) -> Array | Interval:
    # Each channel is made contiguous, which NumPy adds up many times faster.
    bands = (np.ascontiguousarray(each.pixels.T) for each in selections(a, mask))
    if a.dtype.kind != "f":
        return sum((band.sum(axis=1, dtype=np.int64) for band in bands), zero)
    add_up = methodcaller("sum", axis=-1)
    totals, count, finest = Totals.of(zero[..., None], a.dtype, add_up), np.zeros(zero.shape, np.int64), 1.0
    for band in bands:
        totals = joined(totals, Totals.of(band, a.dtype, add_up))
        count += np.count_nonzero(band, axis=1)  # adding a zero rounds nothing
        finest = grain(band, finest)
    return sum_in_any_order(totals, count, a.dtype, maths.traits, grain=finest)


def _denormal(values: Array) -> Array:
    found: Array = (values != 0) & (np.abs(values) < np.finfo(values.dtype).smallest_normal)
    return found


def _count_non_zero(maths: Maths, a: Array, zero: Array) -> Accepted:
    count = doubtful = 0
    for pixels, _, _ in selections(a, None):
        count += int(np.count_nonzero(pixels != 0))
        if maths.traits.flushes(a.dtype):
            doubtful += int(np.count_nonzero(_denormal(pixels)))
        if maths.traits.lacks_inf_nan(a.dtype):
            doubtful += int(np.count_nonzero(np.isnan(pixels)))
    most = zero + count
    return Accepted(most - doubtful, most, ideal=most)


def _min_max_loc(maths: Maths, a: Array, mask: Array | None = None) -> tuple[Accepted, Accepted]:
    """Of equal extremes the first in the order of rows counts. With no pixel they are 0, and lie at (-1, -1)."""
    indexes: list[int] = []  # of each band's extremes
    has_nan = has_denormal = False
    for band in selections(a, mask):
        values = band.pixels.ravel()
        numbers = np.flatnonzero(~np.isnan(values)) if a.dtype.kind == "f" else None
        if numbers is not None:
            has_nan, values = has_nan or len(numbers) < len(values), values[numbers]
            has_denormal |= maths.traits.flushes(a.dtype) and bool(_denormal(values).any())
        for found in (values.argmin(), values.argmax()) if values.size else ():
            indexes.append(band.place(int(found if numbers is None else numbers[found])))
    extremes, places = np.zeros((1, 1, 2), a.dtype), np.full((1, 1, 4), -1, np.int32)
    if indexes:
        y, x = np.divmod(sorted(indexes), a.shape[1])
        best = [a[y, x, 0].argmin(), a[y, x, 0].argmax()]
        extremes[0, 0], places[0, 0] = a[y[best], x[best], 0], np.stack([x[best], y[best]], axis=1).ravel()
    if a.dtype.kind != "f":
        return Accepted.exactly(extremes), Accepted.exactly(places)
    # Which operand of a comparison with NaN survives is open, so any pixel may win, unless NaNs are passed over.
    if has_nan and ("isnan" not in maths.calls or maths.traits.lacks_inf_nan(a.dtype)):
        return Accepted.anything(np.full(extremes.shape, True), extremes), _anywhere(places, [True, True])
    # The two zeros are equal, and to a device that flushes so are all the denormals.
    reach = np.nextafter(np.finfo(a.dtype).smallest_normal, a.dtype.type(0)) if has_denormal else a.dtype.type(0)
    tied = np.abs(extremes) <= reach
    accepted = Accepted(np.where(tied, -reach, extremes), np.where(tied, reach, extremes), ideal=extremes)
    return accepted, _anywhere(places, (tied.ravel() & has_denormal).tolist())


def _anywhere(places: Array, is_open: Sequence[bool]) -> Accepted:
    """`is_open` is for the minimum's place and for the maximum's."""
    if not any(is_open):
        return Accepted.exactly(places)
    return Accepted.anything(np.repeat(is_open, 2).reshape(places.shape), places)


# The host clears a total before the kernel runs, so the kernel may store to it or add to it.
_TOTAL = Operand("dst", Role.IN_OUT, _one_pixel, ZERO)

SUM = Operation(
    name="sum",
    family="sum",
    formula="the sum of each channel, as 64S for integers",
    model=_sum,
    opencv=OpenCVCall("cv2.sumElems(a)", kernel="reduce OP_SUM", gives_values=True),
    signatures=[
        Signature((pixel,), (pixel if pixel.is_float else PixelType("64S", pixel.channels),))
        for pixel in (PixelType(depth, channels) for depth in USUAL_DEPTHS for channels in CHANNELS)
    ],
    operands=[_TOTAL],
    footprint=REDUCTION,
)
SUMS = (SUM, with_mask(SUM, "cv2.sumElems(cv2.copyTo(a, mask))"))
COUNT_NON_ZERO = Operation(
    name="count_non_zero",
    family="sum",
    formula="how many pixels are not 0",
    model=_count_non_zero,
    opencv=OpenCVCall("cv2.countNonZero(a)", kernel="reduce OP_COUNT_NON_ZERO", gives_values=True),
    signatures=signatures(channels=[1], to_depth="32S"),
    operands=[_TOTAL],
    footprint=REDUCTION,
    computes=False,
)
_MIN_MAX_LOC = Operation(
    name="min_max_loc",
    family="extremes",
    formula="(min, max), and the (x, y, x, y) at which each is first found",
    model=_min_max_loc,
    opencv=OpenCVCall("cv2.minMaxLoc(a)", kernel="minmaxloc", gives_values=True),
    signatures=[
        Signature((PixelType(depth, 1),), (PixelType(depth, 2), PixelType("32S", 4))) for depth in USUAL_DEPTHS
    ],
    operands=[Operand("extremes", Role.OUT, _one_pixel), Operand("places", Role.OUT, _one_pixel)],
    footprint=REDUCTION,
    computes=False,
)
MIN_MAX_LOC = (_MIN_MAX_LOC, with_mask(_MIN_MAX_LOC, "cv2.minMaxLoc(a, mask)"))

OPERATIONS = [*SUMS, COUNT_NON_ZERO, *MIN_MAX_LOC]
