"""The code paths that one source can be compiled with."""

from typing import NamedTuple

from clconform.harness.api import Variant


class CodePath(NamedTuple):
    rows: int  # per work item
    lanes: int = 0  # channels per work item; 0 for one whole pixel
    aligned: bool = False


PATHS = {
    "": CodePath(1),
    "rows4": CodePath(4),
    "vec2": CodePath(1, 2),
    "vec4": CodePath(2, 4),
    "vec8": CodePath(1, 8),
    "vec16": CodePath(3, 16),
    "aligned": CodePath(2, 4, aligned=True),
}
PIXEL_PATHS = ("", "rows4")
VECTOR_PATHS = (*PIXEL_PATHS, "vec2", "vec4", "vec8", "vec16")


def lanes(variant: Variant) -> int:
    return PATHS[variant.path].lanes or variant.src.channels


def items_across(variant: Variant, cols: int) -> int:
    """Work items for a row of `cols` pixels. An aligned path may start up to a vector early."""
    width = lanes(variant)
    return -(-(cols * variant.src.channels + PATHS[variant.path].aligned * (width - 1)) // width)
