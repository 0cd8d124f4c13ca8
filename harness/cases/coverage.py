"""Which cases a test gets.

Fixed cases are the same in every run. Drawn ones come from Hypothesis, and change with the seed.
"""

from collections.abc import Iterator
from enum import Flag, auto
from functools import partial

from clconform.harness.cases import large, reductions, shapes, sweeps, windows
from clconform.harness.cases.draws import POOL_SIZE, fixed_draws, hypothesis_draws
from clconform.harness.cases.factory import CaseFactory, has_windows
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.variant import Variant
from clconform.reference.footprints import Reduction


class Coverage(Flag):
    """Which fixed cases run."""

    DRAWN_ONLY = 0
    EDGES = auto()  # edge shapes, and edge values in pairs
    SWEEPS = auto()  # whole 8- and 16-bit ranges, and the few large cases that every test of a kind needs
    THOROUGH = auto()  # every small size and misalignment, and each value in each channel
    WORK_GROUPS = auto()  # other work-group shapes
    LARGE = auto()  # many tiles, video sizes, very wide and tall images, long steps and far offsets
    DENSE = auto()  # all colours, and millions of floats
    EXTREME = auto()  # the largest image

    USUAL = EDGES | SWEEPS
    DEEP = USUAL | THOROUGH | WORK_GROUPS | LARGE
    SMALL = EDGES | THOROUGH | WORK_GROUPS  # all that an interpreter can afford


_FOR_REDUCTIONS = {
    Coverage.EDGES: reductions.small,
    Coverage.THOROUGH: reductions.each_edge_and_end,
    Coverage.SWEEPS: reductions.many_groups,
    Coverage.LARGE: reductions.large,
}


def fixed_cases(variant: Variant, limits: Limits, coverage: Coverage, largest: int = 0) -> Iterator[Recipe]:
    """Small cases come first. Each group has its own factory, so that none depends on which others run."""
    factory = partial(CaseFactory, variant, limits, fixed_draws())
    every_channel = Coverage.THOROUGH | Coverage.SWEEPS in coverage
    if Coverage.EDGES in coverage:
        yield from shapes.edges(factory("edge shapes"))
        if has_windows(variant):
            yield from windows.edges(factory("windows"))
        else:
            yield from sweeps.edges(factory("edge values"), every_channel)
    if Coverage.THOROUGH in coverage:
        yield from shapes.every_small_size(factory("sizes"))
        if has_windows(variant):
            yield from windows.thorough(factory("small images"))
    if Coverage.WORK_GROUPS in coverage:
        yield from shapes.work_groups(factory("work-groups"), few_items=Coverage.LARGE not in coverage)
    if Coverage.SWEEPS in coverage:
        yield from sweeps.whole_ranges(factory("sweeps"), every_channel)
        if has_windows(variant):
            yield from windows.large_in_place(factory("in place"))
    if every_channel:
        yield from sweeps.each_range(factory("ranges"), 8000)
    if Coverage.LARGE in coverage:
        yield from large.tiles(factory("tiles"))
        yield from large.narrow_indices(factory("indices"))
        # With no model, a case is run two or three times, and no row of its answer can stand for another.
        every_size = variant.operation.model is not None or Coverage.EXTREME in coverage
        yield from large.pictures(factory("pictures"), every_size)
    if isinstance(variant.operation.footprint, Reduction):
        for needed, cases in _FOR_REDUCTIONS.items():
            yield from cases(factory(f"reductions {needed.name}")) if needed in coverage else ()
    if Coverage.DENSE in coverage:
        yield from sweeps.dense(factory("dense"))
    if Coverage.EXTREME in coverage:
        yield large.largest(factory("largest"), largest)


def drawn_cases(variant: Variant, limits: Limits, seed: int, count: int) -> Iterator[Recipe]:
    """No draw is used twice, and a larger count adds cases after those of a smaller one."""
    for pool, first in enumerate(range(0, count, POOL_SIZE)):
        draws = hypothesis_draws(seed, pool)
        factory = CaseFactory(variant, limits, draws, f"drawn {pool}")
        start = factory.below(POOL_SIZE)
        for index in range(start, start + min(count - first, POOL_SIZE)):
            geometry = factory.geometry(*draws.sizes[index % POOL_SIZE], in_place=not factory.below(4))
            yield factory.recipe(geometry, ranges=factory.pick(draws.ranges))
