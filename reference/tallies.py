"""Goes through an image a band at a time, so that a model of the whole image needs little memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clconform.reference.accuracy.sums import Totals
from clconform.reference.depths import Array

_BAND_ELEMENTS = 2**17


class SelectedPixels(NamedTuple):
    """The pixels of one band that a mask selects."""

    pixels: Array  # of shape (count, channels), in the order of rows
    start: int  # the band's first pixel, counted along the rows of the image
    within: Array | None  # where each pixel lies in the band, if there is a mask

    def place(self, number: int) -> int:
        return self.start + (number if self.within is None else int(self.within[number]))


def selections(image: Array, mask: Array | None) -> Iterator[SelectedPixels]:
    rows, cols, channels = image.shape
    height = max(_BAND_ELEMENTS // (cols * channels), 1)
    for top in range(0, rows, height):
        pixels = image[top : top + height].reshape(-1, channels)
        within = None if mask is None else np.flatnonzero(mask[top : top + height] != 0)
        yield SelectedPixels(pixels if within is None else pixels.take(within, axis=0), top * cols, within)


def grain(values: Array, at_most: float) -> float:
    """The largest power of two, up to `at_most`, of which every finite value is a whole multiple."""
    if values.dtype.kind != "f":
        return at_most
    multiples = values / at_most
    fraction, exponent = np.frexp(values[(multiples != np.rint(multiples)) & np.isfinite(values)])
    digits = np.finfo(values.dtype).nmant + 1
    whole = np.ldexp(fraction, digits).astype(np.int64)
    return float(np.ldexp((whole & -whole).astype(np.float64), exponent - digits).min(initial=at_most))


def joined(one: Totals, other: Totals) -> Totals:
    """The totals of two groups of terms together."""
    finite, specials = one.finite + other.finite, [each.special for each in (one, other) if each.special is not None]
    special = np.broadcast_to(sum(specials), finite.shape) if specials else None
    return Totals(finite, one.size + other.size, special)
