"""Marks each byte that a saved case left behind as right or wrong, for pictures. Verdicts are the judge's."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from clconform.reports.formats.layout import Bytes, Position, SavedImage, all_views, unpack
from clconform.reports.formats.pattern import ErrorPattern, Mark
from clconform.reports.formats.saved_case import Packed, Range, SavedCase

MARGIN = 2  # pixels shown round the ROI and the damage
PATTERN_ROWS, PATTERN_COLS = 260, 330


class Damage(NamedTuple):
    """One buffer, and the image through which to look at it."""

    image: SavedImage
    before: Bytes
    expected: Bytes
    after: Bytes
    marks: Bytes
    first: Position  # of the fault that the finding describes

    def window(self, most_rows: int, most_cols: int) -> tuple[range, range]:
        """The rows and columns of the ROI and the first fault if both fit, and else of what surrounds the fault."""
        rows, cols = self.image.extent(len(self.after))
        return (
            _span(rows, self.image.view.rows, self.first.row, most_rows),
            _span(cols, self.image.view.cols, self.first.col, most_cols),
        )

    def cut(self, buffer: Bytes, rows: range, cols: range) -> Bytes:
        """By row, column, channel and byte. Places outside the buffer hold 0."""
        image = self.image
        row, col, channel, byte = np.ix_(rows, cols, range(image.channels), range(image.dtype.itemsize))
        in_row = col * image.strides[1] + channel * image.strides[2] + byte
        offsets = image.view.offset + row * image.view.step + in_row
        exists = (offsets >= 0) & (offsets < len(buffer))
        if not image.view.planar:  # a row may end within a pixel
            exists &= in_row + image.left * image.pixel_size < image.view.step
        part: Bytes = buffer.take(offsets, mode="clip") * exists
        return part

    def pattern(self) -> ErrorPattern:
        """A large image is cropped and not scaled down, since that would blur stripes one pixel wide."""
        rows, cols = self.window(PATTERN_ROWS, PATTERN_COLS)
        return ErrorPattern(
            image=self.image.view,
            top=rows.start,
            left=cols.start,
            rows=len(rows),
            cols=len(cols),
            marks=Packed.of(self.cut(self.marks, rows, cols).max(axis=(2, 3)).tobytes()),
            bad_pixels=int(np.count_nonzero(self.image.bytes_in(self.marks).max(axis=(2, 3)) >= Mark.STRAY)),
        )


def _span(available: range, roi_length: int, damaged: int, limit: int) -> range:
    start = max(available.start, min(0, damaged) - MARGIN)
    stop = min(available.stop, max(roi_length, damaged + 1) + MARGIN)
    start = max(start, min(damaged - limit // 2, stop - limit))
    return range(start, min(stop, start + limit))


def find_damage(case: SavedCase, fault_at: tuple[int, int] | None, stray_first: bool = False) -> Damage | None:
    """Round `fault_at`, a buffer and an offset. Without one, round the first wrong element or the first stray byte.

    None if all of `case.after` is as it should be.
    """
    views = all_views(case)
    buffers = dict.fromkeys(view.buffer for view in views)
    if fault_at and fault_at[0] in buffers and 0 <= fault_at[1] < case.buffers[fault_at[0]].size:
        buffers = {fault_at[0]: None}
    else:
        fault_at = None
    for buffer in buffers:
        before, after = unpack(case.buffers[buffer]), unpack(case.after[buffer])
        expected, marks = _compare(case, buffer, before, after)
        if marks.max() < Mark.STRAY:
            continue
        stray, wrong = marks == Mark.STRAY, marks > Mark.STRAY
        first = (
            fault_at[1]
            if fault_at
            else int((stray if not wrong.any() or (stray_first and stray.any()) else wrong).argmax())
        )
        image = SavedImage(next(view for view in views if view.buffer == buffer))
        return Damage(image, before, expected, after, marks, image.position_of(first))
    return None


def _compare(case: SavedCase, buffer: int, before: Bytes, after: Bytes) -> tuple[Bytes, Bytes]:
    """The ideal bytes, and the marks."""
    expected = before.copy()
    marks = np.where(before == after, np.uint8(Mark.UNTOUCHED), np.uint8(Mark.STRAY))
    for view in case.scratch:
        if view.buffer == buffer:
            SavedImage(view).bytes_in(marks)[:] = Mark.UNTOUCHED
    for view, wanted in zip(case.destinations, case.expected, strict=True):
        if view.buffer != buffer:
            continue
        image = SavedImage(view)
        written = SavedImage(case.mask).bytes_in(unpack(case.buffers[case.mask.buffer])) != 0 if case.mask else True
        got = image.bytes_in(after).copy()
        ideal = unpack(wanted.ideal).reshape(got.shape)
        accepted = np.any([_accepts(each, got) for each in wanted.ranges], axis=0)
        # Where the first value is an input, one that was left alone cannot be told from one computed wrongly.
        starts_blank = not view.in_out and all(source.buffer != buffer for source in case.sources)
        conditions = [accepted & _same(got, ideal), accepted, starts_blank & _same(got, image.bytes_in(before))]
        choices = [np.uint8(mark) for mark in (Mark.IDEAL, Mark.TOLERATED, Mark.NEVER_WRITTEN)]
        np.copyto(image.bytes_in(marks), np.select(conditions, choices, np.uint8(Mark.WRONG)), where=written)
        np.copyto(image.bytes_in(expected), ideal, where=written)
    return expected, marks


def _same(element_bytes: Bytes, others: Bytes) -> npt.NDArray[np.bool_]:
    return np.asarray((element_bytes == others).all(axis=-1, keepdims=True))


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
