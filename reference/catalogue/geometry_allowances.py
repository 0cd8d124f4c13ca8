"""How OpenCV's resizing and warping depart from the models. Each bound follows from the number of bits it keeps."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from clconform.reference.accuracy.sampling import SINGLE, Latitude
from clconform.reference.allowances.allowance import Allowance, Claim, Gap
from clconform.reference.allowances.releases import BEFORE_5, BEFORE_5_1
from clconform.reference.catalogue import resize, warp
from clconform.reference.depths import FLOAT_DEPTHS, Array
from clconform.reference.pixels import Signature

# Two weights along each axis, each rounded to a multiple of 2^-11.
_RESIZE_WEIGHTS = 4 * 2.0**-12
# Each of two rows' sums loses up to 2^-7 before its product with a weight, and each product up to a quarter.
_RESIZE_TRUNCATION = 2.0**-7 + 2 / 4
# A coordinate is the sum of two parts, each rounded to a multiple of 2^-10.
_WARP_COORDINATE = 2 * 2.0**-11
# It is then rounded to a multiple of 1/32. On 8U a weight of 1 is held as 1 - 2^-15, and another gets the rest.
_WARP_TABLE = Latitude(coordinate=_WARP_COORDINATE + 1 / 64, weights=2 * 2.0**-15)
_SLIVER = 1e-3


def _within(latitude: Latitude) -> Callable[[Claim], Array]:
    """OpenCV's weights are floats at best, whatever the depth."""
    return lambda claim: claim.accepted_with(replace(claim.maths, work=SINGLE), latitude=latitude)


def _scales(claim: Claim) -> list[float]:
    return [source / own for source, own in zip(claim.sources[0].shape, claim.maths.size, strict=False)]


def _enlarges(claim: Claim) -> bool:
    return min(_scales(claim)) < 1


def _falls_short(claim: Claim) -> Array:
    """The rows and columns that start on a source pixel's edge, and in doubles just before it."""

    def along(source: int, own: int) -> Array:
        index = np.arange(own)
        found: Array = np.floor(index * (1 / (own / source))) < index * source // own
        return found

    rows, cols = map(along, claim.sources[0].shape, claim.maths.size)
    return (rows[claim.maths.rows, None] | cols)[..., None] & _enlarges(claim)


def _without_slivers(claim: Claim) -> Array:
    """A share of a pixel is a multiple of 1 / the destination's length, so only long sides lose one at each end."""
    sides = zip(_scales(claim), claim.maths.size, strict=True)
    return _within(Latitude(weights=sum(2 * _SLIVER / scale for scale, own in sides if own * _SLIVER >= 1)))(claim)


def _far_outside(claim: Claim) -> Array:
    """Where the terms of a coordinate, in 1024ths, may not fit an int."""
    y, x = np.indices(claim.actual.shape[:2])
    terms = np.stack([x, y + (claim.maths.rows.start or 0), np.ones_like(x)], axis=-1)
    found: Array = (terms @ np.abs(claim.params["matrix"]).T >= 2**21 - 1).any(axis=-1, keepdims=True)
    return found


def _cpu_warps_in_fixed_point(release: str, signature: Signature) -> bool:
    pixel = signature.first
    return release in BEFORE_5 or pixel.depth not in ("8U", "16U", "32F") or pixel.channels == 2


def _with_huge_border_lost(claim: Claim) -> Array | bool:
    scalar = np.rint(claim.params["scalar"])
    if not claim.signature.integer_sources or scalar.max() < 2**31:
        return False
    lost = replace(claim, params={**claim.params, "scalar": np.where(scalar < 2**31, scalar, -(2**31))})
    return (_WARP_LINEAR if claim.operation is warp.LINEAR else _WARP_NEAREST).excuses(lost)


_TRUNCATED = _within(Latitude(weights=_RESIZE_WEIGHTS, truncation=_RESIZE_TRUNCATION))
_SINGLE_WEIGHTS = Allowance(
    name="single-precision-weights",
    reason="OpenCV resizes and warps 64F images with coordinates and weights that are floats.",
    operations=(resize.LINEAR, resize.AREA, warp.LINEAR),
    depths=("64F",),
    excuses=_within(Latitude()),
)
_SLIVERS = Allowance(
    name="area-slivers",
    reason="OpenCV leaves out a source pixel of which a thousandth or less is covered.",
    operations=(resize.AREA,),
    excuses=_without_slivers,
)
_WARP_NEAREST = Allowance(
    name="warp-coordinates",
    reason="OpenCV's fixed-point warp adds two parts of a coordinate, each rounded to 1/1024 of a pixel. Since 5.0 "
    "only the CPU has that warp, and only for two channels or a depth other than 8U, 16U and 32F.",
    operations=(warp.NEAREST,),
    needed_by=_cpu_warps_in_fixed_point,
    excuses=_within(Latitude(coordinate=_WARP_COORDINATE)),
)
_WARP_LINEAR = Allowance(
    name="warp-weights",
    reason="OpenCV's fixed-point warp takes its weights from a table with 32 steps to a pixel, so a coordinate "
    "moves by up to 1/64 + 1/1024.",
    operations=(warp.LINEAR,),
    needed_by=_cpu_warps_in_fixed_point,
    excuses=_within(_WARP_TABLE),
)

DOCUMENTED = [
    Allowance(
        name="resize-weights",
        reason="OpenCV resizes 8U images with weights of 11 bits, which move a result by up to 1/1024 of the "
        "largest pixel.",
        operations=(resize.LINEAR,),
        depths=("8U",),
        excuses=_within(Latitude(weights=_RESIZE_WEIGHTS)),
    ),
    _SINGLE_WEIGHTS,
    _SLIVERS,
    replace(_WARP_NEAREST, versions=BEFORE_5),
    replace(_WARP_LINEAR, versions=BEFORE_5),
]

CPU_ALLOWANCES = [
    Allowance(
        name="resize-truncation",
        reason="Linear resizing of 8U, and enlarging by area, use weights of 11 bits and cut two products down to "
        "quarters before they round.",
        operations=(resize.LINEAR, resize.AREA),
        depths=("8U",),
        excuses=lambda claim: (claim.operation is resize.LINEAR or _enlarges(claim)) and _TRUNCATED(claim),
    ),
    Allowance(
        name="area-in-opposite-directions",
        reason="If one side grows while the other shrinks, it reads only two pixels along the side that shrinks.",
        operations=(resize.AREA,),
        excuses=lambda claim: _enlarges(claim) and max(_scales(claim)) > 1,
    ),
    Allowance(
        name="area-pixel-before",
        reason="Enlarging by area takes the whole pixel before, where a rounded coordinate falls short of an edge.",
        operations=(resize.AREA,),
        excuses=_falls_short,
    ),
    Allowance(
        name="area-next-pixel",
        reason="Enlarging by area also reads the next pixel, whose weight of zero turns an infinity or NaN into NaN.",
        operations=(resize.AREA,),
        depths=FLOAT_DEPTHS,
        excuses=lambda claim: _enlarges(claim) and np.isnan(claim.actual) & _within(Latitude(coordinate=1))(claim),
    ),
    _SINGLE_WEIGHTS,
    _SLIVERS,
    Allowance(
        name="warp-far-outside",
        reason="A coordinate of 2^21 or more overflows its fixed point, and may come out on the image's other side.",
        operations=warp.OPERATIONS,
        # The floating-point warp of 5.0 overflows too, when it converts such a coordinate to an int.
        needed_by=lambda release, signature: release in BEFORE_5_1 or _cpu_warps_in_fixed_point(release, signature),
        excuses=_far_outside,
    ),
    _WARP_NEAREST,
    _WARP_LINEAR,
    Allowance(
        name="warp-huge-border",
        reason="For an integer image, a border value of 2^31 or more becomes the type's minimum.",
        operations=warp.OPERATIONS,
        versions=BEFORE_5_1,
        excuses=_with_huge_border_lost,
    ),
]

CPU_GAPS = [
    Gap(
        name="warp-long-sides",
        reason="The fixed-point warp refuses a source with 32767 or more rows or columns.",
        operations=warp.OPERATIONS,
        needed_by=_cpu_warps_in_fixed_point,
        applies=lambda signature, params: max(params["src_rows"], params["src_cols"]) >= 32767,
    )
]
