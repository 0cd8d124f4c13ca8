"""Affine warps. `matrix` takes a destination pixel's (x, y, 1) to its place in the source, as with WARP_INVERSE_MAP."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from clconform.reference.accuracy.accepted import Accepted, saturate
from clconform.reference.accuracy.sampling import (
    NO_LATITUDE,
    SINGLE,
    Blend,
    Coordinates,
    Errors,
    Latitude,
    blended,
    one_rounding,
    picked,
)
from clconform.reference.catalogue.source_size import BLENDED_DEPTHS, SIZED_SOURCE, source_size
from clconform.reference.depths import USUAL_DEPTHS, Array, DType
from clconform.reference.footprints import Mapped, Rectangle
from clconform.reference.operands import Params, Size
from clconform.reference.operation import Maths, Model, OpenCVCall, Operation
from clconform.reference.params import Choice, Context, Draw, NumberArray, PerChannel
from clconform.reference.pixels import signatures

_IDENTITY = (1, 0, 0, 0, 1, 0)


@dataclass(frozen=True)
class _Matrix(NumberArray):
    """Six unrelated numbers would nearly always miss the source, so these are made to land on it."""

    def edge_values(self, context: Context, every_channel: bool = False) -> Sequence[Any]:
        right, bottom = context.params["src_cols"] - 1, context.params["src_rows"] - 1
        # Onto pixels' edges, just outside, and then so far outside that 16 or 32 bits wrap round to the image.
        shifts = [(0.5, 0.5), (-0.5, 0), (-1, -1), (0.25, -1.25), (2**16, 0), (0, -(2**16)), (2**22, 0), (-(2**32), 0)]
        return [
            _IDENTITY,
            *((1, 0, across, 0, 1, down) for across, down in shifts),
            (-1, 0, right, 0, -1, bottom),
            (0, 1, 0, 1, 0, 0),
            (0.5, 0, 0, 0, 0.5, 0),
            (0, 0, right + 0.25, 0, 0, bottom + 0.25),
            (3e9, 0, 0, 0, -1e20, 0),
        ]

    def drawn(self, draw: Draw, context: Context) -> Any:
        """A turn, a stretch and a shear that take the destination's middle to somewhere near the source's."""
        slope = draw.integer(-20, 20) / 10 if draw.integer(0, 2) else 0
        cos, sin = (1 - slope * slope) / (1 + slope * slope), 2 * slope / (1 + slope * slope)
        shear = draw.integer(-4, 4) / 8 if draw.integer(0, 1) else 0
        # It is worked out in shares of each side, so that a long thin image also stays mostly on its source.
        matrix: list[float] = []
        for (by_x, by_y), name in (((cos, shear - sin), "src_cols"), ((sin, cos), "src_rows")):
            length = context.params[name]
            stretch = length * draw.integer(5, 13) / 10
            by_x, by_y = by_x * stretch / context.cols, by_y * stretch / context.rows
            shift = (length - 1 - by_x * (context.cols - 1) - by_y * (context.rows - 1)) / 2
            matrix += [by_x, by_y, shift + draw.integer(-70, 70) / 100]
        # In quarters, many places fall exactly on a pixel or on its edge.
        return matrix if draw.integer(0, 3) else [round(4 * each) / 4 for each in matrix]

    def simpler(self, value: Any, context: Context) -> Iterator[Any]:
        numbers = np.ravel(value).tolist()
        if tuple(numbers) == _IDENTITY:
            return
        yield _IDENTITY
        for index, number in enumerate(numbers):
            for each in (_IDENTITY[index], round(number), round(2 * number) / 2, round(number, 1), round(number, 2)):
                if each == number:
                    break
                yield [*numbers[:index], each, *numbers[index + 1 :]]


def _places(maths: Maths, matrix: Array, dtype: DType, spare: float) -> list[Coordinates]:
    """The source's row and column for each destination pixel."""
    y, x = np.arange(*maths.rows.indices(maths.size[0]))[:, None], np.arange(maths.size[1])
    # A term is rounded in the matrix, in its product and in two sums, and then to find the nearest pixel or the
    # weights. Our own four roundings count too where the kernel's are no larger.
    error = (5 if dtype == SINGLE else 9) * one_rounding(dtype, maths.traits)
    return [
        Coordinates(
            by_x * x + (by_y * y + shift), abs(by_x) * error * x + (error * (abs(by_y) * y + abs(shift) + 1) + spare)
        )
        for by_x, by_y, shift in matrix[::-1]
    ]


def _fetcher(a: Array, border: str, scalar: Sequence[float]) -> Callable[[Array, Array], Array]:
    """Gives the pixels at any rows and columns, inside the source or out, with the channels first."""
    (rows, cols, _), value = a.shape, saturate(np.array(scalar, np.float64), a.dtype)
    # Taking elements from one run of memory is several times as fast as indexing by row and column.
    down, across = (stride // a.itemsize for stride in a.strides[:2])
    span = (rows - 1) * down + (cols - 1) * across + 1
    runs = np.lib.stride_tricks.as_strided(a, (a.shape[2], span), (a.strides[2], a.itemsize), writeable=False)

    def fetch(y: Array, x: Array) -> Array:
        near_y, near_x = np.clip(y, 0, rows - 1), np.clip(x, 0, cols - 1)
        places = near_y * down + near_x * across
        planes = np.stack([run.take(places) for run in runs])
        if border == "constant":
            outside = (y != near_y) | (x != near_x)
            for plane, number in zip(planes, value, strict=True):
                plane[outside] = number
        return planes

    return fetch


def _nearest(
    maths: Maths,
    a: Array,
    matrix: Array,
    border: str,
    scalar: Sequence[float],
    latitude: Latitude = NO_LATITUDE,
    **size: int,
) -> Accepted:
    places, fetch = _places(maths, matrix, SINGLE, latitude.coordinate), _fetcher(a, border, scalar)
    rows, cols = (
        Coordinates(place + 0.5, reach).floors(-1, length)
        for (place, reach), length in zip(places, a.shape, strict=False)
    )
    return picked(lambda y, x: np.stack(list(fetch(y, x)), axis=-1), rows, cols)


def _linear(
    maths: Maths,
    a: Array,
    matrix: Array,
    border: str,
    scalar: Sequence[float],
    latitude: Latitude = NO_LATITUDE,
    **size: int,
) -> Accepted:
    fetch = _fetcher(a, border, scalar)
    places = _places(maths, matrix, maths.work, latitude.coordinate)
    down, across = (_Between.of(*each) for each in zip(places, a.shape, strict=False))
    corners = [fetch(down.before + i, across.before + j) for i, j in product((0, 1), repeat=2)]
    weights = [y * x for y, x in product((1 - down.share, down.share), (1 - across.share, across.share))]
    # Few places are so near a row or column of pixels that they may fall on its other side.
    near = np.nonzero((down.first != down.last) | (across.first != across.last))
    rows, cols = ([each.first[near], each.first[near] + 1, each.last[near] + 1] for each in (down, across))
    beyond = fetch(np.repeat(rows, 3, axis=0), np.tile(cols, (3, 1)))

    def blend(read: Callable[[Array], Array]) -> Blend:
        pixels, others = [read(each) for each in corners], read(beyond)
        mean = reduce(np.add, map(np.multiply, pixels, weights))
        least, greatest = reduce(np.minimum, pixels), reduce(np.maximum, pixels)
        least[:, near[0], near[1]], greatest[:, near[0], near[1]] = others.min(axis=1), others.max(axis=1)
        return Blend(mean, least, greatest)

    errors = Errors.bilinear(down.moved + across.moved, maths.work, maths.traits, latitude)
    accepted = blended(blend, errors, a.dtype, maths.traits)
    lost = (down.last - down.first > 1) | (across.last - across.first > 1)
    return accepted | Accepted.anything(lost[..., None], accepted.lo) if lost.any() else accepted


@dataclass(frozen=True)
class _Between:
    """Along one axis, the pixel before each place, and the share of the weight that goes to the next."""

    before: Array
    share: Array
    first: Array  # the least and the greatest pixel that a kernel may find to be the one before
    last: Array
    moved: Array

    @classmethod
    def of(cls, places: Coordinates, length: int) -> "_Between":
        # Two pixels outside the source, nothing changes any more.
        place, (first, last) = np.clip(places.place, -2, length), places.floors(-2, length)
        before, is_inside = np.floor(place), (last > -2) & (first < length)
        return cls(before.astype(np.intp), place - before, first, last, np.minimum(places.reach, 1) * is_inside)


class _Warped(Mapped):
    def cut(self, part: Rectangle, size: Size, params: Params) -> tuple[Rectangle, Params]:
        """The source keeps the pixels round the part's places, and the matrix is shifted to match."""
        matrix = params["matrix"].copy()
        matrix[:, 2] += matrix[:, 0] * part.left + matrix[:, 1] * part.top
        corners = np.array([matrix @ (x, y, 1) for x, y in product((0, part.cols - 1), (0, part.rows - 1))])
        highest = params["src_cols"] - 1, params["src_rows"] - 1
        first, last = (np.clip(each, 0, highest).astype(int) for each in (corners.min(0), corners.max(0) + 1))
        matrix[:, 2] -= first
        (left, top), (cols, rows) = first.tolist(), (last - first + 1).tolist()
        return Rectangle(top, left, rows, cols), {**params, "src_rows": rows, "src_cols": cols, "matrix": matrix}


def _warp(kind: str, formula: str, model: Model) -> Operation:
    flags = f"cv2.INTER_{kind.upper()} | cv2.WARP_INVERSE_MAP, cv2.BORDER_{{border}}"
    return Operation(
        name=f"warp_affine_{kind}",
        family="warp",
        formula=formula,
        model=model,
        opencv=OpenCVCall(f"cv2.warpAffine(a, matrix, dsize, dst, {flags}, scalar)", kernel="warpAffine"),
        signatures=signatures(USUAL_DEPTHS if model is _nearest else BLENDED_DEPTHS),
        operands=[SIZED_SOURCE],
        params=[
            *source_size(2, 1 / 2),
            _Matrix("matrix", shape=(2, 3)),
            Choice("border", ("constant", "replicate"), compile_time=True),
            PerChannel("scalar", edges=(0, 7, 2.5, -1, 300, -40000, 65535)),
        ],
        footprint=_Warped(lambda row, col, rows, cols, params: (row, col)),
        computes=model is _linear,
        routine=f"warp_affine_{kind}",
    )


NEAREST = _warp("nearest", "a[round(matrix * (x, y, 1))]", _nearest)
LINEAR = _warp("linear", "bilinear at matrix * (x, y, 1)", _linear)

OPERATIONS = (NEAREST, LINEAR)
