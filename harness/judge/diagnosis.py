"""Guesses at the cause of wrong values, so that one fault reads as one finding."""

from collections.abc import Callable

import numpy as np

from clconform.reference.accuracy.accepted import limits
from clconform.reference.allowances.allowance import Claim
from clconform.reference.depths import Array
from clconform.reference.footprints import ELEMENT
from clconform.reports.gate.causes import DENORMALS

# The most telling first.
_SYMPTOMS = (
    DENORMALS,
    "the sign of zero is wrong",
    "NaN or infinity is mishandled",
    "rounding or lost precision",
    "overflow before saturation",
)
_MOSTLY = 0.9


def _denormal(values: Array) -> Array | bool:
    if values.dtype.kind != "f":
        return False
    found: Array = (values != 0) & (np.abs(values) < np.finfo(values.dtype).smallest_normal)
    return found


def _feeding(claim: Claim) -> list[Array]:
    """The operands that have a pixel for each pixel of the result, or one for all of them."""
    if not claim.operation.pointwise:
        return []
    shape = claim.actual.shape
    same_channels = claim.operation.footprint == ELEMENT
    return [
        each
        for each in claim.operands
        if isinstance(each, np.ndarray)
        and (each.ndim == 1 or each.shape[:2] == shape[:2])
        and (not same_channels or each.shape[-1] in (1, shape[2]))
    ]


def symptoms(claim: Claim, wrong: Array) -> dict[str, int]:
    """How many of the wrong elements show each symptom."""
    ideal = claim.accepted.best[wrong]
    actual = claim.actual.view(ideal.dtype)[wrong]

    def anywhere(test: Callable[[Array], Array | bool]) -> Array | bool:
        """Where the result or an operand passes the test."""
        found: Array | bool = test(ideal)
        for operand in _feeding(claim):
            marks: Array = np.atleast_1d(test(operand))
            if claim.operation.footprint != ELEMENT:  # every channel of a pixel feeds each result
                marks = np.atleast_1d(marks.any(axis=-1, keepdims=True))
            found = found | np.broadcast_to(marks, wrong.shape)[wrong]
        return found

    tiny, special = anywhere(_denormal), anywhere(lambda values: ~np.isfinite(values))
    exact, got = ideal.astype(np.float64), actual.astype(np.float64)
    is_float = ideal.dtype.kind == "f"
    if is_float:
        # A flushed step inside a formula shows in results that are not quite denormal themselves.
        tiny = tiny | ((exact != 0) & (np.abs(exact) < np.sqrt(np.finfo(ideal.dtype).smallest_normal)))
    flushable = claim.maths.traits.denormals or claim.maths.work == np.float64
    computes = claim.operation.computes
    near = np.abs(exact) * 1e-3 if is_float else 1 + np.abs(exact) * 1e-6
    shown = (
        tiny & flushable,
        (exact == 0) & (got == 0),
        special,
        computes & (np.abs(got - exact) <= near),
        computes & np.isin(exact, limits(ideal.dtype)),
    )
    return {name: int(np.count_nonzero(found)) for name, found in zip(_SYMPTOMS, shown, strict=True)}


def main_symptom(counts: dict[str, int], wrong: int) -> str:
    return next((name for name in _SYMPTOMS if counts.get(name, 0) >= _MOSTLY * wrong), "")
