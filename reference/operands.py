"""Operands: the images that an operation reads and writes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from clconform.reference.depths import Array
from clconform.reference.pixels import PixelType

Params = Mapping[str, Any]
Size = tuple[int, int]  # rows, then columns
# Every case has one size of its own. This gives an operand's size from that and from the parameters.
SizeRule = Callable[[int, int, Params], Size]


def same_size(rows: int, cols: int, params: Params) -> Size:
    return rows, cols


def with_margin(radius: int | str) -> SizeRule:
    """The size of a source that has `radius` more pixels on every side. A name stands for that parameter's value."""

    def size(rows: int, cols: int, params: Params) -> Size:
        margin = params[radius] if isinstance(radius, str) else radius
        return rows + 2 * margin, cols + 2 * margin

    return size


class Role(Enum):
    IN = "in"
    MASK = "mask"  # the destinations must keep their pixels where this is zero
    OUT = "out"
    IN_OUT = "in-out"  # a destination whose first value counts, such as a sum that is added to
    SCRATCH = "scratch"  # the kernel may leave anything in it


@dataclass(frozen=True)
class Values:
    """The finite values from `low` to `high`, less those between zero and `smallest` in size."""

    low: float
    high: float
    smallest: float = 0

    def __post_init__(self) -> None:
        if not -np.inf < self.low <= self.high < np.inf:
            raise ValueError(f"{self.low} to {self.high} is not a finite range from low to high")

    def holds(self, pixels: Array) -> Array:
        wide = pixels.astype(np.float64)
        inside: Array = (wide >= self.low) & (wide <= self.high) & ((wide == 0) | (np.abs(wide) >= self.smallest))
        return inside


@dataclass(frozen=True)
class Operand:
    name: str
    role: Role = Role.IN
    size: SizeRule = same_size
    values: Values | None = None  # of a source, or the first value of an in-out image; None for any
    reads_parent: bool = False  # pixels around the ROI count too, and the model gets a `Region`
    type: str = "8UC1"  # of a mask or scratch image; the signature gives the others'
    float_values: Values | None = None  # of a source, in place of `values` where it holds floats
    selects: bool = False  # a source that is a mask: the model gets it, and leaves out the pixels where it is zero

    @property
    def is_mask(self) -> bool:
        return self.role is Role.MASK or self.selects

    def for_type(self, pixel: PixelType) -> "Operand":
        return replace(self, values=self.float_values) if self.float_values and pixel.is_float else self


SELECTING_MASK = Operand("mask", selects=True)
ZERO = Values(0, 0)  # the first value of a total that the host clears


class Border(NamedTuple):
    """How many pixels of its parent lie on each side of a region of interest (ROI)."""

    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0


class Region(NamedTuple):
    """A ROI inside its parent image."""

    parent: Array
    border: Border

    @property
    def pixels(self) -> Array:
        return self.grown(Border()).parent

    def grown(self, wanted: Border) -> "Region":
        """The ROI with as much of its parent as `wanted` reaches, and no more."""
        kept = Border(*map(min, wanted, self.border))
        top, bottom, left, right = (have - keep for have, keep in zip(self.border, kept, strict=True))
        rows, cols = self.parent.shape[:2]
        return Region(self.parent[top : rows - bottom, left : cols - right], kept)
