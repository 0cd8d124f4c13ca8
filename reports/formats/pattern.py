"""Where the errors lie in one failing case: enough to draw them, and far smaller than the case."""

from enum import IntEnum

from clconform.reports.formats.saved_case import Count, Extent, Packed, Record, View


class Mark(IntEnum):
    """What became of a byte. A pixel takes the highest mark of its bytes."""

    ABSENT = 0  # the place is outside the buffer
    UNTOUCHED = 1
    IDEAL = 2
    TOLERATED = 3
    STRAY = 4
    NEVER_WRITTEN = 5
    WRONG = 6


class ErrorPattern(Record, kw_only=True):
    """A rectangle of pixels in and around an image. Its row and column count from the image's first pixel."""

    image: View
    top: int
    left: int
    rows: Extent
    cols: Extent
    marks: Packed  # a `Mark` for each pixel of the rectangle, row by row
    bad_pixels: Count  # in the whole image
