"""The scalar and vector types of OpenCL C."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from clconform.reference.depths import C_TYPES, DType

SIGNED = ("char", "short", "int", "long")
INTEGERS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong")
FLOATS = ("float", "double", "half")
ELEMENTS = (*INTEGERS, *FLOATS)
WIDTHS = (1, 2, 3, 4, 8, 16)
EXTENSIONS = {"double": "cl_khr_fp64", "half": "cl_khr_fp16"}  # that these types need
_NAMES = {dtype: name for name, dtype in C_TYPES.items()}


class CType(NamedTuple):
    element: str
    lanes: int = 1

    def __str__(self) -> str:
        return self.element if self.lanes == 1 else f"{self.element}{self.lanes}"

    @property
    def dtype(self) -> DType:
        return C_TYPES[self.element]

    @property
    def room(self) -> int:
        """How many elements it takes in memory."""
        return 4 if self.lanes == 3 else self.lanes


def extensions_for(elements: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({EXTENSIONS[each] for each in elements if each in EXTENSIONS}))


def element_of(dtype: DType) -> str:
    return _NAMES[dtype]


def integer_like(element: str, signed: bool, times: int = 1) -> str:
    """The integer type that is `times` as large as the element."""
    return _NAMES[np.dtype(f"{'i' if signed else 'u'}{C_TYPES[element].itemsize * times}")]
