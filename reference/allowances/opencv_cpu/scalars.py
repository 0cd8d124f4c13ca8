"""What CPU OpenCV does to a scalar operand before using it, and its slips with NaN and -0."""

from dataclasses import replace

import numpy as np

from clconform.reference.accuracy.accepted import limits, saturate
from clconform.reference.allowances.allowance import Allowance, Claim
from clconform.reference.allowances.opencv_cpu.reruns import as_int32, wrapped
from clconform.reference.allowances.releases import BEFORE_5_1, SINCE_5_1
from clconform.reference.catalogue import arithmetic, bitwise, border, compare
from clconform.reference.catalogue.forms import scalar_forms
from clconform.reference.depths import Array


def _summed_as_int32(claim: Claim) -> Array | bool:
    if not claim.signature.integer_sources:
        return False
    return wrapped(replace(claim, params={"scalar": as_int32(claim.operands[1])}))


def _huge_becomes_minimum(claim: Claim) -> Array | bool:
    return claim.signature.integer_sources and claim.accepted_with(scalar=as_int32(claim.operands[1]))


def _beyond_int64_changes_sign(claim: Claim) -> Array | bool:
    scalar = claim.operands[1]
    beyond = scalar >= 2.0**63
    return bool(beyond.any()) and claim.accepted_with(scalar=np.where(beyond, -(2.0**63), scalar))


def _clamped_to_unsigned(claim: Claim) -> Array | bool:
    a, scalar = claim.operands
    low, high = limits(a.dtype)
    if a.dtype.kind == "f" or ((scalar >= low) & (scalar <= high)).all():
        return False
    unsigned = np.dtype(f"u{a.itemsize}")
    return claim.accepted_with(sources=[saturate(a, unsigned)], scalar=saturate(scalar, unsigned))


def _first_channel_for_all(claim: Claim) -> Array:
    a, scalar = claim.operands
    first = np.full_like(scalar, scalar[0])
    return claim.accepted_with(scalar=saturate(first, a.dtype) if a.dtype == np.float16 else first)


def _nan_is_not_unequal(claim: Claim) -> Array:
    a, b = claim.operands
    found: Array = (np.isnan(a) | np.isnan(b[:1] if b.ndim == 1 else b)) & (claim.actual == 0)
    return found


SCALARS = [
    Allowance(
        name="scalar-rounded-first",
        reason="With an integer image the scalar is rounded to 32S first, and the sum may then wrap round.",
        operations=scalar_forms([*arithmetic.SUMS, *arithmetic.ABSDIFF]),
        versions=BEFORE_5_1,
        excuses=_summed_as_int32,
    ),
    Allowance(
        name="huge-scalar-gives-minimum",
        reason="A scalar of 2^31 or more is rounded to INT_MIN, and so becomes the depth's minimum.",
        operations=scalar_forms([*bitwise.OPERATIONS, *arithmetic.EXTREMES, *border.CONSTANT_BORDERS]),
        versions=BEFORE_5_1,
        excuses=_huge_becomes_minimum,
    ),
    Allowance(
        name="scalar-beyond-int64",
        reason="With a 32S image, a scalar of 2^63 or more is rounded to the most negative 64-bit integer.",
        operations=scalar_forms(arithmetic.SUMS),
        depths=("32S",),
        versions=SINCE_5_1,
        excuses=_beyond_int64_changes_sign,
    ),
    Allowance(
        name="absdiff-clamps-operands",
        reason="If the scalar does not fit the depth, both operands are first clamped to its unsigned range.",
        operations=scalar_forms(arithmetic.ABSDIFF),
        versions=SINCE_5_1,
        excuses=_clamped_to_unsigned,
    ),
    Allowance(
        name="absdiff-minus-zero",
        reason="Outside the vector code, absdiff(0, -0) is computed as -0 - 0.",
        operations=arithmetic.ABSOLUTE,
        depths=("16F", "32F", "64F"),
        versions=SINCE_5_1,
        excuses=lambda claim: (claim.actual == 0) & (claim.accepted.best == 0),
    ),
    Allowance(
        name="compare-first-channel",
        reason="Every channel is compared with the first element of the scalar.",
        operations=scalar_forms(compare.OPERATIONS),
        versions=BEFORE_5_1,
        excuses=_first_channel_for_all,
    ),
    Allowance(
        name="nan-not-unequal",
        reason="The vector code tests `a != b` with an ordered comparison, which is false for NaN.",
        operations=compare.BY_RELATION["ne"],
        depths=("16F", "32F", "64F"),
        versions=BEFORE_5_1,
        excuses=_nan_is_not_unequal,
    ),
]
