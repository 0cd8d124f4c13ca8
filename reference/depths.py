"""The one table of depths. A depth is the type of one channel, named as OpenCV names it."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
DType = np.dtype[Any]


class Depth(NamedTuple):
    dtype: DType
    c_name: str  # in OpenCL C
    opencv_code: int


DEPTHS = {
    "8U": Depth(np.dtype(np.uint8), "uchar", 0),
    "8S": Depth(np.dtype(np.int8), "char", 1),
    "16U": Depth(np.dtype(np.uint16), "ushort", 2),
    "16S": Depth(np.dtype(np.int16), "short", 3),
    "32S": Depth(np.dtype(np.int32), "int", 4),
    "32F": Depth(np.dtype(np.float32), "float", 5),
    "64F": Depth(np.dtype(np.float64), "double", 6),
    "16F": Depth(np.dtype(np.float16), "half", 7),
    "64U": Depth(np.dtype(np.uint64), "ulong", 10),
    "64S": Depth(np.dtype(np.int64), "long", 11),
    "32U": Depth(np.dtype(np.uint32), "uint", 12),
}
# Every supported OpenCV computes with these, so an operation has them unless it says otherwise.
USUAL_DEPTHS = tuple(DEPTHS)[:7]
FLOAT_DEPTHS = ("32F", "64F")
C_TYPES = {depth.c_name: depth.dtype for depth in DEPTHS.values()}
