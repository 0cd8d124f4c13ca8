"""Pixel values for operations in which each result depends on a window of pixels.

One NaN or huge value settles every result whose window holds it, and so hides all the other pixels there.
"""

import numpy as np

from clconform.harness.cases.values import values
from clconform.reference.depths import Array, DType

_WILD_RANGES = ("any", "edges", "blend")
_WILD_ONE_IN = 256


def window_values(seed: int, dtype: DType, value_range: str, start: int, count: int) -> Array:
    """As `values`, but the floats of one image are nearly all of a like size."""
    if dtype.kind != "f" or value_range not in (*_WILD_RANGES, "extreme"):
        return values(seed, dtype, value_range, start, count)
    signed = values(seed, dtype, "unit", start, count) * 2 - 1
    if value_range == "extreme":
        info = np.finfo(dtype)
        exponents = (info.minexp - 4, info.minexp + 2, info.minexp // 2, info.maxexp // 2, info.maxexp - 10)
        scaled: Array = np.ldexp(signed, exponents[start % len(exponents)])
        return scaled
    is_wild = values(seed, np.dtype(np.uint16), "any", start // 2, count) % _WILD_ONE_IN == 0
    return np.where(is_wild, values(seed, dtype, value_range, start, count), signed * 255)
