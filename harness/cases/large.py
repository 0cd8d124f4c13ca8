"""Cases that a simulator cannot afford: many tiles, real picture sizes, and indices that overflow 8 to 24 bits."""

import math
from collections.abc import Iterator
from dataclasses import replace

from clconform.harness.cases.case import Image
from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.layout import Geometry, Margins
from clconform.harness.cases.parameters import edge
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.shapes import AT_END, AT_START, DISTINCT, STRIPES, TELLING

_TILE_SIDES = (8, 16, 32, 64, 128)
_PICTURES = ((480, 640), (720, 1280), (1080, 1080), (1080, 1920))
_MOST_BYTES = 100 * 2**20  # in the case with the highest indices


def _large(factory: CaseFactory, geometry: Geometry) -> Recipe:
    return factory.recipe(geometry, factory.modest_params(geometry), mask=STRIPES)


def _usual_images(factory: CaseFactory, rows: int, cols: int) -> list[Image]:
    """The images of a case of this size with the simplest parameters, since drawn ones may change their sizes."""
    recipe = factory.recipe(factory.geometry(rows, cols))
    return replace(recipe, params=factory.params(recipe.geometry, edge(0))).images


def tiles(factory: CaseFactory) -> Iterator[Recipe]:
    """Each small width again, and then sizes at which tiles end."""
    for cols in range(1, 71):
        # A misplaced pixel is often right by chance (in a comparison, half the time), so there are many rows.
        yield factory.recipe(factory.geometry(24, cols), mask=STRIPES)
        # With 128 bytes to a column, even a buffer that has no offset can end where a page does.
        yield factory.recipe(factory.geometry(128 if cols < 4 else 1 + cols % 2, cols, AT_END), mask=255)
    for rows in range(3, 21):
        yield factory.recipe(factory.geometry(rows, 128 if rows < 6 else 1 + rows % 5, AT_END), mask=255)
    sizes: list[tuple[int, int]] = []
    for side in (2**power + step for power in range(5, 11) for step in (-1, 0, 1)):
        sizes += [(3, side), (side, 3)]
    for tile in _TILE_SIDES:
        sizes += [(tile + step, tile + step) for step in (-1, 0, 1)]
    # Whole multiples of the tiles and their neighbours, square and not, with odd and even counts of tiles.
    sizes += [(48, 48), (96, 96), (95, 97), (97, 95), (64, 96), (96, 64), (128, 33), (192, 320), (256, 256)]
    for index, size in enumerate(sizes):
        margins = (None, None, AT_START, AT_END)[index % 4]
        yield factory.recipe(factory.geometry(*size, margins), mask=STRIPES, ranges=factory.pick(TELLING))
    for size in ((64, 64), (259, 263)) if factory.aliases else ():
        yield factory.recipe(factory.geometry(*size, in_place=True), ranges=DISTINCT)


def narrow_indices(factory: CaseFactory) -> Iterator[Recipe]:
    """Rows, columns, steps and offsets past 2^16 and 2^18, and byte offsets past 2^24."""
    yield _large(factory, factory.geometry(259, 263))
    # Hundreds of pixels lie past each limit, because a mask or saturation can hide a few dozen. The step stays
    # below 2^23 bytes, the range of mad24, which leaves the widest pixels just short of 2^18 columns.
    widest = min(300_007, 2**23 // max(pixel.size for _, pixel in factory.variant.operands) - 2**10)
    scale = max(image.cols for image in _usual_images(factory, 1, 2**10)) // 2**10
    yield _large(factory, factory.geometry(2, widest // max(scale, 1)))
    yield _large(factory, factory.geometry(widest // max(scale, 1), 1, Margins(right=1)))
    # The first row starts past 2^24. Then the last starts three steps, an odd number over 2^24, after the first.
    yield _spread(factory, rows=3, step=2**16, offset=2**24)
    yield _spread(factory, rows=4, step=2**24 // 3, offset=0)
    if factory.limits.long_steps:
        yield _spread(factory, rows=2, step=2**24, offset=0)


def _spread(factory: CaseFactory, rows: int, step: int, offset: int) -> Recipe:
    """A small ROI whose steps and offsets are a little over those given.

    Each is an odd number of alignment units, so that losing its low bit shows as well as losing its high ones.
    """
    geometry = factory.geometry(rows, 67, Margins(right=step))
    params, margins = factory.modest_params(geometry), []
    for position, (operand, pixel) in enumerate(factory.variant.operands):
        height, width = operand.size(geometry.rows, geometry.cols, params)
        unit = factory.limits.unit(pixel)
        row_units, left = width * pixel.size // unit, 3 + 2 * position
        # An operand with far more rows than the case gets a shorter step, and so spans about as many bytes.
        own_step = step if height <= 4 * rows else step * rows // (height - 1)
        step_units = (own_step // unit + row_units + 2 * left) | 1
        above = 2 * math.ceil(offset / (2 * step_units * unit))  # even, as `left` is odd
        margins.append(Margins(above, left, right=step_units - row_units - left))
    return factory.recipe(geometry._replace(margins=tuple(margins)), params, mask=STRIPES)


def _side_for(factory: CaseFactory, size: float) -> int:
    """The side of a square case whose buffers come to `size` bytes."""
    geometry = factory.geometry(1000, 1000, AT_START)
    measured = Recipe(factory.variant, factory.limits, geometry, factory.modest_params(geometry), ())
    return int(1000 * math.sqrt(size / measured.size))


def pictures(factory: CaseFactory, every_size: bool = True) -> Iterator[Recipe]:
    """Common video sizes, and then one image whose indices pass 2^23, the range of mad24.

    Without `every_size` there is one video size, and the last is left out if no image has indices.
    """
    most = _side_for(factory, _MOST_BYTES) ** 2
    # Some operations count their size in blocks of several pixels.
    first, *_ = _usual_images(factory, 64, 64)
    block = max(first.cols // 64, 1)
    for index, (rows, cols) in enumerate(_PICTURES if every_size else _PICTURES[-1:]):
        yield _large(factory, factory.geometry(rows // block, cols // block, None if index % 2 else AT_END))
    if not every_size and all(factory.limits.storage_of(each.name) == "image" for each, _ in factory.variant.operands):
        return
    # It is the pixels' indices that pass 2^24 or 2^23 where that fits, and else the elements'.
    counts = [count // block**2 for count in (2**24, 2**23, 2**23 // factory.variant.src.channels)]
    side = math.isqrt(next((count for count in counts if count <= most), counts[-1])) + 8
    yield _large(factory, factory.geometry(side, side | 1, Margins(left=1)))


def largest(factory: CaseFactory, size: int) -> Recipe:
    """A square image whose buffers come to about `size` bytes."""
    side = _side_for(factory, 0.9 * size)
    return _large(factory, factory.geometry(side, side | 1, Margins(1, 1, 2, 1, 1)))
