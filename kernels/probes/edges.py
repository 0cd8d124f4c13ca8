"""The values of each type at which built-ins most often go wrong."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from clconform.reference.depths import C_TYPES, Array, DType

_INTEGER_BITS = (7, 8, 15, 16, 31, 32, 63, 64)
_FLOAT_TYPES = [np.finfo(C_TYPES[name]) for name in ("half", "float", "double")]


def _distinct(values: Array) -> Array:
    first = np.unique(values.view(f"u{values.itemsize}"), return_index=True)[1]
    return values[np.sort(first)]


def _with_neighbours(values: Array) -> Array:
    return np.stack([values, np.nextafter(values, -np.inf), np.nextafter(values, np.inf)], axis=1).ravel()


def _both_signs(values: Array) -> Array:
    return np.stack([values, -values], axis=1).ravel()


def _float_edges(dtype: DType, own: Sequence[float]) -> Array:
    info = np.finfo(dtype)
    largest, normal, least, eps = map(float, (info.max, info.smallest_normal, info.smallest_subnormal, info.eps))
    whole = 1 / eps  # from here on every float is a whole number
    first = [np.nan, *_both_signs(np.array([0, 1, np.inf, largest, least, normal, 0.5, 2, 3])), 1 + eps, 1 - eps / 2]
    second = [1.5, 2.5, 1 + eps, 1 - eps / 2, normal - least, 0.5 - eps / 4, whole - 0.5, whole + 1, 2 * whole]
    second += [largest / 2, 2.0 ** (info.maxexp // 2), 2.0 ** (info.minexp // 2), np.pi, np.pi / 2, 0.25, 0.75, 0.1]
    second += [10, 7, 127, 128, 3 * least, eps, 2.0**31, np.nan]
    borders = [2.0**power + step for power in _INTEGER_BITS for step in (0, -1, -0.5, 0.5, 1)]
    for narrow in _FLOAT_TYPES:
        top, gap, tiny = float(narrow.max), 2.0 ** (narrow.maxexp - narrow.nmant - 2), float(narrow.smallest_subnormal)
        borders += [top, top + gap, float(narrow.smallest_normal), float(narrow.smallest_normal) - tiny / 2]
        borders += [tiny, tiny / 2, tiny * 1.5]
    powers = np.ldexp(1.0, np.arange(info.minexp - info.nmant, info.maxexp))
    rest = [*borders, *np.arange(0.5, 40, 0.5), *powers[(powers > 2.0**-160) & (powers < 2.0**160)]]
    around = _with_neighbours(np.concatenate([own, _both_signs(np.array(rest))]).astype(dtype))
    # As exponents, these whole numbers reach every power of two.
    last = _both_signs(np.concatenate([powers, np.arange(40, info.nmant - info.minexp + 3)]))
    return np.concatenate(
        [np.array(each).astype(dtype) for each in (first, own, _both_signs(np.array(second)), around, last)]
    )


def _integer_edges(dtype: DType, own: Sequence[float]) -> Array:
    size, top = 8 * dtype.itemsize, int(np.iinfo(dtype).max)
    values = [0, 1, -1, top, top + 1, 2, -2, *map(int, own), top - 1, top + 2, 3, -3, top // 2, top // 2 + 1]
    values += [size - 1, size, size + 1, 2 ** (size // 2), 2 ** (size // 2) - 1, -(2 ** (size // 2)), 2**size // 3]
    values += [sign * 2**power + step for power in _INTEGER_BITS for sign in (1, -1) for step in (0, -1, 1)]
    values += [sign * 2**power + step for power in range(size) for sign in (1, -1) for step in (0, -1, 1)]
    # Halfway between two halves, floats or doubles, and just beside that.
    for digits in (each.nmant + 1 for each in _FLOAT_TYPES):
        ties = [(2**digits + odd) << shift for shift in range(size - digits) for odd in (1, 3, 2**digits - 1)]
        values += [sign * tie + step for tie in ties for sign in (1, -1) for step in (0, -1, 1)]
    return np.array([value % 2**size for value in values], np.uint64).astype(dtype)


@cache
def edges(dtype: DType, own: tuple[float, ...] = ()) -> Array:
    """The most telling first, since a function of several operands cannot take every combination of all."""
    with np.errstate(all="ignore"):
        return _distinct(_float_edges(dtype, own) if dtype.kind == "f" else _integer_edges(dtype, own))
