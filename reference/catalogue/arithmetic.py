"""Sums, differences, minima and maxima."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, saturate
from clconform.reference.accuracy.rounding import ordinal, signalling
from clconform.reference.catalogue.forms import WITH_MASKS, forms
from clconform.reference.depths import Array
from clconform.reference.footprints import ELEMENT
from clconform.reference.operation import Answer, Maths, Model, OpenCVCall, Operation
from clconform.reference.pixels import signatures, with_16f

FAMILY = "arithmetic"


def exact_for_integers(formula: Callable[..., Any]) -> Model:
    """Integers in and out are computed exactly. Anything else is computed in the working float type."""

    def model(maths: Maths, *operands: Array) -> Answer:
        whole = maths.result.kind != "f" and all(x.dtype.kind != "f" for x in operands)
        if whole and not all(np.can_cast(x.dtype, np.int32) for x in operands):  # these may overflow 64 bits
            return saturate(formula(*(x.astype(object) for x in operands)), maths.result)
        answer: Answer = formula(*(x.astype(np.int64) if whole else maths(x) for x in operands))
        return answer

    return model


add = exact_for_integers(lambda a, b: a + b)
subtract = exact_for_integers(lambda a, b: a - b)


def _extreme(prefer: np.ufunc, builtin: str) -> Model:
    """Where neither operand is preferred (a NaN, or zeros of both signs), either may come out.

    The built-in must drop a quiet NaN. It may treat a signalling one either way.
    """

    def model(maths: Maths, a: Array, b: Array) -> Answer:
        if b.dtype != a.dtype:
            b = saturate(b, a.dtype)
        first, second = np.where(prefer(a, b), a, b), np.where(prefer(b, a), b, a)
        if a.dtype.kind != "f":
            return first
        if builtin in maths.calls:
            first = np.where(np.isnan(b) & ~signalling(b), a, first)
            second = np.where(np.isnan(a) & ~signalling(a), b, second)
        accepted = Accepted.exactly(first) | Accepted.exactly(second)
        if not maths.traits.flushes(a.dtype):
            return accepted
        # To a device that flushes, two denormals are both zero, so it may return either of them too.
        smallest = np.finfo(a.dtype).smallest_normal
        tied = (np.abs(a) < smallest) & (np.abs(b) < smallest)
        other = np.where(tied, np.where(ordinal(first) == ordinal(a), b, a), second)
        flushed = maths(first).stored(a.dtype) | maths(other).stored(a.dtype)
        return replace(flushed, ideal=first) | accepted

    return model


ADD = forms("add{}", FAMILY, "a + {b}", add, "cv2.add(a, {b}, dst{mask})", WITH_MASKS)
SUBTRACT = (
    *forms("subtract{}", FAMILY, "a - {b}", subtract, "cv2.subtract(a, {b}, dst{mask})", WITH_MASKS),
    *forms(
        "subtract_from{}",
        FAMILY,
        "{b} - a",
        exact_for_integers(lambda a, b: b - a),
        "cv2.subtract({b}, a, dst{mask})",
        ("_scalar", "_scalar_masked"),
    ),
)
SUMS = (*ADD, *SUBTRACT)
ABSDIFF = forms(
    "absdiff{}", FAMILY, "abs(a - {b})", exact_for_integers(lambda a, b: abs(a - b)), "cv2.absdiff(a, {b}, dst)"
)
ABS = Operation(
    name="abs",
    family=FAMILY,
    formula="abs(a)",
    model=exact_for_integers(abs),
    opencv=OpenCVCall("cv2.absdiff(a, (0.0, 0.0, 0.0, 0.0), dst)", guesses_scalars=True),
    signatures=with_16f(signatures()),
    footprint=ELEMENT,
)
ABSOLUTE = (*ABSDIFF, ABS)
EXTREMES = (
    *forms("min{}", FAMILY, "min(a, {b})", _extreme(np.less, "fmin"), "cv2.min(a, {b}, dst)"),
    *forms("max{}", FAMILY, "max(a, {b})", _extreme(np.greater, "fmax"), "cv2.max(a, {b}, dst)"),
)

OPERATIONS = [*SUMS, *ABSOLUTE, *EXTREMES]
