"""A strategy for one NumPy image that is a region of a larger one."""

from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from clconform.harness.cases import values
from clconform.harness.properties.choices import Narrowing, draw_pixels, side, strategy_for
from clconform.reference.depths import DEPTHS, USUAL_DEPTHS, Array, DType
from clconform.reference.pixels import CHANNELS


class Roi(np.ndarray[Any, Any]):
    """A view of `parent` whose first pixel is at row `top` and column `left`. What is made from it has no parent."""

    parent: Array | None = None
    top = left = 0

    def __repr__(self) -> str:
        pixels = repr(self.view(np.ndarray))
        if self.parent is None:
            return pixels
        place = "{} x {} at row {}, column {} of {} x {}".format(
            *self.shape[:2], self.top, self.left, *self.parent.shape
        )
        return f"<ROI of {place}\n{pixels}>"


def _dtype(depth: object) -> DType:
    known = {name: each.dtype for name, each in DEPTHS.items()}
    if isinstance(depth, str) and depth.upper() in known:
        return known[depth.upper()]
    if (dtype := next((each for each in known.values() if depth in (each, each.type)), None)) is None:
        raise InvalidArgument(f"`depth` must be one of {', '.join(DEPTHS)}, or its NumPy type, not {depth!r}")
    return dtype


@st.composite
def images(
    draw: st.DrawFn,
    *,
    depth: Narrowing = None,
    channels: Narrowing = None,
    rows: Narrowing = None,
    cols: Narrowing = None,
    margin: Narrowing = None,
    pixels: Narrowing = None,
) -> Roi:
    """An array of shape (rows, cols, channels), with `margin` pixels of its parent drawn for each side."""
    dtype = _dtype(draw(strategy_for("depth", depth, st.sampled_from(USUAL_DEPTHS))))
    count = draw(side("channels", CHANNELS if channels is None else channels, 4, 4))
    height, width = draw(side("rows", rows, 20, 70)), draw(side("cols", cols, 70, 300))
    margins = strategy_for("margin", margin, st.one_of(st.integers(0, 3), st.integers(0, 33)))
    top, left, right, bottom = sides = [draw(margins) for _ in range(4)]
    if min(sides) < 0:
        raise InvalidArgument(f"`margin` must not be negative, as {min(sides)} is")
    shape = top + height + bottom, left + width + right, count
    parent = values.values(0, dtype, "ordinary", 0, int(np.prod(shape))).reshape(shape).copy()
    roi = parent[top : top + height, left : left + width].view(Roi)
    roi[:] = draw_pixels(draw, dtype, roi.shape, pixels)
    roi.parent, roi.top, roi.left = parent, top, left
    return roi
