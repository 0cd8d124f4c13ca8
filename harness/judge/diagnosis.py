"""Tries explanations of wrong values on those values, so that one fault reads as one finding."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, limits, saturate
from clconform.reference.accuracy.interval import Interval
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
_Asked = dict[object, Any]  # what the model has already answered for the same sources
_WRAPPING_TYPES = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32)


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


def _anywhere(claim: Claim, wrong: Array, test: Callable[[Array], Array | bool]) -> Array | bool:
    """Of the wrong elements, those whose result or an operand passes the test."""
    found: Array | bool = test(claim.accepted.best[wrong])
    for operand in _feeding(claim):
        marks: Array = np.atleast_1d(test(operand))
        if claim.operation.footprint != ELEMENT:  # every channel of a pixel feeds each result
            marks = np.atleast_1d(marks.any(axis=-1, keepdims=True))
        found = found | np.broadcast_to(marks, wrong.shape)[wrong]
    return found


def _flushing_explains(claim: Claim, wrong: Array, asked: _Asked) -> Array | bool:
    """Where the model accepts the result, once it is told that the device flushes denormals."""
    traits = replace(claim.maths.traits, denormals=False, double_denormals=False)
    has_floats = any(pixel.is_float for pixel in (*claim.signature.sources, *claim.signature.destinations))
    if not (claim.operation.model and has_floats):
        return False
    if "flushed" not in asked:
        flushing = replace(claim.maths, traits=traits, carried={})
        asked["flushed"] = claim.operation.accepted(flushing, claim.sources, claim.own_params)
    explained: Array = asked["flushed"][claim.output].rows(claim.rows).contains(claim.actual)[wrong]
    return explained


def _unrounded(claim: Claim, wrong: Array, asked: _Asked) -> Array:
    """The model's results for the wrong elements, before they are rounded and saturated."""
    if claim.operation.model is None:
        return claim.accepted.best[wrong].astype(np.float64)
    if "unrounded" not in asked:
        asked["unrounded"] = claim.operation.model(replace(claim.maths, carried={}), *claim.sources, **claim.own_params)
    answers = asked["unrounded"]
    answer = answers[claim.output] if isinstance(answers, tuple) else answers
    values = answer.ideal if isinstance(answer, Interval) else answer.best if isinstance(answer, Accepted) else answer
    rows = values[claim.rows] if values.ndim == wrong.ndim and len(values) > 1 else values
    return np.broadcast_to(rows, wrong.shape)[wrong].astype(np.float64)


def _overflow_explains(unrounded: Array, actual: Array) -> Array:
    """Where the result is what remains if a value that should saturate first wraps round in some integer type."""
    low, high = limits(actual.dtype)
    whole = np.rint(np.clip(np.nan_to_num(unrounded), -(2.0**62), 2.0**62)).astype(np.int64)
    wrapped = [saturate(whole.astype(each), actual.dtype) for each in _WRAPPING_TYPES]
    found: Array = ((whole < low) | (whole > high)) & np.equal(wrapped, actual).any(axis=0)
    return found


def symptoms(claim: Claim, wrong: Array, asked: _Asked | None = None) -> dict[str, int]:
    """How many of the wrong elements bear out each symptom."""
    asked = {} if asked is None else asked
    ideal = claim.accepted.best[wrong]
    actual = claim.actual.view(ideal.dtype)[wrong]
    exact, got = ideal.astype(np.float64), actual.astype(np.float64)
    near: Array | bool = False
    overflowed: Array | bool = False
    with np.errstate(all="ignore"):
        if claim.operation.computes and ideal.dtype.kind == "f":
            near = np.abs(got - exact) <= np.abs(exact) * 1e-3
        elif claim.operation.computes and not claim.accepted.raw:
            # An integer may be rounded the wrong way, or be too long for a float. An exact one cannot just be 1 out.
            unrounded = _unrounded(claim, wrong, asked)
            near = np.abs(got - unrounded) < np.maximum(1, np.abs(unrounded) * 1e-6)
            overflowed = _overflow_explains(unrounded, actual)
    special = _anywhere(claim, wrong, lambda values: ~np.isfinite(values))
    shown = _flushing_explains(claim, wrong, asked), (exact == 0) & (got == 0), special, near, overflowed
    return {name: int(np.count_nonzero(found)) for name, found in zip(_SYMPTOMS, shown, strict=True)}


def main_symptom(counts: dict[str, int], diagnosed: int) -> str:
    return next((name for name in _SYMPTOMS if name in counts and counts[name] >= _MOSTLY * diagnosed), "")
