"""Where OpenCV departs from the models of sums, extremes and histograms."""

import numpy as np

from clconform.reference.accuracy.accepted import limits
from clconform.reference.allowances.allowance import Allowance, Claim
from clconform.reference.allowances.releases import BEFORE_5_1, SINCE_5_1
from clconform.reference.catalogue import histogram, reductions
from clconform.reference.depths import Array


def _nan_counts_as(claim: Claim, value: float) -> Array:
    a, *others = claim.sources
    return claim.accepted_with(sources=[np.where(np.isnan(a), a.dtype.type(value), a), *others])


def _last_inside(claim: Claim) -> float:
    return float(np.nextafter(np.float32(claim.params["high"]), np.float32(-np.inf)))


def _rounded_to_single(claim: Claim) -> Array:
    lo, hi = (bound.astype(np.float32) for bound in (claim.accepted.lo, claim.accepted.hi))
    found: Array = (claim.actual >= lo) & (claim.actual <= hi)
    return found


def _first_guess_stands(claim: Claim) -> Array:
    a, mask = claim.sources
    no_maximum, no_minimum = ((a[mask != 0] == limit).all() for limit in limits(a.dtype))
    is_places = claim.output == 1
    found: Array = (
        (claim.actual == -1) & np.repeat([no_minimum, no_maximum], 2) if is_places else (claim.actual == 0) & no_minimum
    )
    return found


def _holds_the_extreme(claim: Claim) -> Array | bool:
    if claim.output == 0:
        return False
    a, *masks = (source[..., 0] for source in claim.sources)
    (rows, cols), holds = a.shape, []
    for (x, y), (first_x, first_y) in zip(claim.actual.reshape(2, 2), claim.accepted.best.reshape(2, 2), strict=True):
        selected = 0 <= x < cols and 0 <= y < rows and all(mask[y, x] for mask in masks)
        holds.append(selected and a[y, x] == a[first_y, first_x])
    return np.repeat(holds, 2)


DOCUMENTED = [
    Allowance(
        name="any-of-equal-extremes",
        reason="minMaxLoc's documentation does not say which of several equal extremes it gives the place of.",
        operations=reductions.MIN_MAX_LOC,
        excuses=_holds_the_extreme,
    ),
]
CPU_ALLOWANCES = [
    Allowance(
        name="sum-of-32s-wraps",
        reason="32S pixels are added four at a time in 32 bits, so the sum can be out by multiples of 2^32.",
        operations=reductions.SUMS,
        depths=("32S",),
        versions=BEFORE_5_1,
        excuses=lambda claim: (claim.actual - claim.accepted.best) % 2**32 == 0,
    ),
    Allowance(
        name="extreme-at-the-limit",
        reason="With a mask, a minimum that is the depth's highest value, or a maximum its lowest, is not found.",
        operations=reductions.MIN_MAX_LOC[1:],
        depths=("32S", "32F", "64F"),
        versions=("4.14",),
        excuses=_first_guess_stands,
    ),
    Allowance(
        name="histogram-in-single",
        reason="The counts are returned as 32F, which rounds those above 2^24.",
        operations=histogram.OPERATIONS,
        excuses=_rounded_to_single,
    ),
    Allowance(
        name="histogram-nan-in-first-bin",
        reason="NaN passes the test of the range, and is counted in the first bin.",
        operations=histogram.OPERATIONS,
        depths=("32F",),
        versions=BEFORE_5_1,
        excuses=lambda claim: _nan_counts_as(claim, claim.params["low"]),
    ),
    Allowance(
        name="histogram-nan-in-last-bin",
        reason="NaN passes the test of the range, and is counted in the last bin.",
        operations=histogram.OPERATIONS,
        depths=("32F",),
        versions=SINCE_5_1,
        excuses=lambda claim: _nan_counts_as(claim, _last_inside(claim)),
    ),
]
