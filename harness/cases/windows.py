"""Cases for operations in which each result depends on a window of pixels: halos, borders and parent images."""

from collections.abc import Iterator

import numpy as np

from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.layout import Geometry, Margins
from clconform.harness.cases.parameters import edge, edge_count
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.shapes import DISTINCT
from clconform.harness.cases.values import edge_values
from clconform.reference.operands import Params

_SEVERAL_GROUPS = (9, 35)  # work-groups of the usual shape meet inside it, and the last are part full
_TWO_GROUPS_EACH_WAY, _WIDE_REACH = (5, 17), 3  # a simulator takes seconds over a wide window in a larger image
_MORE_THAN_RUN_AT_ONCE = (1024, 1024)  # the largest GPUs hold about 300,000 work items at a time
# A parent that is thinner than most halos, one that holds them, and two with the ROI in a corner.
_PARENTS = (Margins(1, 4, 4, 1), Margins(9, 36, 36, 9), Margins(above=2, left=8), Margins(right=8, below=2))


def _edge_indexes(factory: CaseFactory) -> range:
    if factory.limits.few_params:
        return range(factory.own_edge, factory.own_edge + 1)
    return range(edge_count(factory.variant, factory.limits, every_channel=False))


def _with_edge(factory: CaseFactory, geometry: Geometry, index: int) -> tuple[Geometry, Params]:
    return geometry, factory.params(geometry, edge(index))


def _reach(factory: CaseFactory, index: int) -> int:
    return factory.reach(factory.params(factory.geometry(*_SEVERAL_GROUPS), edge(index)))


def edges(factory: CaseFactory) -> Iterator[Recipe]:
    """Each edge of the parameters on an image of several work-groups, and on one smaller than most windows."""
    indexes, pixel = _edge_indexes(factory), factory.variant.src
    reaches = {}
    for index in indexes:
        reaches[index] = _reach(factory, index)
        size = _SEVERAL_GROUPS if reaches[index] <= _WIDE_REACH else _TWO_GROUPS_EACH_WAY
        geometry = factory.geometry(*size, factory.pick(_PARENTS))
        yield factory.recipe(*_with_edge(factory, geometry, index), mask=255, ranges=DISTINCT)
        tiny = factory.geometry(1 + factory.below(3), 1 + factory.below(3))
        yield factory.recipe(*_with_edge(factory, tiny, index), mask=255, ranges=DISTINCT)
    # The largest window, full of the largest values, overflows an accumulator that is too narrow.
    info = np.finfo(pixel.dtype) if pixel.is_float else np.iinfo(pixel.dtype)
    for limit in (info.max, info.min) if info.min else (info.max,):
        flat = _with_edge(factory, factory.geometry(2, 2, Margins()), max(reaches, key=reaches.__getitem__))
        yield factory.recipe(*flat, [np.array([limit], pixel.dtype)], mask=255)
    yield _edge_values(factory, indexes[0])


def _edge_values(factory: CaseFactory, index: int) -> Recipe:
    """Each edge value fills a patch of 3 x 3 pixels, and below that stands alone among ones."""
    pixel = factory.variant.src
    values = edge_values(pixel.dtype)
    geometry, params = _with_edge(factory, factory.geometry(8, 4 * len(values)), index)
    rows, cols = factory.variant.operands[0][0].size(geometry.rows, geometry.cols, params)
    tiles = np.ones((8, len(values), 4, pixel.channels), pixel.dtype)
    tiles[:3, :, :3], tiles[5, :, 1] = values[:, None, None], values[:, None]
    source = tiles.reshape(8, -1, pixel.channels).take(np.arange(rows), 0, mode="wrap")
    return factory.recipe(geometry, params, [source.take(np.arange(cols), 1, mode="wrap")], mask=255)


def large_in_place(factory: CaseFactory) -> Iterator[Recipe]:
    """In a small image, a GPU may read every window before it writes any result. Here some items must start late."""
    if factory.aliases:
        geometry = factory.geometry(*_MORE_THAN_RUN_AT_ONCE, in_place=True)
        yield factory.recipe(*_with_edge(factory, geometry, _edge_indexes(factory)[0]), mask=255, ranges=DISTINCT)


def _two_spots(factory: CaseFactory, index: int) -> Recipe:
    """A bright and a dark pixel in a flat image show where a window ends. In noise, wide windows all look alike."""
    pixel, reach = factory.variant.src, _reach(factory, index)
    geometry, params = _with_edge(factory, factory.geometry(2 * reach + 5, 2 * reach + 19, Margins()), index)
    rows, cols = factory.variant.operands[0][0].size(geometry.rows, geometry.cols, params)
    source = np.full((rows, cols, pixel.channels), 64, pixel.dtype)
    source[rows // 2, cols // 2 - 1], source[rows // 2, cols // 2 + 1] = 127, 1
    return factory.recipe(geometry, params, [source], mask=255)


def thorough(factory: CaseFactory) -> Iterator[Recipe]:
    """Each edge of the parameters on images that a border must cross more than once, and inside each parent."""
    for index in _edge_indexes(factory):
        yield _two_spots(factory, index)
        sizes = [(side, 5 - side, Margins()) for side in range(1, 5)]
        for rows, cols, margins in [*sizes, *((3, 4, parent) for parent in _PARENTS)]:
            yield factory.recipe(*_with_edge(factory, factory.geometry(rows, cols, margins), index), ranges=DISTINCT)
