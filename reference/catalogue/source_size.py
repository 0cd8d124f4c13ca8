"""For operations whose source has a size of its own: a case's size is the destination's, and parameters give it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from clconform.reference.operands import Operand
from clconform.reference.params import Context, Draw, Int

SIZED_SOURCE = Operand("a", size=lambda rows, cols, params: (params["src_rows"], params["src_cols"]))
# The depths that OpenCV interpolates.
BLENDED_DEPTHS = ("8U", "16U", "16S", "32F", "64F")

_LARGE_PIXELS = 2**16
_LONG_SIDE = 2**17


@dataclass(frozen=True)
class _SourceLength(Int):
    """The source's height or width, chosen by its ratio to the destination's."""

    axis: int = field(kw_only=True)
    ratios: Sequence[float] = field(kw_only=True)

    def edge_values(self, context: Context, every_channel: bool = False) -> Sequence[Any]:
        length = _side(context, self.axis)
        return [*(math.ceil(length * ratio) for ratio in self.ratios), length + 1, length - 1, 1]

    def drawn(self, draw: Draw, context: Context) -> int:
        length = _side(context, self.axis)
        if context.rows * context.cols > _LARGE_PIXELS:  # any greater ratio would make it too large to run
            return length * draw.integer(57, 73) // 64 + 1
        if draw.integer(0, 1):
            return math.ceil(length * self.ratios[draw.integer(0, len(self.ratios) - 1)])
        return draw.integer(math.ceil(length * min(self.ratios)), math.ceil(length * max(self.ratios)))


def _side(context: Context, axis: int) -> int:
    return (context.rows, context.cols)[axis]


def source_size(*ratios: float) -> list[Int]:
    """The parameters `src_rows` and `src_cols`. Sources of the destination's size come first, then these ratios."""

    def length(name: str, axis: int) -> Int:
        def limits(context: Context) -> tuple[int, int]:
            side = _side(context, axis)
            # The widest cases are as wide as the promised length of a step allows.
            return 1, side if side > _LONG_SIDE else 4 * side + 5

        return _SourceLength(name, (1,), within=limits, axis=axis, ratios=(1, *ratios))

    return [length("src_rows", 0), length("src_cols", 1)]


# Twice the destination's rows and columns, or one fewer. The edges are brought within these limits.
TWICE_THE_SIZE = [
    Int("src_rows", (2**31, 1, 2**31, 1), within=lambda context: (2 * context.rows - 1, 2 * context.rows)),
    Int("src_cols", (2**31, 1, 1, 2**31), within=lambda context: (2 * context.cols - 1, 2 * context.cols)),
]
