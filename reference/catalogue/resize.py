"""Resizing. The source's outer edges are stretched onto the destination's, by `scale` = source / destination."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.accuracy.sampling import (
    NO_LATITUDE,
    SINGLE,
    Blend,
    Coordinates,
    Errors,
    Latitude,
    blended,
    one_division,
    one_rounding,
    picked,
)
from clconform.reference.accuracy.traits import Traits
from clconform.reference.catalogue.source_size import BLENDED_DEPTHS, SIZED_SOURCE, source_size
from clconform.reference.depths import USUAL_DEPTHS, Array, DType
from clconform.reference.footprints import Mapped, Rectangle
from clconform.reference.operands import Params, Size
from clconform.reference.operation import Maths, Model, OpenCVCall, Operation
from clconform.reference.pixels import signatures


class _Axis(NamedTuple):
    """The destination's rows, or its columns, from `start` to `stop`."""

    source: int  # the lengths of the two images
    destination: int
    start: int
    stop: int

    @property
    def scale(self) -> float:
        return self.source / self.destination

    def scaled(self, shift: float, dtype: DType, traits: Traits) -> Coordinates:
        """(index + shift) * scale, by one division and up to four other roundings."""
        place = (np.arange(self.start, self.stop) + shift) * self.source / self.destination
        return Coordinates(place, place * (one_division(dtype, traits) + 4 * one_rounding(dtype, traits)))


def _axes(maths: Maths, a: Array) -> tuple[_Axis, _Axis]:
    rows, cols = maths.size
    return _Axis(a.shape[0], rows, *maths.rows.indices(rows)[:2]), _Axis(a.shape[1], cols, 0, cols)


def _nearest(maths: Maths, a: Array, **size: int) -> Accepted:
    def choices(axis: _Axis) -> tuple[Array, Array]:
        place, reach = axis.scaled(0, SINGLE, maths.traits)
        # A copy, a doubling or a halving needs no rounding, and would be shifted by a whole pixel if it had any.
        is_exact = math.frexp(axis.scale)[0] == 0.5
        return Coordinates(place, 0 * reach if is_exact else reach).floors(0, axis.source - 1)

    (top, bottom), cols = map(choices, _axes(maths, a))
    return picked(lambda y, x: a[y[:, 0]].take(x, axis=1), (top[:, None], bottom[:, None]), cols)


class _Taps(NamedTuple):
    """The pixels in reach of each place along an axis, with one row for each tap."""

    pixel: Array
    weight: Array
    moved: Array  # how much of each place's weight may have moved

    @classmethod
    def of(cls, first: Array, last: Array, weigh: Callable[[Array], Array], moved: Array) -> "_Taps":
        """A place with fewer taps than another repeats its last, with no weight."""
        index = first + np.arange((last - first).max() + 1)[:, None]
        return cls(np.minimum(index, last), np.where(index <= last, weigh(index), 0), moved)


@lru_cache(8)
def _linear_taps(axis: _Axis, dtype: DType, traits: Traits, spare: float) -> _Taps:
    place, reach = axis.scaled(0.5, dtype, traits)
    # Taking a half away rounds again, even where the place is near zero.
    centre = Coordinates(np.clip(place - 0.5, 0, axis.source - 1), reach + one_rounding(dtype, traits) + spare)
    first, last = centre.floors(0, axis.source - 1)
    last = np.minimum(last + 1, axis.source - 1)
    return _Taps.of(first, last, lambda index: np.maximum(1 - np.abs(index - centre.place), 0), centre.reach)


@lru_cache(8)
def _area_taps(axis: _Axis, dtype: DType, traits: Traits, spare: float) -> _Taps:
    (start, _), (end, reach) = (axis.scaled(shift, dtype, traits) for shift in (0, 1))
    reach = reach + spare
    first, last = (Coordinates(edge, reach).floors(0, axis.source - 1)[side] for side, edge in enumerate((start, end)))

    def covered(index: Array) -> Array:
        share: Array = np.maximum(np.minimum(index + 1, end) - np.maximum(index, start), 0) / axis.scale
        return share

    return _Taps.of(first, last, covered, 2 * reach / axis.scale)


def _along(axis: int, taps: _Taps, means: Blend) -> Blend:
    """Blends along one axis of (channels, rows, cols)."""
    weights = taps.weight[:, :, None] if axis == 1 else taps.weight
    terms = (means.mean.take(index, axis) * weight for index, weight in zip(taps.pixel, weights, strict=True))
    least = reduce(np.minimum, (means.least.take(index, axis) for index in taps.pixel))
    greatest = reduce(np.maximum, (means.greatest.take(index, axis) for index in taps.pixel))
    return Blend(reduce(np.add, terms), least, greatest)


def _separable(maths: Maths, a: Array, down: _Taps, across: _Taps, errors: Errors) -> Accepted:
    top = down.pixel.min()
    planes = np.ascontiguousarray(a[top : down.pixel.max() + 1].transpose(2, 0, 1))

    def blend(read: Callable[[Array], Array]) -> Blend:
        pixels = read(planes)
        return _along(1, down._replace(pixel=down.pixel - top), _along(2, across, Blend(pixels, pixels, pixels)))

    return blended(blend, errors, a.dtype, maths.traits)


def _linear(maths: Maths, a: Array, latitude: Latitude = NO_LATITUDE, **size: int) -> Accepted:
    down, across = (_linear_taps(axis, maths.work, maths.traits, latitude.coordinate) for axis in _axes(maths, a))
    errors = Errors.bilinear(down.moved[:, None] + across.moved, maths.work, maths.traits, latitude)
    return _separable(maths, a, down, across, errors)


def _area(maths: Maths, a: Array, latitude: Latitude = NO_LATITUDE, **size: int) -> Accepted:
    down, across = (_area_taps(axis, maths.work, maths.traits, latitude.coordinate) for axis in _axes(maths, a))
    moved, terms = down.moved[:, None] + across.moved, len(down.pixel) * len(across.pixel)
    # Along each axis a weight is a difference divided by the scale, which is a quotient too, and is then a factor.
    arithmetic = (terms + 3) * one_rounding(maths.work, maths.traits) + 4 * one_division(maths.work, maths.traits)
    # If the edges move and the divisor does not, the weights no longer add up to one.
    errors = Errors(moved, moved + arithmetic + latitude.weights, terms, latitude.truncation)
    return _separable(maths, a, down, across, errors)


class _Stretched(Mapped):
    def cut(self, part: Rectangle, size: Size, params: Params) -> tuple[Rectangle, Params]:
        """The source keeps the pixels that lie under the part."""

        def under(start: int, length: int, destination: int, source: int) -> tuple[int, int]:
            first = start * source // destination
            return first, -(-(start + length) * source // destination) - first

        top, rows = under(part.top, part.rows, size[0], params["src_rows"])
        left, cols = under(part.left, part.cols, size[1], params["src_cols"])
        return Rectangle(top, left, rows, cols), {"src_rows": rows, "src_cols": cols}

    def other_cuts(self, part: Rectangle, size: Size, params: Params) -> Iterator[tuple[Rectangle, Params]]:
        """Each run of up to three pixels that starts under one destination pixel or next to it."""
        (top, left, rows, cols), _ = self.cut(part, size, params)
        corners = product(range(max(top - 1, 0), top + rows + 1), range(max(left - 1, 0), left + cols + 1))
        for corner, shape in product(corners, ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1))) if part[2:] == (1, 1) else ():
            yield Rectangle(*corner, *shape), {"src_rows": shape[0], "src_cols": shape[1]}


def _resize(kind: str, formula: str, model: Model, kernel: str, ratios: tuple[float, ...]) -> Operation:
    call = f"cv2.resize(a, dsize, dst, interpolation=cv2.INTER_{kind.upper()})"
    return Operation(
        name=f"resize_{kind}",
        family="resize",
        formula=formula,
        model=model,
        # It needs a source of 11 x 11, which most of the ratios give for a destination of this size.
        opencv=OpenCVCall(call, kernel, least_size=(16, 16)),
        signatures=signatures(USUAL_DEPTHS if model is _nearest else BLENDED_DEPTHS),
        operands=[SIZED_SOURCE],
        params=source_size(*ratios),
        footprint=_Stretched(lambda row, col, rows, cols, params: (row, col)),
        computes=model is not _nearest,
        routine=f"resize_{kind}",
    )


_UP_AND_DOWN = (2, 1 / 2, 3, 1 / 3, 3 / 2, 2 / 3, 1 / 8)
NEAREST = _resize("nearest", "a[floor(x * scale)]", _nearest, "resizeNN", _UP_AND_DOWN)
LINEAR = _resize("linear", "bilinear at (x + 0.5) * scale - 0.5", _linear, "resize(LN|Sampler)", _UP_AND_DOWN)
AREA = _resize("area", "the mean from x * scale to (x + 1) * scale", _area, r"resizeAREA\w*", (2, 3, 4, 3 / 2, 1 / 2))

OPERATIONS = [NEAREST, LINEAR, AREA]
