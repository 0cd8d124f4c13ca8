"""Draws a pattern of errors, with a dot for each pixel."""

import base64
import io
from typing import NamedTuple

import numpy as np
import PIL.Image

from clconform.reports.errors import CannotRun
from clconform.reports.formats.layout import require, unpack
from clconform.reports.formats.pattern import ErrorPattern, Mark
from clconform.reports.writers.damage import PATTERN_COLS, PATTERN_ROWS

# Red, green, blue and opacity. What is right lets the page show through, so it suits a light page and a dark one.
COLOURS = {
    Mark.ABSENT: "#00000000",
    Mark.UNTOUCHED: "#8890982e",
    Mark.IDEAL: "#3fb95034",
    Mark.TOLERATED: "#4aa8f060",
    Mark.STRAY: "#8b3dffff",
    Mark.NEVER_WRITTEN: "#eaa800ff",
    Mark.WRONG: "#d1242fff",
}
_PALETTE = np.array([list(bytes.fromhex(COLOURS[mark][1:])) for mark in Mark], np.uint8)


class PatternMap(NamedTuple):
    pattern: ErrorPattern
    uri: str
    marks: set[Mark]
    cropped: bool


def draw(pattern: ErrorPattern) -> PatternMap | str:
    """The map, or why there is none."""
    rows, cols, image = pattern.rows, pattern.cols, pattern.image
    try:
        fits = 0 < rows <= PATTERN_ROWS and 0 < cols <= PATTERN_COLS and pattern.marks.size == rows * cols
        require(fits, "its pattern of errors has an impossible size")
        marks = unpack(pattern.marks).reshape(rows, cols)
        require(marks.max() <= max(Mark), "its pattern of errors has an unknown mark")
    except CannotRun as error:
        return f"No map: {error}."
    png = io.BytesIO()
    PIL.Image.fromarray(_PALETTE[marks]).save(png, "PNG")
    uri = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    whole = (
        max(pattern.top, pattern.left) <= 0 and pattern.top + rows >= image.rows and pattern.left + cols >= image.cols
    )
    return PatternMap(pattern, uri, set(map(Mark, np.unique(marks).tolist())), cropped=not whole)
