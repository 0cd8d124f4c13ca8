"""Integer colour conversions by the formulas in OpenCV's documentation, which say nothing of fixed point.

The weights are taken as printed. A formula may be computed in single precision, and is then rounded to nearest.
Truncation is not excused.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clconform.reference.allowances.allowance import Claim
from clconform.reference.catalogue.colour import LUMA, WEIGHTED, Space, nv12_planes
from clconform.reference.depths import Array

# A term is rounded at most five times, each by half an epsilon: in its weight, its product and three sums.
_RELATIVE_ERROR = 2.5 * float(np.finfo(np.float32).eps)


class _Estimate(NamedTuple):
    """One channel by the documented formula, and how far single precision could move it."""

    value: Array
    error: Array


def _weighted(*terms: tuple[float, Array], plus: Array | float = 0.0) -> _Estimate:
    products = [weight * x for weight, x in terms]
    return _Estimate(np.asarray(sum(products) + plus), _RELATIVE_ERROR * (sum(map(np.abs, products)) + np.abs(plus)))


def _encoded(rgb: list[Array], space: Space | None, middle: float) -> Iterator[list[_Estimate]]:
    luma = _weighted(*zip(LUMA, rgb, strict=True))
    yield [luma]
    if space:
        # The differences may be taken from the luma before it is rounded, or after.
        lumas = (luma.value, np.rint(luma.value - luma.error), np.rint(luma.value + luma.error))
        differences = list(zip(space.encode, (rgb[2], rgb[0]), strict=True))
        for weight, plane in differences if space.blue_first else differences[::-1]:
            chromas = [_weighted((weight, plane - each), plus=middle) for each in lumas]
            yield [_Estimate(value, error + weight * luma.error) for value, error in chromas]


def _decoded_to_bgr(planes: list[Array], space: Space, middle: float) -> list[_Estimate]:
    luma, *chroma = planes
    u, v = (plane - middle for plane in (chroma if space.blue_first else chroma[::-1]))
    ub, ug, vg, vr = space.decode
    return [_weighted(*terms, plus=luma) for terms in ([(ub, u)], [(ug, u), (vg, v)], [(vr, v)])]


def _nv12_to_bgr(source: Array, rows: slice) -> list[_Estimate]:
    y, u, v = (plane[..., 0] for plane in nv12_planes(source, rows))
    chroma = ([(2.018, u)], [(-0.391, u), (-0.813, v)], [(1.596, v)])
    return [_weighted((1.164, y), *terms) for terms in chroma]


def _estimates(claim: Claim) -> list[list[_Estimate]]:
    """For each channel, the ways to compute it."""
    source, (kind, bgr, space) = claim.sources[0], WEIGHTED[claim.operation]
    order = 1 if bgr else -1
    if kind == "nv12":
        return [[each] for each in _nv12_to_bgr(source, claim.maths.rows)[::order]]
    planes = [source[..., channel].astype(np.float64) for channel in range(3)]
    middle = 2.0 ** (8 * source.itemsize - 1)
    if kind == "decode" and space:
        return [[each] for each in _decoded_to_bgr(planes, space, middle)[::order]]
    return list(_encoded(planes[::-order], space, middle))


def by_documented_formula(claim: Claim) -> Array:
    highest = np.iinfo(claim.actual.dtype).max
    excused = np.zeros(claim.actual.shape, bool)  # an alpha channel stays False
    for channel, estimates in enumerate(_estimates(claim)):
        for value, error in estimates:
            excused[..., channel] |= np.abs(claim.actual[..., channel] - value.clip(0, highest)) <= 0.5 + error
    return excused
