"""Thresholds: each element becomes one of two things, by whether it is above `thresh`."""

from functools import reduce
from itertools import product
from operator import or_

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, saturate
from clconform.reference.allowances.allowance import Allowance, Claim
from clconform.reference.allowances.releases import BEFORE_5_1
from clconform.reference.catalogue.compare import readings
from clconform.reference.depths import Array
from clconform.reference.footprints import ELEMENT
from clconform.reference.operation import Answer, Maths, OpenCVCall, Operation
from clconform.reference.params import Real
from clconform.reference.pixels import signatures

_THRESH = Real("thresh", edges=(1, 127, 0, 0.5, -1, -0.5, 254.5, 255, 32767, -32768.5, 65535, 3e9))
_MAXVAL = Real("maxval", edges=(255, 1, 2.5, -3, 0, 300.5, 70000, 3e9))


def _threshold(kind: str, above: str, otherwise: str) -> Operation:
    def model(maths: Maths, a: Array, thresh: float, maxval: float = 0) -> Answer:
        is_float = a.dtype.kind == "f"
        # An integer image is cut off at the whole number below the threshold, so that no result is above it.
        numbers = {"0": 0, "maxval": maxval, "thresh": thresh if is_float else np.floor(thresh)}
        values = {"a": a} | {
            name: saturate(np.array(number, float, ndmin=1), a.dtype) for name, number in numbers.items()
        }
        if not is_float or not (maths.traits.flushes(a.dtype) or maths.traits.lacks_inf_nan(a.dtype)):
            return np.where(a > np.float64(thresh), values[above], values[otherwise])
        pairs = product(readings(maths, a), readings(maths, values["thresh"]))
        results = [maths(np.where(x > limit, values[above], values[otherwise])) for x, limit in pairs]
        accepted = reduce(or_, (result.stored(a.dtype) for result in results))
        return accepted if maths.traits.inf_nan else accepted | Accepted.anything(np.isnan(a), accepted.lo)

    takes_maxval = "maxval" in (above, otherwise)
    call = f"cv2.threshold(a, thresh, {'maxval' if takes_maxval else 0}, cv2.THRESH_{kind.upper()}, dst)[1]"
    return Operation(
        name=f"threshold_{kind}",
        family="threshold",
        formula=f"a > thresh ? {above} : {otherwise}",
        model=model,
        opencv=OpenCVCall(call, kernel="threshold"),
        signatures=signatures(["8U", "16U", "16S", "32F", "64F"]),
        params=(_THRESH, _MAXVAL) if takes_maxval else (_THRESH,),
        footprint=ELEMENT,
        broadcasts=True,
        computes=False,
    )


_INVERTED = (_threshold("binary_inv", "0", "maxval"), _threshold("tozero_inv", "0", "a"))
_TRUNC = _threshold("trunc", "thresh", "a")
OPERATIONS = [_threshold("binary", "maxval", "0"), _threshold("tozero", "a", "0"), _TRUNC, *_INVERTED]


def _nan_counts_as_above(claim: Claim) -> Array:
    [a] = claim.sources
    return np.isnan(a) & claim.accepted_with(sources=[np.full_like(a, np.inf)])


def _is_a_minimum(claim: Claim) -> Array:
    [a] = claim.sources
    thresh = saturate(np.array([claim.params["thresh"]], float), a.dtype)
    return np.asarray((np.isnan(a) | (a == thresh)) & (claim.actual == thresh))


def _zero_below_the_range(claim: Claim) -> Array:
    return np.asarray((claim.params["thresh"] < np.iinfo(np.int16).min) & (claim.actual == 0))


def _threshold_overflows(claim: Claim) -> Array:
    as_if_lowest = claim.accepted_with(thresh=-(2.0**31)) | ((claim.operation is _TRUNC) & (claim.actual == 0))
    return np.asarray((claim.params["thresh"] >= 2**31) & as_if_lowest)


def _maxval_overflows(claim: Claim) -> Array:
    lowest = -(2.0**31)
    thresh = lowest if claim.params["thresh"] >= 2**31 else claim.params["thresh"]
    return np.asarray((claim.params["maxval"] >= 2**31 - 0.5) & claim.accepted_with(maxval=lowest, thresh=thresh))


CPU_ALLOWANCES = [
    Allowance(
        name="truncation-is-a-minimum",
        reason="It takes a minimum, which gives the threshold for NaN, and either zero where both are zeros.",
        operations=(_TRUNC,),
        depths=("32F", "64F"),
        excuses=_is_a_minimum,
    ),
    Allowance(
        name="truncation-below-the-range",
        reason="A threshold below -32768 gives 0, which is the lowest value of the unsigned depths only.",
        operations=(_TRUNC,),
        depths=("16S",),
        excuses=_zero_below_the_range,
    ),
    Allowance(
        name="threshold-overflows",
        reason="The threshold is rounded down to a 32-bit integer, so one of 2^31 or more becomes the lowest.",
        operations=tuple(OPERATIONS),
        depths=("8U", "16U", "16S"),
        versions=BEFORE_5_1,
        excuses=_threshold_overflows,
    ),
    Allowance(
        name="maxval-overflows",
        reason="maxval is rounded to a 32-bit integer, so one that rounds to 2^31 or more becomes the lowest.",
        operations=tuple(each for each in OPERATIONS if _MAXVAL in each.params),
        depths=("8U", "16U", "16S"),
        versions=BEFORE_5_1,
        excuses=_maxval_overflows,
    ),
    Allowance(
        name="threshold-of-nan",
        reason="These ask whether a value is at most the threshold, so NaN is treated as if it were above it.",
        operations=_INVERTED,
        depths=("32F", "64F"),
        excuses=_nan_counts_as_above,
    ),
]
