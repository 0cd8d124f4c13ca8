"""Looking each element up in a table."""

import numpy as np

from clconform.reference.depths import USUAL_DEPTHS, Array
from clconform.reference.footprints import ELEMENT
from clconform.reference.operands import Operand
from clconform.reference.operation import Maths, OpenCVCall, Operation
from clconform.reference.pixels import CHANNELS, PixelType, Signature


def _lut(maths: Maths, a: Array, table: Array) -> Array:
    """A signed element counts as its byte, as in every release of OpenCV, whose manual says that 128 is added."""
    looked_up: Array = table[0][a.view(np.uint8), np.arange(table.shape[2])]
    return looked_up


def _signature(source: PixelType, table: PixelType) -> Signature:
    label = str(source) if table == source else f"{source}-{table}"
    return Signature((source, table), (PixelType(table.depth, source.channels),), label)


OPERATIONS = [
    Operation(
        name="lut",
        family="lookup",
        formula="table[a & 255], from one table or from one for each channel",
        model=_lut,
        opencv=OpenCVCall("cv2.LUT(a, table, dst)", kernel="LUT"),
        signatures=[
            _signature(PixelType(source, channels), PixelType(depth, table_channels))
            for source, depths in (("8U", USUAL_DEPTHS), ("8S", ("8S",)))
            for depth in depths
            for channels in CHANNELS
            for table_channels in sorted({1, channels})
        ],
        operands=[Operand("a"), Operand("table", size=lambda rows, cols, params: (1, 256))],
        footprint=ELEMENT,
        computes=False,
    )
]
