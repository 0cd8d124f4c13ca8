"""Integer results that CPU OpenCV fails to saturate, and its treatment of zero divisors."""

from dataclasses import replace

import numpy as np

from clconform.reference.accuracy.accepted import limits
from clconform.reference.allowances.allowance import Allowance, Claim
from clconform.reference.allowances.opencv_cpu.reruns import (
    INT32,
    as_floats,
    as_int32,
    in_single,
    narrowed,
    unsaturated,
    wrapped,
)
from clconform.reference.allowances.releases import BEFORE_5_1, SINCE_5_1
from clconform.reference.catalogue import arithmetic, mixed, product
from clconform.reference.catalogue.forms import image_forms, scalar_forms
from clconform.reference.catalogue.maths import POW
from clconform.reference.depths import Array

_THROUGH_FLOATS = (*arithmetic.SUMS, *scalar_forms(arithmetic.ABSDIFF), POW, *mixed.OPERATIONS, *product.OPERATIONS)
_SCALAR_QUOTIENTS = (*scalar_forms(product.DIVIDE), *product.SCALAR_OVER_IMAGE)
_LAST_FLOAT_IN_INT32 = 2**31 - 128


def _wraps(claim: Claim) -> Array | bool:
    if claim.params == {"scale": 1}:
        claim = replace(claim, operation=replace(claim.operation, model=product.multiply), params={})
    return not claim.params and claim.signature.integer_sources and wrapped(claim)


def _float_source_rounded_first(claim: Claim) -> Array | bool:
    if claim.maths.result.kind == "f" or sum(source.is_float for source in claim.signature.sources) != 1:
        return False
    return wrapped(replace(claim, sources=[as_int32(source) for source in claim.sources]))


def _minimum_beyond_int32(claim: Claim) -> Array | bool:
    dtype = claim.maths.result
    if dtype.kind == "f":
        return False
    # Single precision can round an operand or a step up to 2^31 although the exact result is less.
    highest = np.fmax(unsaturated(claim)[1], unsaturated(narrowed(claim))[1], dtype=np.float64)
    found: Array = (claim.actual == limits(dtype)[0]) & (highest >= INT32.max + 0.5)
    return found


def _stops_short_of_int32(claim: Claim) -> Array | bool:
    if claim.maths.result != np.int32:
        return False
    found: Array = (claim.actual == _LAST_FLOAT_IN_INT32) & (in_single(claim).hi == INT32.max)
    return found


def _zero_divisor(claim: Claim) -> Array:
    divides_by_a = claim.operation in product.SCALAR_OVER_IMAGE
    found: Array = (claim.operands[0 if divides_by_a else 1] == 0) & claim.signature.integer_sources
    return found


def _divides_as_floats(claim: Claim) -> Array:
    return _zero_divisor(claim) & claim.accepted_with(as_floats(claim.maths))


def _zero_divisor_gives_minimum(claim: Claim) -> Array:
    found: Array = _zero_divisor(claim) & (claim.actual == limits(claim.maths.result)[0])
    return found


INTEGERS = [
    Allowance(
        name="int32-wraps",
        reason="Sums, differences and products of integers wrap round at 32 bits instead of saturating.",
        operations=image_forms([*arithmetic.SUMS, *arithmetic.ABSOLUTE, *product.MULTIPLY, *mixed.SUMS]),
        depths=("32S",),
        versions=BEFORE_5_1,
        excuses=_wraps,
    ),
    Allowance(
        name="float-source-rounded-first",
        reason="Between two integer images a float source is rounded to 32S first, and the sum may then wrap.",
        operations=mixed.SUMS,
        depths=("32F", "64F"),
        versions=BEFORE_5_1,
        excuses=_float_source_rounded_first,
    ),
    Allowance(
        name="beyond-int32-gives-minimum",
        reason="A float result of 2^31 or more is rounded to INT_MIN, and so becomes the depth's minimum.",
        operations=_THROUGH_FLOATS,
        versions=BEFORE_5_1,
        excuses=_minimum_beyond_int32,
    ),
    Allowance(
        name="32s-stops-short",
        reason="A single-precision result is clamped to 2147483520, the last such float that 32S holds.",
        operations=(*mixed.OPERATIONS, *scalar_forms([*arithmetic.SUMS, *arithmetic.ABSDIFF]), POW),
        depths=("32S",),
        versions=SINCE_5_1,
        excuses=_stops_short_of_int32,
    ),
    Allowance(
        name="scalar-over-zero",
        reason="A scalar with a fraction is divided as a float, so dividing it by 0 saturates instead of giving 0.",
        operations=_SCALAR_QUOTIENTS,
        versions=SINCE_5_1,
        excuses=_divides_as_floats,
    ),
    Allowance(
        name="zero-divisor-as-float",
        reason="Integers divided into a float image follow the float rules, so x / 0 is not 0.",
        operations=(mixed.DIVIDE,),
        depths=("32F", "64F"),
        versions=BEFORE_5_1,
        excuses=_divides_as_floats,
    ),
    Allowance(
        name="zero-divisor-gives-minimum",
        reason="The infinity from dividing a converted integer by zero then becomes the depth's minimum.",
        operations=(*_SCALAR_QUOTIENTS, mixed.DIVIDE),
        versions=BEFORE_5_1,
        excuses=_zero_divisor_gives_minimum,
    ),
]
