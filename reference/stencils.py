"""Stencils: the window of weights that a filter moves over an image, and what it sees past the image's edge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from clconform.reference.borders import extended
from clconform.reference.depths import Array
from clconform.reference.footprints import Window
from clconform.reference.operands import Border, Params, Region, Size
from clconform.reference.params import Choice, Context, Int


class Stencil(NamedTuple):
    """`factors` is one matrix of weights, or a row and a column that give the same when applied in turn."""

    factors: Sequence[Array]
    anchor: tuple[int, int]  # the row and column of the weight that lies on the destination's pixel

    @classmethod
    def separable(cls, row: Array, column: Array, anchor: tuple[int, int] | None = None) -> "Stencil":
        return cls((row[None, :], column[:, None]), anchor or (len(column) // 2, len(row) // 2))

    @property
    def weights(self) -> Array:
        return reduce(np.multiply, self.factors)

    @property
    def size(self) -> Size:
        return self.factors[-1].shape[0], self.factors[0].shape[1]

    @property
    def halo(self) -> Border:
        """How far it reaches on each side of the anchor."""
        (rows, cols), (top, left) = self.size, self.anchor
        return Border(top, rows - 1 - top, left, cols - 1 - left)

    def padded(self, source: Array | Region, border: str, isolated: int = 1, constant: float = 0) -> Array:
        """The source and its halo. Unless it is isolated, a border starts only where the parent image ends."""
        region = source if isinstance(source, Region) else Region(source, Border())
        seen, real = region.grown(Border() if isolated else Border(*[max(self.halo)] * 4))
        top, bottom, left, right = (wanted - have for wanted, have in zip(self.halo, real, strict=True))
        rows, cols, _ = seen.shape
        y, x = np.arange(-top, rows + bottom), np.arange(-left, cols + right)
        padded = seen.take(extended(y, rows, border), axis=0).take(extended(x, cols, border), axis=1)
        if border == "constant":
            padded[(y < 0) | (y >= rows)] = padded[:, (x < 0) | (x >= cols)] = constant
        return padded

    def correlated(self, padded: Array) -> Array:
        """The weighted sum at each pixel. A weight of zero leaves its pixel out, even if that is NaN."""
        for factor in self.factors:
            total = np.zeros(_inside(padded, factor), padded.dtype)
            for weight, pixels in taps(padded, factor.astype(padded.dtype)):
                total += pixels if weight == 1 else weight * pixels
            padded = total
        return padded

    def combined(self, padded: Array, function: np.ufunc) -> Array:
        """A function such as `np.minimum`, over the pixels whose weight is not zero."""
        for factor in self.factors:
            padded = reduce(function, (pixels for _, pixels in taps(padded, factor)))
        return padded

    def anywhere(self, marks: Array) -> Array:
        """Whether any element of each window is marked, whatever its weight."""
        return Stencil.separable(np.ones(self.size[1]), np.ones(self.size[0])).combined(marks, np.logical_or)


def _inside(padded: Array, weights: Array) -> tuple[int, int, int]:
    return padded.shape[0] - weights.shape[0] + 1, padded.shape[1] - weights.shape[1] + 1, padded.shape[2]


def taps(padded: Array, weights: Array) -> Iterator[tuple[Any, Array]]:
    """Each weight other than zero, and the pixel that it meets in each window."""
    rows, cols, _ = _inside(padded, weights)
    for top, left in np.argwhere(weights).tolist():
        yield weights[top, left], padded[top : top + rows, left : left + cols]


@dataclass(frozen=True)
class Odd(Int):
    """The side of a window that has a middle."""

    def fit(self, value: Any, context: Context) -> int:
        return super().fit(value, context) | 1


@dataclass(frozen=True, kw_only=True)
class Anchor(Int):
    """A place along the parameter `side`. A kernel never sees a negative one, which stands for the middle."""

    side: str

    def _range(self, context: Context) -> tuple[int, int]:
        return -1, context.params[self.side] - 1

    def fit(self, value: Any, context: Context) -> int:
        side: int = context.params[self.side]
        return side // 2 if value < 0 else min(int(value), side - 1)


LONGEST_SIDE = 17
# The edges of a window's parameters are used together, index by index. So the first window is the usual 3 x 3,
# others have their anchor in a corner, and one has more than 256 pixels and is wider than a work-group.
ANCHORS = (
    Anchor("anchor_row", (-1, -1, -1, 0, 6, -1, -1, -1, 0), side="window_rows", unless_told=-1),
    Anchor("anchor_col", (-1, -1, -1, 0, 0, -1, -1, -1, 6), side="window_cols", unless_told=-1),
)


def window_sides(longest: int = LONGEST_SIDE, kind: type[Int] = Int) -> tuple[Int, Int]:
    return (
        kind("window_rows", (3, 5, 1, 2, 7, 1, 4, longest, 3), 1, 7),
        kind("window_cols", (3, 5, 3, 2, 3, 1, 6, longest, 7), 1, 7),
    )


def _reach(params: Params) -> int:
    sides = [(params[f"window_{axis}s"], params.get(f"anchor_{axis}")) for axis in ("row", "col")]
    return int(max(side // 2 if anchor is None else max(anchor, side - 1 - anchor) for side, anchor in sides))


WINDOW = Window(_reach)
# OpenCV's filters have no border that wraps round.
BORDER = Choice("border", ("replicate", "reflect101", "constant", "reflect"), compile_time=True)
ISOLATED = Int("isolated", (1, 0, 1, 0, 0, 0, 1, 0, 1), 0, 1, unless_told=1)
OPENCV_BORDER = "cv2.BORDER_{border} | cv2.BORDER_ISOLATED * isolated"
