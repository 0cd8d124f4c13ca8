"""The image, scalar and masked forms that OpenCV gives most of its element-wise operations."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from clconform.reference.depths import Array
from clconform.reference.footprints import ELEMENT
from clconform.reference.operation import Maths, Model, OpenCVCall, Operation
from clconform.reference.params import SCALAR, Parameter
from clconform.reference.pixels import signatures, with_16f

IMAGE_OR_SCALAR = ("", "_scalar")
WITH_MASKS = ("", "_masked", "_scalar", "_scalar_masked")


def forms(
    name: str,
    family: str,
    formula: str,
    model: Model,
    opencv: str,
    suffixes: Sequence[str] = IMAGE_OR_SCALAR,
    params: tuple[Parameter, ...] = (),
    to_depth: str | None = None,
    computes: bool = True,
    same_in_every_channel: bool = False,
) -> tuple[Operation, ...]:
    """Records for `model(maths, a, b)`. In `name`, `formula` and `opencv`, braces stand for what varies."""

    def with_scalar(maths: Maths, a: Array, scalar: Sequence[float], **others: float) -> Any:
        return model(maths, a, np.array(scalar, np.float64), **others)

    def record(suffix: str) -> Operation:
        scalar, masked = "_scalar" in suffix, "_masked" in suffix
        operand = "scalar" if scalar else "b"
        call = opencv.format(b=operand, mask=", mask" if masked else "")
        return Operation(
            name=name.format(suffix),
            family=family,
            formula=formula.format(b=operand),
            model=with_scalar if scalar else model,
            opencv=OpenCVCall(call, guesses_scalars=scalar, same_in_every_channel=scalar and same_in_every_channel),
            signatures=with_16f(signatures(sources=1 if scalar else 2, to_depth=to_depth)),
            params=(SCALAR, *params) if scalar else params,
            masked=masked,
            footprint=ELEMENT,
            computes=computes,
            broadcasts=True,
        )

    return tuple(map(record, suffixes))


def scalar_forms(operations: Iterable[Operation]) -> tuple[Operation, ...]:
    return tuple(operation for operation in operations if SCALAR in operation.params)


def image_forms(operations: Iterable[Operation]) -> tuple[Operation, ...]:
    return tuple(operation for operation in operations if SCALAR not in operation.params)
