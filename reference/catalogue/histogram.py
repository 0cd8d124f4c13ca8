"""Histograms: how many pixels have their `channel` in each of `bins` equal parts of [low, high)."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.accuracy.functions import scaled_quotient
from clconform.reference.catalogue.reductions import with_mask
from clconform.reference.depths import Array
from clconform.reference.footprints import REDUCTION
from clconform.reference.operands import ZERO, Operand, Role
from clconform.reference.operation import FIXED_ORDER, Maths, OpenCVCall, Operation
from clconform.reference.params import Context, Draw, Int, Real
from clconform.reference.pixels import signatures
from clconform.reference.tallies import selections


@dataclass(frozen=True)
class _Bins(Int):
    """Half of the draws give the usual number, for which kernels have code of their own."""

    def drawn(self, draw: Draw, context: Context) -> int:
        return super().drawn(draw, context) if draw.integer(0, 1) else int(self.edges[0])


@dataclass(frozen=True)
class _Limit(Real):
    """One end of the range, in single precision. Half of the draws give the usual one, so that pixels fall inside."""

    def fit(self, value: Any, context: Context) -> float:
        return float(np.float32(super().fit(value, context)))

    def drawn(self, draw: Draw, context: Context) -> Any:
        return super().drawn(draw, context) if draw.integer(0, 1) else self.edges[0]


_PARAMS = (
    Int("channel", edges=(0, 1, 2, 3), within=lambda context: (0, context.signature.first.channels - 1), unless_told=0),
    _Bins("bins", edges=(256, 1, 10, 3, 257, 65536, 64, 1000), low=1, high=600),
    _Limit("low", edges=(0, 1, 0, -8, 0.1, 0, 16, -300.5), low=-300, high=300),
    _Limit(
        "high",
        edges=(256, 255, 1, 8, 0.9, 65536, 144, 60000),
        within=lambda context: (context.params["low"] + 0.5, 70000),
    ),
)


def _tally(values: Array) -> tuple[Array, Array]:
    """The values that occur, and how often."""
    if values.dtype.kind == "f":
        return np.unique(values, return_counts=True)
    counts = np.bincount(values)
    present = np.flatnonzero(counts)
    return present.astype(values.dtype), counts[present]


def _possible_bins(maths: Maths, values: Array, bins: int, low: float, high: float) -> tuple[Array, Array]:
    """The first and last bin that each value may be counted in, where -1 and `bins` stand for none."""
    x, scale = maths(values), bins / (high - low)
    position = (x - low) * scale
    if FIXED_ORDER not in maths.calls:
        position |= x * scale - maths(low) * scale
        if math.frexp(scale)[0] != 0.5:  # a power of two is exact, and a division must not spoil that
            position |= scaled_quotient(x - low, maths(bins), maths(high) - low)
    first, last = (np.floor(np.nan_to_num(end, nan=-1)).clip(-1, bins).astype(np.intp) for end in position.extent())
    # A kernel may also compare the value with the limits, and then keep its bin within the histogram.
    least, greatest = x.extent()
    surely_inside = (least >= low) & (greatest < high)
    maybe_inside = (greatest >= low) & (least < high)
    outside = np.where(least < low, -1, bins)
    ends = [np.where(maybe_inside, end.clip(0, bins - 1), outside) for end in (first, last)]
    ends.append(np.where(surely_inside, ends[0], outside))
    if FIXED_ORDER not in maths.calls:
        ends += [np.where(np.isfinite(values), end, outside) for end in (first, last)]
    first, last = np.min(ends, axis=0), np.max(ends, axis=0)
    if maths.traits.lacks_inf_nan(values.dtype):
        return np.where(np.isfinite(values), first, -1), np.where(np.isfinite(values), last, bins)
    return first, last


def _histogram(
    maths: Maths, a: Array, zeros: Array, channel: int, bins: int, low: float, high: float, mask: Array | None = None
) -> Accepted:
    """A bin holds at least the pixels that can fall in no other, and at most all that can fall in it."""
    tallies = [_tally(band.pixels[:, 0]) for band in selections(a[..., channel : channel + 1], mask)]
    values, positions = np.unique(np.concatenate([values for values, _ in tallies]), return_inverse=True)
    counts = np.bincount(positions, np.concatenate([counts for _, counts in tallies]))
    if not values.size:
        return Accepted.exactly(zeros)
    first, last = _possible_bins(replace(maths, work=np.dtype(np.float32)), values, bins, low, high)

    def per_bin(numbers: Array, weights: Array) -> Array:
        return np.bincount(numbers + 1, weights, bins + 3)

    fewest = per_bin(first, counts * (first == last))
    most = np.cumsum(per_bin(first, counts) - per_bin(last + 1, counts))
    exact = np.floor((values.astype(np.float64) - low) * bins / (high - low))
    ideal = per_bin(np.nan_to_num(exact, nan=-1).clip(first, last).astype(np.intp), counts)
    lo, hi, best = (each[1 : bins + 1].astype(np.int32).reshape(zeros.shape) for each in (fewest, most, ideal))
    return Accepted(lo, hi, ideal=best)


_CALL = "cv2.calcHist((a,), (channel,), {}, (bins,), (low, high))"
_HISTOGRAM = Operation(
    name="histogram",
    family="histogram",
    formula="how many pixels have their channel in each of the equal bins from low up to high",
    model=_histogram,
    opencv=OpenCVCall(_CALL.format(None), kernel="calculate_histogram", gives_values=True),
    signatures=signatures(["8U", "16U", "32F"], to_depth="32S", to_channels=1),
    operands=[Operand("dst", Role.IN_OUT, lambda rows, cols, params: (1, params["bins"]), ZERO)],
    params=_PARAMS,
    footprint=REDUCTION,
    computes=False,
)

OPERATIONS = (_HISTOGRAM, with_mask(_HISTOGRAM, _CALL.format("mask")))
