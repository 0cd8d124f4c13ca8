"""Footprints: which source elements each destination element depends on.

The harness knows an operation by its footprint alone. It says how the model can be run a few rows at a time,
which values are worth trying together, and which part of a failing case is worth keeping.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clconform.reference.depths import Array
from clconform.reference.operands import Params, Size


class Rectangle(NamedTuple):
    """A part of a case, counted in the case's own rows and columns."""

    top: int
    left: int
    rows: int
    cols: int


class Footprint:
    def around(self, row: int, col: int, size: Size, params: Params) -> Rectangle:
        """The part of a case of this size that one destination pixel depends on."""
        return Rectangle(0, 0, *size)

    def cut(self, part: Rectangle, size: Size, params: Params) -> tuple[Rectangle, Params]:
        """For a case that is cut down to `part`: the part that its sources keep, and the parameters that suit it."""
        return part, params

    def other_cuts(self, part: Rectangle, size: Size, params: Params) -> Iterable[tuple[Rectangle, Params]]:
        """More to try, if `cut` changes the weights and so may hide a fault."""
        return ()

    def kept(self, part: Rectangle, before: Size, after: Size) -> tuple[Array, slice]:
        """The rows and columns that an operand keeps when its case is cut down to `part`, which changes its size."""
        top, left = (start if old != new else 0 for start, old, new in zip(part[:2], before, after, strict=True))
        return np.arange(top, top + after[0]), slice(left, left + after[1])

    def mixes_channels(self, channels: int) -> bool:
        """Whether three values of a source with so many channels make one colour, which is worth sweeping."""
        return False

    def showing(self, colours: Array, channels: int) -> Array:
        """A source that shows every one of a (rows, cols, 3) block of colours, whose first channel runs fastest."""
        return np.dstack([colours, colours[..., :1]])[..., :channels]


@dataclass(frozen=True)
class Window(Footprint):
    """A pixel depends on those within `radius` rows and columns of its place."""

    radius: int | Callable[[Params], int]

    def reach(self, params: Params) -> int:
        return self.radius(params) if callable(self.radius) else self.radius

    def around(self, row: int, col: int, size: Size, params: Params) -> Rectangle:
        reach = self.reach(params)
        top, left = max(row - reach, 0), max(col - reach, 0)
        return Rectangle(top, left, min(row + reach + 1, size[0]) - top, min(col + reach + 1, size[1]) - left)


@dataclass(frozen=True)
class Pointwise(Window):
    """A pixel depends on the same pixel of each source, and each channel on its own unless `whole_pixel`."""

    radius: int = 0
    whole_pixel: bool = False

    def mixes_channels(self, channels: int) -> bool:
        return self.whole_pixel and channels >= 3


@dataclass(frozen=True)
class Mapped(Footprint):
    """A pixel comes from another place: `origin(row, col, rows, cols, params)`, in a case of `rows` x `cols`.

    The model gets whole sources, and returns only the destination's rows `maths.rows`.
    """

    origin: Callable[[int, int, int, int, Params], tuple[int, int]]

    def around(self, row: int, col: int, size: Size, params: Params) -> Rectangle:
        top, left = self.origin(row, col, *size, params)
        return Rectangle(min(max(top, 0), size[0] - 1), min(max(left, 0), size[1] - 1), 1, 1)


class Reduction(Footprint):
    """Many pixels meet in each result. The model gets whole sources, and must itself keep its memory small."""


class Running(Reduction):
    """A pixel depends on all those above it and to its left. The model returns only the rows `maths.rows`."""

    def around(self, row: int, col: int, size: Size, params: Params) -> Rectangle:
        return Rectangle(0, 0, min(row + 1, size[0]), min(col + 1, size[1]))


REDUCTION, RUNNING = Reduction(), Running()
ELEMENT = Pointwise()
PIXEL = Pointwise(whole_pixel=True)
WHOLE = Footprint()  # any pixel may depend on any other
