"""Transposition: rows become columns."""

from clconform.reference.footprints import Mapped
from clconform.reference.operands import Operand, Role
from clconform.reference.operation import OpenCVCall, Operation
from clconform.reference.pixels import signatures

OPERATIONS = [
    Operation(
        name="transpose",
        family="geometry",
        formula="rows become columns",
        model=lambda maths, a: a.swapaxes(0, 1)[maths.rows],
        opencv=OpenCVCall("cv2.transpose(a, dst)", kernel="transpose", assumes_whole_pixels=True),
        signatures=signatures(),
        operands=[Operand("dst", Role.OUT, size=lambda rows, cols, params: (cols, rows))],
        footprint=Mapped(lambda row, col, rows, cols, params: (col, row)),
        computes=False,
    )
]
