"""Expected, actual and difference pictures of a saved case: its buffer, laid out in the image's rows."""

import base64
import io
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
from msgspec import structs

from clconform.reports.errors import CannotRun
from clconform.reports.formats import layout
from clconform.reports.formats.layout import Bytes, SavedImage
from clconform.reports.formats.saved_case import SavedCase
from clconform.reports.writers.damage import Damage, Mark, first_damage

MAX_ROWS, MAX_COLS = 24, 40
MARGIN = 2  # pixels shown round the ROI and the damage
MAX_CASE_BYTES = 256 << 20
LEGEND = {
    Mark.WRONG: ("wrong", "#d1242f"),
    Mark.STRAY: ("stray write", "#a626d3"),
    Mark.TOLERATED: ("within the allowed error", "#9fd0f5"),
    Mark.IDEAL: ("right", "#c5e8cc"),
    Mark.UNTOUCHED: ("unchanged, as it should be", "#e4e7eb"),
}
_MARK_COLOURS = np.array([list(bytes.fromhex(LEGEND[mark][1][1:])) for mark in Mark], np.uint8)
_NOT_FINITE_COLOUR = (255, 170, 0)
_OPAQUE, _FADED = 255, 70


class Figure(NamedTuple):
    title: str
    uri: str
    value: str  # of the first damaged pixel


class Pictures(NamedTuple):
    """Rows and columns count from the ROI's first pixel, so they are negative above it and to its left."""

    image: SavedImage
    rows: range
    cols: range
    first: tuple[int, int]
    cropped: bool
    panels: list[Figure]
    legend: list[tuple[str, str]]


def draw(case: SavedCase) -> Pictures | str:
    """The pictures, or why there are none."""
    if not case.buffers:
        return ""
    if not case.after or not case.expected:
        return "No pictures: the device gave no pixels back."
    if sum(buffer.size for buffer in case.buffers) > MAX_CASE_BYTES:
        return "No pictures: the case is too large."
    try:
        layout.check(case)
        damage = first_damage(case)
    except CannotRun as error:
        return f"No pictures: {error}."
    if not damage:
        return "No pictures: the fault left no trace inside the buffers. Bytes past their ends are not saved."
    return _draw(_interleaved(damage) if damage.image.view.planar else damage)


def _interleaved(damage: Damage) -> Damage:
    """A planar image, which fills its buffer, as it would be with each pixel's channels together."""
    image = damage.image
    expected, actual, marks = (image.bytes_in(each).ravel() for each in (damage.expected, damage.actual, damage.marks))
    view = structs.replace(image.view, planar=False, offset=0, step=image.view.cols * image.pixel_size)
    return Damage(SavedImage(view), expected, actual, marks, int(marks.argmax()))


def _draw(damage: Damage) -> Pictures:
    image, view = damage.image, damage.image.view
    # The padding between two rows is shared out between the left and the right of the ROI.
    padding = view.step - image.row_size
    left = min(view.offset % view.step, padding) // image.pixel_size
    origin = view.offset - left * image.pixel_size
    row, byte = divmod(damage.first - origin, view.step)
    first = row, byte // image.pixel_size - left
    all_rows = range(-origin // view.step, (len(damage.actual) - 1 - origin) // view.step + 1)
    all_cols = range(-left, -(-view.step // image.pixel_size) - left)
    rows, cols = (
        _window(all_rows, view.rows, first[0], MAX_ROWS),
        _window(all_cols, view.cols, first[1], MAX_COLS),
    )

    # The offset of each byte shown, by row, column and byte of the pixel.
    y, x, part = np.ix_(rows, cols, range(image.pixel_size))
    in_row = (x + left) * image.pixel_size + part
    offsets = origin + y * view.step + in_row
    exists = (in_row < view.step) & (offsets >= 0) & (offsets < len(damage.actual))
    expected, actual, marks = (
        buffer.take(offsets, mode="clip") * exists for buffer in (damage.expected, damage.actual, damage.marks)
    )
    expected, actual, marks = expected.view(image.dtype), actual.view(image.dtype), marks.max(axis=-1)

    shown = exists.any(axis=-1)
    inside = ((y >= 0) & (y < view.rows) & (x >= 0) & (x < view.cols))[..., 0]
    matters = inside | (marks == Mark.STRAY)
    opacity = np.where(matters, _OPAQUE, _FADED) * shown
    scale = _scale(np.concatenate([expected[matters], actual[matters]]))
    at = rows.index(first[0]), cols.index(first[1])
    panels = [
        Figure("Expected", _png_uri(_colours(expected, scale), opacity), _pixel_text(expected[at])),
        Figure("Actual", _png_uri(_colours(actual, scale), opacity), _pixel_text(actual[at])),
        Figure("Difference", _png_uri(_MARK_COLOURS[marks], np.where(shown, _OPAQUE, 0)), LEGEND[marks[at]][0]),
    ]
    cropped = not (0 in rows and view.rows - 1 in rows and 0 in cols and view.cols - 1 in cols)
    legend = [entry for mark, entry in LEGEND.items() if mark in marks[shown]]
    return Pictures(image, rows, cols, first, cropped, panels, legend)


def _window(available: range, roi_length: int, damaged: int, limit: int) -> range:
    """Along one axis: the ROI and the damage if both fit, else what surrounds the damage."""
    start = max(available.start, min(0, damaged) - MARGIN)
    stop = min(available.stop, max(roi_length, damaged + 1) + MARGIN)
    start = max(start, min(damaged - limit // 2, stop - limit))
    return range(start, min(stop, start + limit))


def _scale(values: npt.NDArray[Any]) -> tuple[float, float]:
    """The values drawn black and white."""
    if values.dtype == np.uint8:
        return 0, 255
    finite = values[np.isfinite(values)]
    return float(finite.min(initial=0)), float(finite.max(initial=0)) or 1


def _colours(pixels: npt.NDArray[Any], scale: tuple[float, float]) -> Bytes:
    black, white = scale[0] / 2, scale[1] / 2  # halved, so that their distance cannot overflow
    with np.errstate(all="ignore"):
        levels = np.nan_to_num((pixels.astype(np.float64) / 2 - black) / (white - black)).clip(0, 1)
    # One channel is grey; more are in OpenCV's order, blue first.
    as_rgb = {1: [0, 0, 0], 2: [1, 1, 0]}.get(pixels.shape[-1], [2, 1, 0])
    colours: Bytes = np.rint(levels[..., as_rgb] * 255).astype(np.uint8)
    colours[~np.isfinite(pixels).all(axis=-1)] = _NOT_FINITE_COLOUR
    return colours


def _pixel_text(pixel: npt.NDArray[Any]) -> str:
    return ", ".join(str(value) for value in pixel)


def _png_uri(colours: Bytes, opacity: npt.NDArray[Any]) -> str:
    import PIL.Image  # a run with no finding draws nothing, and need not wait for it

    png = io.BytesIO()
    PIL.Image.fromarray(np.dstack([colours, opacity.astype(np.uint8)])).save(png, "PNG")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
