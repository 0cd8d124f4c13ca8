"""Small cases that probe addressing: every little size, each misalignment, and work-group shapes."""

from collections.abc import Iterator

import numpy as np

from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.layout import Margins
from clconform.harness.cases.recipe import Recipe

# Every bit pattern is as likely as any other, so a misplaced pixel is unlikely to be right by chance.
DISTINCT = ("any", "any", "unrelated")
TELLING = (DISTINCT, ("ordinary", "small", "unrelated"), ("unit", "unit", "unrelated"))
# A mask that is misread shows only at its clear pixels, since the noise around it nearly always selects.
STRIPES = np.array([255, 255, 0, 255, 0, 255, 255], np.uint8)
# A stray read is seen only where it leaves the buffer. These ROIs start and end where their buffers do.
AT_START, AT_END = Margins(), Margins(to_page_end=1)
# Each differs from the default in width or height, and PoCL compiles again for each.
WORK_GROUPS = ((1, 1), (8, 8), (64, 1), (3, 7))


def edges(factory: CaseFactory) -> Iterator[Recipe]:
    """One pixel, one row and one column; exact-size buffers; in place; and plain masks."""
    yield factory.recipe(factory.geometry(1, 1, AT_START), mask=1)
    yield factory.recipe(factory.geometry(1, 37))
    yield factory.recipe(factory.geometry(11, 1))
    yield factory.recipe(factory.geometry(5, 19, AT_END), ranges=DISTINCT)
    for odd in (1, 0):
        for alias in factory.aliases:
            yield factory.recipe(factory.geometry(10 - odd, 36 - odd)._replace(alias=alias), ranges=DISTINCT)
    if factory.variant.has_mask:
        yield factory.recipe(factory.geometry(3, 21), mask=0)


def every_small_size(factory: CaseFactory) -> Iterator[Recipe]:
    """Every width to 70 and height to 20, each misalignment of each image on its own, and each mask byte."""
    masked = factory.variant.has_mask
    sizes = [(1 + cols % 3, cols) for cols in range(1, 71)] + [(rows, 1 + rows % 5) for rows in range(1, 21)]
    sizes += [(side, side) for side in (2, 3, 4, 5, 8, 16, 17)]
    for index, size in enumerate(dict.fromkeys(factory.limits.size_from(*size) for size in sizes)):
        yield factory.recipe(factory.geometry(*size, AT_START), mask=255, ranges=factory.pick(TELLING))
        geometry = factory.geometry(*size, in_place=index % 4 == 3)
        # Each pixel is selected once and masked off once, so that no fault at one size needs luck to show.
        for mask in (255, 0) if masked else (None,):
            yield factory.recipe(geometry, mask=mask, ranges=factory.pick(TELLING))
    for position in range(len(factory.variant.operands)):
        for moved in (Margins(left=1), Margins(left=2), Margins(left=3), Margins(right=1), Margins(above=1)):
            geometry = factory.geometry(3, 9, AT_START)
            margins = tuple(moved if i == position else plain for i, plain in enumerate(geometry.margins))
            yield factory.recipe(geometry._replace(margins=margins), mask=STRIPES, ranges=factory.pick(TELLING))
    if masked:
        yield factory.recipe(factory.geometry(8, 67), mask=np.arange(256, dtype=np.uint8), ranges=DISTINCT)


def work_groups(factory: CaseFactory, few_items: bool) -> Iterator[Recipe]:
    """Each shape on an image of several groups each way, whose last ones are part full."""
    rows, cols = (17, 67) if few_items else (37, 133)
    for shape in WORK_GROUPS:
        for in_place in (False, True) if factory.aliases else (False,):
            geometry = factory.geometry(rows, cols, in_place=in_place)._replace(work_group=shape)
            yield factory.recipe(geometry, mask=STRIPES, ranges=factory.pick(TELLING))
