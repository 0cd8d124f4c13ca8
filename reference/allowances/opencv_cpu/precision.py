"""Arithmetic that CPU OpenCV does in single precision, where the model asks for double."""

from collections.abc import Callable

import numpy as np

from clconform.reference.allowances.allowance import Allowance, Claim
from clconform.reference.allowances.opencv_cpu.reruns import INT32, in_single
from clconform.reference.allowances.releases import BEFORE_5_1, SINCE_5_1
from clconform.reference.catalogue import arithmetic, mixed, product
from clconform.reference.catalogue.forms import image_forms, scalar_forms
from clconform.reference.depths import Array


def _single_when(holds: Callable[[Claim], bool]) -> Callable[[Claim], Array | bool]:
    return lambda claim: holds(claim) and in_single(claim).contains(claim.actual)


def _narrow_sources(claim: Claim) -> bool:
    depths = {source.depth for source in claim.signature.sources}
    return "64F" not in depths and ("32F" in depths or "32S" not in depths)


def _scalar_is_no_int32(claim: Claim) -> bool:
    scalar = claim.operands[-1]
    return not np.array_equal(scalar, np.rint(scalar).clip(INT32.min, INT32.max))


PRECISION = [
    Allowance(
        name="mixed-in-single",
        reason="The sources alone set the working precision, and 32S with 32F counts as single.",
        operations=mixed.BINARY,
        depths=("32S", "64F"),
        versions=SINCE_5_1,
        excuses=_single_when(_narrow_sources),
    ),
    Allowance(
        name="32s-with-32f-in-single",
        reason="Where one image is 32F and none is 64F, a 32S image does not raise the working precision.",
        operations=mixed.BINARY,
        depths=("32S",),
        versions=BEFORE_5_1,
        excuses=_single_when(lambda claim: claim.signature.depths & {"32F", "64F"} == {"32F"}),
    ),
    Allowance(
        name="32s-products-in-single",
        reason="Products and quotients of mixed depths are in single precision unless an image is 64F.",
        operations=mixed.PRODUCTS,
        depths=("32S",),
        versions=("4.14",),
        excuses=_single_when(lambda claim: "64F" not in claim.signature.depths),
    ),
    Allowance(
        name="32s-scalar-in-single",
        reason="A 32S image is converted to single precision if the scalar is not made of 32S values.",
        operations=scalar_forms([*arithmetic.SUMS, *arithmetic.ABSDIFF]),
        depths=("32S",),
        versions=SINCE_5_1,
        excuses=_single_when(_scalar_is_no_int32),
    ),
    Allowance(
        name="32s-divide-in-single",
        reason="32S images are divided in single precision.",
        operations=(*image_forms(product.DIVIDE), product.RECIPROCAL),
        depths=("32S",),
        versions=("4.14",),
        excuses=_single_when(lambda claim: True),
    ),
    Allowance(
        name="scale-abs-in-single",
        reason="convertScaleAbs works in single precision whatever the source.",
        operations=(product.CONVERT_SCALE_ABS,),
        depths=("32S", "64F"),
        excuses=_single_when(lambda claim: True),
    ),
]
