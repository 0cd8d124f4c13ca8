"""Marks each byte that a saved case left behind as right or wrong, for pictures. Verdicts are the judge's."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from clconform.reports.formats.layout import Bytes, SavedImage, all_views, unpack
from clconform.reports.formats.saved_case import Range, SavedCase


class Mark(IntEnum):
    """A pixel takes the highest mark of its bytes."""

    UNTOUCHED = 0
    IDEAL = 1
    TOLERATED = 2
    STRAY = 3
    WRONG = 4


class Damage(NamedTuple):
    """One buffer, and the image through which to look at it."""

    image: SavedImage
    expected: Bytes
    actual: Bytes
    marks: Bytes
    first: int  # the offset of the first wrong byte, or else of the first stray one


def first_damage(case: SavedCase) -> Damage | None:
    """In a destination if there is any; None if all of `case.after` is as it should be."""
    views = all_views(case)
    for buffer in dict.fromkeys(view.buffer for view in views):
        expected, actual, marks = _compare(case, buffer)
        first = int(marks.argmax())
        if marks[first] >= Mark.STRAY:
            images = [SavedImage(view) for view in views if view.buffer == buffer]
            holding = [image for image in images if image.bytes_in(marks).max() == marks[first]]
            return Damage((holding or images)[0], expected, actual, marks, first)
    return None


def _compare(case: SavedCase, buffer: int) -> tuple[Bytes, Bytes, Bytes]:
    expected, actual = unpack(case.buffers[buffer]).copy(), unpack(case.after[buffer])
    marks = (expected != actual) * np.uint8(Mark.STRAY)
    for view in case.scratch:
        if view.buffer == buffer:
            SavedImage(view).bytes_in(marks)[:] = Mark.UNTOUCHED
    for view, wanted in zip(case.destinations, case.expected, strict=True):
        if view.buffer != buffer:
            continue
        image = SavedImage(view)
        written = SavedImage(case.mask).bytes_in(unpack(case.buffers[case.mask.buffer])) != 0 if case.mask else True
        got = image.bytes_in(actual).copy()
        ideal = unpack(wanted.ideal).reshape(got.shape)
        accepted = np.any([_accepts(each, got) for each in wanted.ranges], axis=0)
        right = np.where((got == ideal).all(axis=-1, keepdims=True), Mark.IDEAL, Mark.TOLERATED)
        np.copyto(image.bytes_in(marks), np.where(accepted, right, Mark.WRONG), "unsafe", written)
        np.copyto(image.bytes_in(expected), ideal, where=written)
    return expected, actual, marks


def _accepts(accepted: Range, element_bytes: Bytes) -> npt.NDArray[np.bool_]:
    got = element_bytes.view(accepted.dtype)
    lo, hi = (_rank(unpack(bound).view(got.dtype).reshape(got.shape)) for bound in (accepted.lo, accepted.hi))
    may_be_nan = unpack(accepted.nan).reshape(got.shape) != 0
    inside: npt.NDArray[np.bool_] = (lo <= _rank(got)) & (_rank(got) <= hi)
    inside |= may_be_nan & np.isnan(got) if got.dtype.kind == "f" else may_be_nan
    return inside


def _rank(values: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """Integers that sort as the values do, with -0 below +0."""
    if values.dtype.kind != "f":
        return values
    bits = values.view(f"i{values.itemsize}")
    return np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)
