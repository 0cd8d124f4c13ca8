"""The model run again the way that OpenCV works, so that an allowance accepts that result and no other."""

from dataclasses import replace

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, saturate
from clconform.reference.accuracy.interval import Interval
from clconform.reference.allowances.allowance import Claim
from clconform.reference.catalogue.arithmetic import ABSOLUTE
from clconform.reference.depths import Array
from clconform.reference.operation import Maths
from clconform.reference.pixels import PixelType

INT32 = np.iinfo(np.int32)
SINGLE = np.dtype(np.float32)


def as_floats(maths: Maths) -> Maths:
    """Arithmetic that has forgotten that its sources were integers, so that x / 0 is no longer 0."""
    sources = tuple(PixelType("64F", source.channels) for source in maths.signature.sources)
    return replace(maths, signature=replace(maths.signature, sources=sources))


def narrowed(claim: Claim) -> Claim:
    """The claim with everything converted to single precision."""
    sources = [source.astype(SINGLE) for source in claim.sources]
    return replace(claim, maths=replace(claim.maths, work=SINGLE), sources=sources)


def in_single(claim: Claim) -> Accepted:
    """What the model accepts in single precision."""
    single = narrowed(claim)
    return claim.operation.accepted(single.maths, single.sources, claim.params)[claim.output]


def unsaturated(claim: Claim) -> tuple[Array, Array]:
    """The bounds on an arithmetic result before it is rounded and clamped."""
    assert claim.operation.model
    answer = claim.operation.model(claim.maths, *claim.sources, **claim.params)
    if isinstance(answer, Interval):
        return answer.extent()
    assert isinstance(answer, np.ndarray)
    return answer, answer


def wrapped(claim: Claim) -> Array:
    """Where the result is what 32-bit integer arithmetic leaves."""
    result = unsaturated(claim)[0].astype(np.int64).astype(np.int32)
    found: Array = claim.actual == saturate(result, claim.maths.result)
    if claim.operation in ABSOLUTE:  # the difference may wrap before its sign is dropped
        found |= claim.actual == saturate(np.abs(result), claim.maths.result)
    return found


def as_int32(values: Array) -> Array:
    """Rounded as x86 does it: whatever does not fit becomes INT_MIN."""
    whole = np.rint(values, dtype=np.float64)
    return np.where((whole >= INT32.min) & (whole <= INT32.max), whole, INT32.min).astype(np.int32)
