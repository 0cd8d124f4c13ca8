"""Products, quotients and weighted sums."""

import numpy as np

from clconform.reference.accuracy.functions import product_of, scaled_quotient, sum_of
from clconform.reference.accuracy.interval import Interval, fma
from clconform.reference.catalogue.arithmetic import exact_for_integers
from clconform.reference.catalogue.forms import forms
from clconform.reference.depths import Array
from clconform.reference.footprints import ELEMENT
from clconform.reference.operation import FIXED_ORDER, Maths, Operation
from clconform.reference.params import Real
from clconform.reference.pixels import signatures, with_16f

FAMILY = "product"
SCALE = Real("scale")
ALPHA = Real("alpha")
BETA = Real("beta", edges=(1, 0.5, 2, -1, 0.3, -1000.25, 0))
GAMMA = Real("gamma", edges=(0, 0, 0.5, 128, -3.25, 1e-3, 70000))

multiply = exact_for_integers(lambda a, b: a * b)


def _multiply_scaled(maths: Maths, a: Array, b: Array, scale: float) -> Interval:
    if FIXED_ORDER in maths.calls:
        return maths(a) * scale * maths(b)
    return product_of(maths(a), maths(b), maths(scale))


def divide(maths: Maths, a: Array, b: Array, scale: float | None = None) -> Interval:
    """Integer images give 0 for a zero divisor, and float images the IEEE result."""
    if scale is None:
        quotient = maths(a) / maths(b)
    elif FIXED_ORDER in maths.calls:
        quotient = maths(a) * scale / maths(b)
    else:
        quotient = scaled_quotient(maths(a), maths(scale), maths(b))
    return quotient.where(b == 0, 0.0) if maths.signature.integer_sources else quotient


def add_weighted(maths: Maths, a: Array, b: Array, alpha: float, beta: float, gamma: float) -> Interval:
    if "fma" in maths.calls:
        return fma(maths(a), maths(alpha), fma(maths(b), maths(beta), maths(gamma)))
    return sum_of(maths(a) * alpha, maths(b) * beta, maths(gamma))


MULTIPLY = (
    *forms("multiply{}", FAMILY, "a * {b}", multiply, "cv2.multiply(a, {b}, dst)"),
    *forms(
        "multiply{}_scaled",
        FAMILY,
        "a * {b} * scale",
        _multiply_scaled,
        "cv2.multiply(a, {b}, dst, scale)",
        params=(SCALE,),
    ),
)
DIVIDE = (
    *forms("divide{}", FAMILY, "a / {b}", divide, "cv2.divide(a, {b}, dst)"),
    *forms("divide{}_scaled", FAMILY, "a * scale / {b}", divide, "cv2.divide(a, {b}, dst, scale)", params=(SCALE,)),
)
SCALAR_OVER_IMAGE = (
    *forms(
        "scalar_over_image",
        FAMILY,
        "{b} / a",
        lambda maths, a, b: divide(maths, b, a),
        "cv2.divide({b}, a, dst)",
        ("_scalar",),
    ),
    *forms(
        "scalar_over_image_scaled",
        FAMILY,
        "{b} * scale / a",
        lambda maths, a, b, scale: divide(maths, b, a, scale),
        "cv2.divide({b}, a, dst, scale)",
        ("_scalar",),
        params=(SCALE,),
    ),
)
RECIPROCAL = Operation(
    name="reciprocal",
    family=FAMILY,
    formula="scale / a",
    model=lambda maths, a, scale: divide(maths, np.atleast_1d(scale), a),
    # Without the keywords, Python picks the form that divides a scalar by an image.
    opencv="cv2.divide(scale=scale, src2=a, dst=dst)",
    signatures=with_16f(signatures()),
    params=(SCALE,),
    footprint=ELEMENT,
    broadcasts=True,
)
ADD_WEIGHTED = Operation(
    name="add_weighted",
    family=FAMILY,
    formula="a * alpha + b * beta + gamma",
    model=add_weighted,
    opencv="cv2.addWeighted(a, alpha, b, beta, gamma, dst)",
    signatures=with_16f(signatures(sources=2)),
    params=(ALPHA, BETA, GAMMA),
    footprint=ELEMENT,
    broadcasts=True,
)
SCALE_ADD = Operation(
    name="scale_add",
    family=FAMILY,
    formula="a * alpha + b",
    model=lambda maths, a, b, alpha: maths(a) * alpha + maths(b),
    opencv="cv2.scaleAdd(a, alpha, b, dst)",
    signatures=with_16f(signatures(sources=2)),
    params=(ALPHA,),
    footprint=ELEMENT,
    broadcasts=True,
)
CONVERT_SCALE_ABS = Operation(
    name="convert_scale_abs",
    family=FAMILY,
    formula="abs(a * alpha + beta), as 8U",
    model=lambda maths, a, alpha, beta: abs(maths(a) * alpha + beta),
    opencv="cv2.convertScaleAbs(a, dst, alpha, beta)",
    signatures=with_16f(signatures(to_depth="8U")),
    params=(ALPHA, BETA),
    footprint=ELEMENT,
    broadcasts=True,
)
KEEPING_DEPTH = (*MULTIPLY, *DIVIDE, *SCALAR_OVER_IMAGE, RECIPROCAL, ADD_WEIGHTED, SCALE_ADD)

OPERATIONS = [*KEEPING_DEPTH, CONVERT_SCALE_ABS]
