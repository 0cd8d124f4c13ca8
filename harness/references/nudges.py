"""Moves a kernel's inputs or constants by a few ULP. A result that they move far is one that rounding moves far."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, product
from math import frexp, isfinite, prod

import numpy as np

from clconform.harness.bindings.launch import Program
from clconform.harness.cases.arranging import with_pixels
from clconform.harness.cases.case import Case
from clconform.harness.cases.values import values
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array
from clconform.reference.operands import Values

_NUDGES = (1, 3, 8, 16)  # in ULP, each way
# In ULP, for a program's constants in turn. They differ, or they would cancel in a comparison or a quotient.
CONSTANT_NUDGES = ((16, -7, 3, -12, 9), (-16, 7, -3, 12, -9), (-5, -14, 11))
_FLOAT_LITERAL = re.compile(r"(?<![\w.])((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+)(?=[fFhH]?(?![\w.]))")


def nudged_program(program: Program, nudges: Sequence[int]) -> Program:
    turns = cycle(nudges)

    def moved(literal: re.Match[str]) -> str:
        value = float(literal[0])
        # Zero and the powers of two cause no rounding.
        is_exact = not isfinite(value) or frexp(value)[0] in (0, 0.5)
        return literal[0] if is_exact else f"{value * (1 + next(turns) * 2.0**-23):.17e}"

    options = [_FLOAT_LITERAL.sub(moved, each) if each.startswith("-D") else each for each in program.options]
    return replace(program, source=_FLOAT_LITERAL.sub(moved, program.source), options=options)


def nudged_cases(case: Case) -> Iterator[Case]:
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
