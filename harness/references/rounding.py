"""Tells the differences between two runs of one kernel that rounding can explain from those that it cannot."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import prod

import numpy as np

from clconform.harness.bindings.launch import Program
from clconform.harness.cases.arranging import with_pixels
from clconform.harness.cases.case import Case
from clconform.harness.cases.values import values
from clconform.harness.oracles.reference import largest_finite
from clconform.harness.oracles.tolerance import Tolerance
from clconform.harness.sources.directives import without_comments
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array
from clconform.reference.operands import Values

_FLOATS = re.compile(r"\b(float|double|half)\d*\b|_(float|double|half)|image[fh]\b|\d\.|\.\d")
_ATOMICS = re.compile(r"\batom(ic)?_\w+")
# OpenCL leaves the accuracy of these to the driver, or asks for ten bits or so.
_ROUGH = re.compile(r"\b(native|half|fast)_\w+\s*\(|CLK_FILTER_LINEAR|\bsampler_t\s+\w+\s*[,)]|-cl-(fast|unsafe)-")
_ROUGH_ERROR = 2**-7
# The grid is rounded up to whole work-groups, so its size depends on their shape too.
_GROUPS = re.compile(
    r"\b(get_(local|group|num|enqueued)_\w+|get_global_(size|linear_id)|\w*(work|sub)_group_\w+|barrier|(__)?local)\b"
)
_NUDGES = (1, 3, 8, 16)  # in ULP, each way


@dataclass(frozen=True)
class Habits:
    """What a program's text shows that it does. Code whose text is not known may do anything."""

    floats: bool = True
    atomics: bool = True
    rough: bool = False
    groups: bool = True

    @classmethod
    def of(cls, program: Program | None) -> "Habits":
        if program is None:
            return cls()
        # Line markers and pragmas hold file names and version numbers, which are not code.
        code = re.sub(r"(?m)^\s*#\s*(line|pragma)\b.*", "", without_comments(program.source))
        code = " ".join([code, *(each for each in program.options if each.startswith(("-D", "-cl-")))])
        return cls(*(bool(pattern.search(code)) for pattern in (_FLOATS, _ATOMICS, _ROUGH, _GROUPS)))


def latitude(case: Case, answer: Array, habits: Habits) -> Tolerance:
    """How far other instructions, or another order of atomic additions, can move a result of this case."""
    # An image of any type may have been computed in single precision.
    relative = _ROUGH_ERROR if habits.rough else Tolerance.usual(np.dtype(np.float32)).rtol
    if answer.dtype.kind != "f":
        top = largest_finite(answer.astype(np.float64)) if habits.floats else 0
        # In an image of zeros and ones, a step of one is no small difference.
        return Tolerance(1 + relative * top if top > 1 else 0)
    sources = [case.images[position].pixels(case.buffers) for position in case.variant.model_inputs]
    # Where terms cancel, the error is in proportion to the terms and not to the result.
    scale = max(largest_finite(each) for each in (answer, *sources) if each.dtype.kind == "f")
    relative = max(relative, Tolerance.usual(answer.dtype).rtol)
    if habits.atomics:
        terms = max((each.size for each in sources), default=1) / answer.size
        relative = max(relative, terms * float(np.finfo(answer.dtype).eps) * terms**0.5)
    return Tolerance(min(relative * scale, float(np.finfo(np.float64).max)))


def nudged(case: Case) -> Iterator[Case]:
    """The case with its float inputs moved by a few ULP. A result that they move far is one that rounding moves far."""
    inputs = [(case.images[at], case.variant.operands[at][0].values) for at in case.variant.model_inputs]
    floats = [(image, allowed) for image, allowed in inputs if image.type.is_float]
    fractions = {name: each for name, each in case.params.items() if isinstance(each, float) and each % 1 > 0}
    for size, direction in product(_NUDGES if floats or fractions else (), (1, -1)):
        pixels: dict[str, Array] = {}
        for image, allowed in floats:
            # Neighbours go opposite ways, or the nudges would cancel wherever the pixels do.
            shape, seed = (image.rows, image.cols, image.type.channels), size + 100 * len(pixels)
            signs = 1 - 2 * (values(0, np.dtype(np.uint8), "any", seed, prod(shape)).astype(int) & 1).reshape(shape)
            pixels[image.name] = _nudge(image.pixels(case.buffers).copy(), size * direction * signs, allowed)
        params = {name: each * (1 + size * direction * 2.0**-23) for name, each in fractions.items()}
        yield replace(with_pixels(case, pixels), params={**case.params, **params})


def _nudge(pixels: Array, ulps: Array, allowed: Values | None) -> Array:
    moved = (bits(pixels) + ulps.astype(bits(pixels).dtype)).view(pixels.dtype)
    fits = np.isfinite(moved) & np.isfinite(pixels) & (pixels != 0) & (allowed.holds(moved) if allowed else True)
    return np.where(fits, moved, pixels)
