"""Flips: upside down, mirrored, or both."""

import numpy as np

from clconform.reference.footprints import Mapped
from clconform.reference.operands import Params
from clconform.reference.operation import OpenCVCall, Operation
from clconform.reference.pixels import signatures, with_16f


def _flip(name: str, formula: str, axes: tuple[int, ...], code: int) -> Operation:
    def origin(row: int, col: int, rows: int, cols: int, params: Params) -> tuple[int, int]:
        return rows - 1 - row if 0 in axes else row, cols - 1 - col if 1 in axes else col

    return Operation(
        name=f"flip_{name}",
        family="flip",
        formula=formula,
        model=lambda maths, a: np.flip(a, axes)[maths.rows],
        opencv=OpenCVCall(f"cv2.flip(a, {code}, dst)", kernel=r"arithm_flip_\w+"),
        signatures=with_16f(signatures()),
        footprint=Mapped(origin),
        computes=False,
    )


OPERATIONS = [
    _flip("rows", "upside down", (0,), 0),
    _flip("cols", "mirrored", (1,), 1),
    _flip("both", "turned half round", (0, 1), -1),
]
