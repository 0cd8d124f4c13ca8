"""Cases for operations in which many pixels meet in one result.

There, random pixels hide faults: one NaN settles a sum, and a lost pixel is seldom the largest. So most of these
images are flat, but for a few pixels that stand out.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.layout import Margins
from clconform.harness.cases.parameters import edge, edge_count
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.values import edge_values
from clconform.reference.accuracy.accepted import saturate
from clconform.reference.accuracy.rounding import bits
from clconform.reference.depths import Array
from clconform.reference.operands import Size

_SEVERAL_GROUPS = (13, 43)
_PAST_16_BITS = (257, 259)  # so many pixels overflow a 16-bit count, and a 32-bit sum of 16-bit values
_PAST_20_BITS = (1031, 1033)
_PAST_24_BITS = (4105, 4107)  # a float can no longer count these, and a 32-bit sum of bytes overflows
_MOST_BYTES = 100 * 2**20


def _recipe(factory: CaseFactory, size: Size, source: Array | Sequence[float], mask: int | Array = 255) -> Recipe:
    """With the simplest parameters, under which pixels are most likely to count."""
    geometry = factory.geometry(*size, Margins(left=1) if size[0] * size[1] > 2**20 else None)
    pixels = saturate(np.asarray(source), factory.variant.src.dtype)
    return factory.recipe(geometry, factory.params(geometry, edge(0)), [pixels], mask)


def _limits(factory: CaseFactory) -> tuple[float, float]:
    dtype = factory.variant.src.dtype
    info = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return float(info.min), float(info.max)


def _large_value(factory: CaseFactory) -> float:
    """The largest integer, or a float whose sums stay exact for long."""
    return 1 if factory.variant.src.is_float else _limits(factory)[1]


def _marked(factory: CaseFactory, size: Size, flat: int, marks: dict[float, int]) -> Recipe:
    """A flat image with some other values, each so far along its pixels, from 0 for the first to 1 for the last."""
    rows, cols = factory.limits.size_from(*size)
    pixels = np.full((rows * cols, factory.variant.src.channels), flat, np.uint8)
    for along, value in marks.items():
        pixels[round(along * (len(pixels) - 1))] = value
    return _recipe(factory, size, pixels)


def _ties(factory: CaseFactory, size: Size, first: float) -> Recipe:
    """The least and the greatest value both occur many times, from `first` on."""
    alongs = [first + (1 - first) * factory.below(1000) / 999 for _ in range(24)]
    return _marked(factory, size, 2, {along: (1, 100)[index % 2] for index, along in enumerate(alongs)})


def small(factory: CaseFactory) -> Iterator[Recipe]:
    """Constant images, ties, extremes at each end, and a mask that selects one pixel."""
    for value in dict.fromkeys((0, 1, *_limits(factory))):
        yield _recipe(factory, _SEVERAL_GROUPS, [value])
    yield _marked(factory, _SEVERAL_GROUPS, 2, {0: 100, 1: 0})
    yield _marked(factory, _SEVERAL_GROUPS, 0, {1: 100})
    yield _ties(factory, _SEVERAL_GROUPS, 0)
    if factory.variant.has_mask:
        last_alone = np.zeros(np.prod(factory.limits.size_from(*_SEVERAL_GROUPS)), np.uint8)
        last_alone[-1] = 1
        yield _recipe(factory, _SEVERAL_GROUPS, [3, 1, 4, 1, 5, 9, 2], last_alone)
        yield _recipe(factory, (2, 3), [_limits(factory)[1]], last_alone[-6:])
    yield from _around_parameters(factory)


def _around_parameters(factory: CaseFactory) -> Iterator[Recipe]:
    """Pixels at each real parameter's value and next to it, and spread evenly between those."""
    for index in range(edge_count(factory.variant, factory.limits, every_channel=False)):
        geometry = factory.geometry(*_SEVERAL_GROUPS)
        params = factory.params(geometry, edge(index))
        numbers = [each for each in params.values() if isinstance(each, float) and np.isfinite(each)]
        if numbers:
            dtype = factory.variant.src.dtype
            at = saturate(np.array(numbers), dtype)
            beside = [(bits(at) + step).view(dtype) for step in (-1, 1)]
            between = saturate(min(numbers) + (max(numbers) - min(numbers)) * np.arange(241) / 240, dtype)
            pixels = np.repeat(np.concatenate([at, *beside, between]), factory.variant.src.channels)
            yield factory.recipe(geometry, params, [pixels], mask=255)


def each_edge_and_end(factory: CaseFactory) -> Iterator[Recipe]:
    """Each edge value with no other to hide it, and at each small size a last pixel that stands out."""
    dtype, channels = factory.variant.src.dtype, factory.variant.src.channels
    for value in edge_values(dtype):
        yield _recipe(factory, (2, 3), np.array([value]))
        yield _recipe(factory, (1, 5), np.repeat(np.array([2, value, 1, value, 3], dtype), channels))
    for size in [*((1 + cols % 3, cols) for cols in range(1, 71)), *((rows, 3) for rows in range(4, 21))]:
        yield _marked(factory, size, 2, {factory.below(100) / 100: 100, 1: 0})
    for _ in range(8):
        yield _ties(factory, _SEVERAL_GROUPS, factory.below(50) / 100)


def many_groups(factory: CaseFactory) -> Iterator[Recipe]:
    """Every item hits one bin and one sum, and then the extremes lie in the last groups."""
    yield _recipe(factory, _PAST_16_BITS, [_large_value(factory)])
    yield _ties(factory, _PAST_16_BITS, 0.99)


def large(factory: CaseFactory) -> Iterator[Recipe]:
    """A last pixel that stands out where tiles and groups end, and the largest counts and sums."""
    sides = [2**power + step for power in range(7, 11) for step in (-1, 0, 1)]
    for size in [*((1, side) for side in sides), *((side, 1) for side in sides), (64, 64), (65, 129), (256, 256)]:
        yield _marked(factory, size, 2, {factory.below(100) / 100: 100, 1: 0})
    yield _ties(factory, _PAST_16_BITS, 0)
    if lowest := _limits(factory)[0]:
        yield _recipe(factory, _PAST_16_BITS, [lowest])
    yield _marked(factory, _PAST_20_BITS, 0, {0.7: 3, 1: 100})
    if _recipe(factory, (1000, 1000), [0]).size * np.prod(_PAST_24_BITS) <= _MOST_BYTES * 1000**2:
        yield _recipe(factory, _PAST_24_BITS, [min(_large_value(factory), 255)])
