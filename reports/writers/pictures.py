"""A saved case's values before the run, as expected and after it: one channel, in a small window round the fault."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from clconform.reports.errors import CannotRun
from clconform.reports.formats import layout
from clconform.reports.formats.layout import Bytes, Position, SavedImage
from clconform.reports.formats.pattern import ErrorPattern, Mark
from clconform.reports.formats.records import Failure, Fault
from clconform.reports.writers.damage import Damage, find_damage

MAX_ROWS = 7
MAX_COLS = {1: 8, 2: 5, 4: 3, 8: 3}  # by the bytes in an element, since wider types print longer numbers
MAX_CASE_BYTES = 256 << 20
_STRAY_WRITES = (Fault.OUTSIDE, Fault.SOURCE, Fault.MASKED_OFF)


class Cell(NamedTuple):
    text: str
    grey: int | None  # from 0 to 255; None outside the ROI, and for what is no finite number
    mark: Mark


class Pictures(NamedTuple):
    """Rows and columns count from the ROI's first pixel, so they are negative above it and to its left."""

    image: SavedImage
    rows: range
    cols: range
    first: Position
    first_mark: Mark
    before: list[list[Cell]]
    expected: list[list[Cell]]
    after: list[list[Cell]]
    marks: set[Mark]
    other_channels: list[int]  # those that have faults in the window too
    whole: ErrorPattern | None  # if the window leaves out some of the ROI


def draw(failure: Failure) -> Pictures | str:
    """The pictures, or why there are none."""
    case = failure.case
    if not case or not case.buffers:
        return ""
    if not case.after or not case.expected:
        return "No pictures: the device gave no pixels back."
    if sum(buffer.size for buffer in case.buffers) > MAX_CASE_BYTES:
        return "No pictures: the case is too large."
    try:
        layout.check(case)
        damage = find_damage(case, failure.fault_at, any(kind in _STRAY_WRITES for kind in failure.kinds[:1]))
    except CannotRun as error:
        return f"No pictures: {error}."
    if not damage:
        return "No pictures: the fault left no trace inside the buffers. Bytes past their ends are not saved."
    return _draw(damage)


def _draw(damage: Damage) -> Pictures:
    image, view, first = damage.image, damage.image.view, damage.first
    rows, cols = damage.window(MAX_ROWS, MAX_COLS[image.dtype.itemsize])
    every_mark = damage.cut(damage.marks, rows, cols)
    marks = every_mark[:, :, first.channel]
    inside = np.outer([0 <= row < view.rows for row in rows], [0 <= col < view.cols for col in cols])
    buffers = damage.before, damage.expected, damage.after
    panels = np.stack([damage.cut(buffer, rows, cols)[:, :, first.channel] for buffer in buffers])
    greys = _greys(panels.view(image.dtype)[..., 0], inside)

    def cell(panel: int, y: int, x: int) -> Cell:
        grey = None if greys[panel, y, x] < 0 else int(greys[panel, y, x])
        return Cell(_text(panels[panel, y, x], marks[y, x], image), grey, Mark(marks[y, x].max()))

    before, expected, after = (
        [[cell(panel, y, x) for x in range(len(cols))] for y in range(len(rows))] for panel in range(3)
    )
    faulty = np.flatnonzero(every_mark.max(axis=(0, 1, 3)) >= Mark.STRAY)
    cropped = np.count_nonzero(inside) < view.rows * view.cols
    return Pictures(
        image=image,
        rows=rows,
        cols=cols,
        first=first,
        first_mark=after[rows.index(first.row)][cols.index(first.col)].mark,
        before=before,
        expected=expected,
        after=after,
        marks={each.mark for row in after for each in row},
        other_channels=[int(channel) for channel in faulty if channel != first.channel],
        whole=damage.pattern() if cropped else None,
    )


def _text(element: Bytes, marks: Bytes, image: SavedImage) -> str:
    """Padding can be shorter than an element. What there is of it is then given as bytes."""
    present = marks != Mark.ABSENT
    if present.all():
        return str(element.view(image.dtype)[0])
    return " ".join(f"{byte:#04x}" for byte in element[present])


def _greys(values: npt.NDArray[Any], inside: npt.NDArray[np.bool_]) -> npt.NDArray[np.int64]:
    """By rank, so that one huge value cannot make all the others look alike. -1 stands for no grey."""
    shaded = inside & np.isfinite(values)
    distinct, ranks = np.unique(values[shaded], return_inverse=True)
    greys = np.full(values.shape, -1, np.int64)
    greys[shaded] = 40 + ranks * 200 // max(len(distinct) - 1, 1)
    return greys
