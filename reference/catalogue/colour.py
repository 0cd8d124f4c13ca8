"""Colour conversions. Integers use OpenCV's fixed-point formulas bit for bit; floats are not clamped."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from operator import or_
from typing import Literal, NamedTuple

import numpy as np

from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.accuracy.functions import sum_of
from clconform.reference.accuracy.interval import Interval
from clconform.reference.depths import Array
from clconform.reference.footprints import PIXEL, Mapped, Rectangle
from clconform.reference.operands import Operand, Role, Size
from clconform.reference.operation import FIXED_ORDER, Answer, Maths, Model, OpenCVCall, Operation
from clconform.reference.pixels import signatures

COLOUR_DEPTHS = ("8U", "16U", "32F")
LUMA = (0.299, 0.587, 0.114)


class Space(NamedTuple):
    """A luma and two colour differences, from blue and from red."""

    opencv: str
    blue_first: bool
    encode: tuple[float, float]  # the weights of B - Y and R - Y
    decode: tuple[float, float, float, float]  # blue into B, blue into G, red into G, red into R


SPACES = {
    "yuv": Space("YUV", True, (0.492, 0.877), (2.032, -0.395, -0.581, 1.140)),
    "ycrcb": Space("YCrCb", False, (0.564, 0.713), (1.773, -0.344, -0.714, 1.403)),
}


class Conversion(NamedTuple):
    """What a record that weighs channels converts."""

    kind: Literal["encode", "decode", "nv12"]
    bgr: bool  # whether blue comes first in the side that has red, green and blue
    space: Space | None = None  # None for gray and NV12


def _fixed(weight: float) -> int:
    return round(weight * 2**14)


def _descale(values: Array, shift: int = 14) -> Array:
    rounded: Array = (values + (1 << (shift - 1))) >> shift
    return rounded


def _planes(a: Array, reverse: bool = False) -> list[Array]:
    """The first three channels, with integers widened."""
    planes = [a[..., i : i + 1] if a.dtype.kind == "f" else a[..., i : i + 1].astype(np.int64) for i in range(3)]
    return planes[::-1] if reverse else planes


def _join(maths: Maths, planes: Sequence[Array], alpha: float | None = None) -> Array:
    """Three planes as pixels. If the destination has an alpha channel, that is opaque unless given."""
    if maths.signature.destinations[0].channels == 4:
        opaque = 1 if maths.result.kind == "f" else np.iinfo(maths.result).max
        planes = [*planes, np.full_like(planes[0], opaque if alpha is None else alpha)]
    return np.concatenate(planes, axis=-1)


def _join_intervals(maths: Maths, planes: Sequence[Interval]) -> Accepted:
    stored = [list(plane.stored(maths.result).alternatives()) for plane in planes]
    choices = []
    for index in range(max(map(len, stored))):  # a plane with fewer alternatives repeats its last
        parts = [each[min(index, len(each) - 1)] for each in stored]
        lo, hi = _join(maths, [s.lo for s in parts]), _join(maths, [s.hi for s in parts])
        nan = _join(maths, [s.may_be_nan for s in parts], alpha=False)
        choices.append(Accepted(lo, hi, nan, _join(maths, [s.best for s in parts])))
    return reduce(or_, choices)


def _sum(maths: Maths, a: Interval, b: Interval, c: Interval) -> Interval:
    return a + (b + c) if FIXED_ORDER in maths.calls else sum_of(a, b, c)


def _float_luma(maths: Maths, red: Array, green: Array, blue: Array) -> Interval:
    return _sum(maths, maths(red) * LUMA[0], maths(green) * LUMA[1], maths(blue) * LUMA[2])


def to_gray(maths: Maths, a: Array, bgr: bool) -> Answer:
    red, green, blue = _planes(a, bgr)
    if a.dtype.kind == "f":
        return _float_luma(maths, red, green, blue)
    return _descale(9798 * red + 19235 * green + 3735 * blue, 15)  # one bit finer than the Y of YUV


def encode(maths: Maths, a: Array, space: Space, bgr: bool) -> Answer:
    red, green, blue = _planes(a, bgr)
    order = 1 if space.blue_first else -1
    differences = list(zip((blue, red), space.encode, strict=True))[::order]
    if a.dtype.kind == "f":
        y = _float_luma(maths, red, green, blue)
        return _join_intervals(maths, [y, *((maths(plane) - y) * w + 0.5 for plane, w in differences)])
    luma = _descale(_fixed(LUMA[0]) * red + _fixed(LUMA[1]) * green + _fixed(LUMA[2]) * blue)
    half = 1 << (8 * a.itemsize - 1)
    return _join(maths, [luma, *(_descale((plane - luma) * _fixed(w)) + half for plane, w in differences)])


def decode(maths: Maths, a: Array, space: Space, bgr: bool) -> Answer:
    luma, *chroma = _planes(a)
    from_blue, from_red = chroma if space.blue_first else chroma[::-1]
    order = 1 if bgr else -1
    if a.dtype.kind == "f":
        y, u, v = maths(luma), maths(from_blue) - 0.5, maths(from_red) - 0.5
        ub, ug, vg, vr = space.decode
        return _join_intervals(maths, [y + u * ub, _sum(maths, y, u * ug, v * vg), y + v * vr][::order])
    half = 1 << (8 * a.itemsize - 1)
    cb, cr = from_blue - half, from_red - half
    ub, ug, vg, vr = map(_fixed, space.decode)
    return _join(maths, [luma + _descale(term) for term in (cb * ub, cb * ug + cr * vg, cr * vr)][::order])


class _NV12Blocks(Mapped):
    """A case counts 2 x 2 blocks. The source holds the Y rows, then one row of U, V pairs per block row."""

    def kept(self, part: Rectangle, before: Size, after: Size) -> tuple[Array, slice]:
        luma = np.arange(2 * part.top, 2 * (part.top + part.rows))
        chroma = before[0] // 3 * 2 + np.arange(part.top, part.top + part.rows)
        return np.concatenate([luma, chroma]), slice(2 * part.left, 2 * (part.left + part.cols))

    def mixes_channels(self, channels: int) -> bool:
        return True

    def showing(self, colours: Array, channels: int) -> Array:
        # Four colours in a row share U and V, so they make one block.
        luma = colours[..., 0].reshape(len(colours), -1, 2, 2).swapaxes(1, 2).reshape(2 * len(colours), -1)
        return np.concatenate([luma, colours[:, ::4, 1:].reshape(len(colours), -1)])[..., None]


def nv12_planes(a: Array, band: slice = slice(None)) -> list[Array]:
    """Y - 16, U - 128 and V - 128 for each pixel in a band of rows."""
    rows, cols = len(a) // 3 * 2, a.shape[1]
    chroma = a[rows + np.arange(*band.indices(rows)) // 2].astype(np.int32) - 128
    pair = np.arange(cols) & ~1
    return [np.maximum(a[:rows][band].astype(np.int32) - 16, 0), chroma[:, pair], chroma[:, pair + 1]]


def from_nv12(maths: Maths, a: Array, bgr: bool) -> Array:
    luma, u, v = nv12_planes(a, maths.rows)
    terms = (2116026 * u, -409993 * u - 852492 * v, 1673527 * v)
    planes = [_descale(1220542 * luma + term, 20).clip(0, 255).astype(np.uint8) for term in terms]
    return _join(maths, planes if bgr else planes[::-1])


_NV12_OPERANDS = (
    Operand("a", size=lambda rows, cols, params: (3 * rows, 2 * cols)),
    Operand("dst", Role.OUT, lambda rows, cols, params: (2 * rows, 2 * cols)),
)
_OPENCV_KERNELS = r"(RGB|Gray|YUV|YCrCb)2\w+"


def _record(name: str, formula: str, model: Model, code: str, channels: Sequence[int], to: int) -> Operation:
    call = f"cv2.cvtColor(a, cv2.COLOR_{code}"
    # The channel count can be left out unless it is all that asks for an alpha channel.
    short = f"{call})" if to < 4 or code.endswith("A") else ""
    return Operation(
        name=name,
        family="colour",
        formula=formula,
        model=model,
        opencv=OpenCVCall(f"{call}, dst, {to})", _OPENCV_KERNELS, short=short),
        signatures=signatures(COLOUR_DEPTHS, channels, to_channels=to),
        footprint=PIXEL,
    )


def _in_order(order: str) -> Iterator[tuple[Operation, Conversion | None]]:
    bgr, upper = order == "bgr", order.upper()
    gray = "0.299 R + 0.587 G + 0.114 B"
    record = _record(f"{order}2gray", gray, partial(to_gray, bgr=bgr), f"{upper}2GRAY", (3, 4), 1)
    yield record, Conversion("encode", bgr)
    for name, space in SPACES.items():
        model = partial(encode, space=space, bgr=bgr)
        record = _record(f"{order}2{name}", f"{upper} to {space.opencv}", model, f"{upper}2{space.opencv}", (3, 4), 3)
        yield record, Conversion("encode", bgr, space)
    for alpha, channels in (("", 3), ("a", 4)):
        target = order + alpha
        record = _record(
            f"gray2{target}",
            f"gray to {target.upper()}",
            lambda maths, a: _join(maths, [a, a, a]),
            f"GRAY2{target.upper()}",
            (1,),
            channels,
        )
        yield record, None
        for name, space in SPACES.items():
            model, formula = partial(decode, space=space, bgr=bgr), f"{space.opencv} to {target.upper()}"
            record = _record(f"{name}2{target}", formula, model, f"{space.opencv}2{upper}", (3,), channels)
            yield record, Conversion("decode", bgr, space)
        record = Operation(
            name=f"nv12_to_{target}",
            family="colour",
            formula=f"NV12 to {target.upper()}",
            model=partial(from_nv12, bgr=bgr),
            opencv=OpenCVCall(f"cv2.cvtColor(a, cv2.COLOR_YUV2{target.upper()}_NV12, dst)", _OPENCV_KERNELS),
            signatures=signatures(["8U"], [1], to_channels=channels),
            operands=_NV12_OPERANDS,
            footprint=_NV12Blocks(lambda row, col, rows, cols, params: (row // 2, col // 2)),
        )
        yield record, Conversion("nv12", bgr)


_RECORDS = dict([*_in_order("bgr"), *_in_order("rgb")])
WEIGHTED = {operation: conversion for operation, conversion in _RECORDS.items() if conversion}

OPERATIONS = list(_RECORDS)
