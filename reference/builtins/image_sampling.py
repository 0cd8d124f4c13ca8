"""Which pixels a sampler reads, and what it makes of them, by the specification's "Addressing and Filter Modes"."""

from functools import reduce
from itertools import product
from operator import or_
from typing import Literal, NamedTuple

import numpy as np

from clconform.reference.accuracy.accepted import Accepted
from clconform.reference.builtins.answers import Answer
from clconform.reference.builtins.image_conversions import true_channels
from clconform.reference.builtins.image_formats import Format
from clconform.reference.depths import Array, DType

# The specification gives no precision for normalised coordinates or for the linear filter. These two bounds are ours.
# With the nearest filter, a normalised coordinate this close to a pixel's edge may read the pixel on either side.
EDGE_MARGIN = 1 / 16
# A linear weight may be off by twice the last place of the 8-bit fractions that GPUs use.
_WEIGHT_ERROR = 2.0**-7
# A normalised channel may be off by two steps of 8 bits here, so that a fault in its conversion is found apart.
_STEPS_OFF = 2


class Sampling(NamedTuple):
    coordinates: Literal["int", "float", "normalised"]
    addressing: str  # empty for a read with no sampler
    filter: str = "nearest"
    declared: bool = False  # in the program, and not passed as an argument

    @property
    def is_exact(self) -> bool:
        """Whether the specification says exactly which pixel is read."""
        return self.coordinates != "normalised" and self.filter == "nearest"


NO_SAMPLER = Sampling("int", "")
_CLAMPS, _FILTERS = ("clamp_to_edge", "none", "clamp"), ("nearest", "linear")
# Every combination whose result is defined, the plainest first.
SAMPLINGS = [
    *(Sampling("int", each) for each in _CLAMPS),
    *(Sampling("float", each, filter) for each in _CLAMPS for filter in _FILTERS),
    *(Sampling("normalised", each, filter) for each in (*_CLAMPS, "repeat", "mirrored_repeat") for filter in _FILTERS),
]


class Size(NamedTuple):
    cols: int
    rows: int

    @property
    def pixels(self) -> int:
        return self.cols * self.rows


def _addressed(places: Array, sizes: Array, addressing: str) -> Array:
    """Columns and rows. -1 and the size itself stand for the border."""
    whole = np.floor(places).astype(np.int64)
    if addressing == "repeat":
        whole %= sizes
    elif addressing == "mirrored_repeat":
        whole = np.minimum(whole % (2 * sizes), (-1 - whole) % (2 * sizes))
    elif addressing == "clamp":
        whole = np.clip(whole, -1, sizes)
    elif addressing == "clamp_to_edge":
        whole = np.clip(whole, 0, sizes - 1)
    elif np.any((whole < 0) | (whole >= sizes)):
        raise ValueError("with no addressing mode, a read outside the image is undefined")
    return whole


def _true_colours(bordered: Array, sampling: Sampling, places: Array) -> list[Array]:
    """Each is right for the place in its row."""
    sizes = np.array(bordered.shape[1::-1]) - 2

    def pixels(at: Array) -> Array:
        cols, rows = _addressed(at, sizes, sampling.addressing).T
        found: Array = bordered[rows + 1, cols + 1]
        return found

    if sampling.is_exact:
        return [pixels(places)]
    if sampling.filter == "nearest":
        return [pixels(places + nudge) for nudge in product((-EDGE_MARGIN, EDGE_MARGIN), repeat=2)]
    first, fractions = np.divmod(places - 0.5, 1)
    corners = (
        np.where(corner, fractions, 1 - fractions).prod(axis=1, keepdims=True) * pixels(first + corner)
        for corner in product((0, 1), repeat=2)
    )
    return [reduce(np.add, corners)]


def _near(format: Format, sampling: Sampling, exact: Array, spread: float, result: DType) -> Accepted:
    error: Array | float = _STEPS_OFF / min(format.steps[0], 255) if format.kind == "normalised" else 0
    if sampling.filter == "linear":
        # Each of the two weights can move the result by its error times the distance between two pixels.
        error = error + 2 * _WEIGHT_ERROR * spread
    elif format.kind == "normalised":
        error = np.where(np.isin(exact, (0, 1)), 0, error)
    else:
        return Accepted.exactly(exact.astype(result))
    return Accepted((exact - error).astype(result), (exact + error).astype(result))


def sampled(format: Format, elements: Array, size: Size, sampling: Sampling, at: Array, result: DType) -> Answer:
    """The colour at each row of `at`. The image holds only numbers that every device keeps as they are."""
    places = at.astype(np.float64) * (size if sampling.coordinates == "normalised" else 1)
    found = []
    for stride, border in product(format.strides, format.borders):
        colours = format.colours(true_channels(format, format.unpacked(elements, size.pixels, stride)))
        bordered = np.full((size.rows + 2, size.cols + 2, len(border)), border, np.float64)
        bordered[1:-1, 1:-1] = colours.reshape(size.rows, size.cols, -1)
        spread = float(np.ptp(bordered))
        found += [_near(format, sampling, each, spread, result) for each in _true_colours(bordered, sampling, places)]
    return Answer(reduce(or_, found))
