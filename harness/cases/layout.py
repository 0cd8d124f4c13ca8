"""Where each image lies in its buffer."""

from functools import lru_cache
from typing import NamedTuple

from clconform.harness.cases.case import DEFAULT_WORK_GROUP, Buffer, Image
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.variant import Variant
from clconform.reference.operands import Border, Operand, Params, Role, Size
from clconform.reference.pixels import PixelType

# A buffer starts on a multiple of its device's alignment, so it can end where a page does only if its length is
# such a multiple too. This is the largest alignment among CPU drivers.
_PAGE_END_MULTIPLE = 512
_LONGEST_LEAD = 2**20
_MOST_SPARE_COLUMNS = 64  # in an image object, which has no step for a wider margin to test


class Margins(NamedTuple):
    """What surrounds a ROI: whole rows above and below, and alignment units for the rest."""

    above: int = 0
    left: int = 0
    right: int = 0
    below: int = 0
    guard: int = 0  # before and after the parent image
    # Bytes are put before the parent until the buffer's end can lie against an unreadable page.
    to_page_end: int = 0


class Geometry(NamedTuple):
    """Everything about a case but its values."""

    rows: int
    cols: int
    margins: tuple[Margins, ...]  # one for each operand
    alias: tuple[int, int] | None = None  # the positions of a destination and the source that it is
    noise: int | None = 0  # picks the bytes around the ROIs; None fills each buffer with one byte
    work_group: tuple[int, int] = DEFAULT_WORK_GROUP


def lay_out(variant: Variant, limits: Limits, geometry: Geometry, params: Params) -> tuple[list[Image], list[int]]:
    """The image of each operand, and the length of each buffer."""
    images: list[Image] = []
    lengths: list[int] = []
    shared: Margins | None = None
    for position, (operand, pixel) in enumerate(variant.operands):
        if geometry.alias and geometry.alias[0] == position:
            images.append(images[geometry.alias[1]]._replace(name=operand.name))
            continue
        size = operand.size(geometry.rows, geometry.cols, params)
        margins = geometry.margins[position]
        if operand.name in limits.same_step:
            shared = shared or margins
            # Each unit of the shared padding is `word_size` pixels, whatever the size of those.
            scale = limits.word_size * pixel.size // limits.unit(pixel)
            margins = margins._replace(left=shared.left * scale, right=shared.right * scale)
        image, length = _place(operand, Buffer(len(lengths)), size, pixel, margins, limits)
        images.append(image)
        lengths.append(length)
    return images, lengths


@lru_cache(4096)
def _lead_to_page_end(length: int, grain: int) -> int:
    leads = range(0, min(_PAGE_END_MULTIPLE * grain, _LONGEST_LEAD), grain)
    return next((lead for lead in leads if (length + lead) % _PAGE_END_MULTIPLE == 0), 0)


def _place(
    operand: Operand, buffer: Buffer, size: Size, pixel: PixelType, margins: Margins, limits: Limits
) -> tuple[Image, int]:
    (rows, cols), name, storage = size, operand.name, limits.storage_of(operand.name)
    if storage == "planar":
        step = cols * pixel.dtype.itemsize
        return Image(name, buffer, 0, step, rows, cols, pixel, storage=storage), rows * cols * pixel.size
    if storage == "image":
        is_larger = limits.larger_destinations and operand.role is Role.OUT
        border = Border(bottom=margins.below, right=min(margins.right, _MOST_SPARE_COLUMNS)) if is_larger else Border()
        step = (cols + border.right) * pixel.size
        return Image(name, buffer, 0, step, rows, cols, pixel, border, storage), (rows + border.bottom) * step
    if storage != "roi":
        margins = Margins(right=margins.left + margins.right) if storage == "pitched" else Margins()
    above, left, right, below, guard, to_page_end = margins
    unit = limits.unit(pixel)
    step = cols * pixel.size + (left + right) * unit
    before = after = guard * unit
    if limits.align == "matrix":  # nothing lies outside a matrix, so the guard becomes rows of it
        above, below, before, after = above - (-before // step), below - (-after // step), 0, 0
    length = before + (above + rows + below) * step + after
    if to_page_end:
        grain = step if limits.align == "matrix" else unit
        lead = _lead_to_page_end(length % _PAGE_END_MULTIPLE, grain)
        above, before = (above + lead // step, 0) if limits.align == "matrix" else (above, before + lead)
        length += lead
    border = Border(above, below, left * unit // pixel.size, right * unit // pixel.size)
    return Image(name, buffer, before + above * step + left * unit, step, rows, cols, pixel, border, storage), length
