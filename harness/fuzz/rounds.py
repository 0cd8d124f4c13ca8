"""What Hypothesis draws for the search. A round is some dozens of cases for one test and work-group shape."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from hypothesis import strategies as st

from clconform.harness.cases.case import DEFAULT_WORK_GROUP
from clconform.harness.cases.draws import Draws
from clconform.harness.cases.factory import CaseFactory
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.parts import MARGINS, NUMBERS, RANGES, WORK_GROUPS, drawn_from
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.shapes import AT_END
from clconform.harness.cases.variant import Variant

_PLACEMENTS = 3  # each small size is tried with so many offsets, since a draw costs as much as a run
_SIMULATED_PIXELS = 2000


class Round(NamedTuple):
    operation: int  # these two are reduced to fit the tests that are on offer
    variant: int
    work_group: tuple[int, int]
    draws: Draws
    large: list[tuple[int, int]]


def _exactly(count: int, each: st.SearchStrategy[object]) -> st.SearchStrategy[list[object]]:
    return st.tuples(*[each] * count).map(list)


def _sizes(rows: int, cols: int) -> st.SearchStrategy[object]:
    # One number gives both sides, which halves the cost of drawing.
    return st.integers(0, rows * cols - 1).map(lambda number: (1 + number // cols, 1 + number % cols))


_INDEX = st.integers(0, 2**16)
# Most are narrow in one direction, so that many widths and heights can be tried in little time.
_SMALL = st.tuples(*[_sizes(3, 320)] * 16, *[_sizes(2, 1100)] * 4, *[_sizes(320, 5)] * 4, *[_sizes(40, 72)] * 8)
_LARGE = st.one_of(_sizes(160, 160), _sizes(160, 160), _sizes(700, 700), _sizes(6, 5000), _sizes(5000, 6))
_HUGE = st.integers(0, 39).flatmap(lambda chance: _exactly(int(chance == 1), _sizes(1500, 2500)))
_DRAWS = st.builds(
    Draws, st.integers(1, 2**31), _SMALL.map(list), _exactly(10, MARGINS), _exactly(4, RANGES), _exactly(6, NUMBERS)
)
_ROUNDS = st.builds(
    Round,
    _INDEX,
    _INDEX,
    st.one_of(st.just(DEFAULT_WORK_GROUP), WORK_GROUPS),
    _DRAWS,
    st.builds(lambda large, huge: [large, *huge], _LARGE, _HUGE),
)


def rounds(stream: random.Random) -> Iterator[Round]:
    return drawn_from(_ROUNDS, stream)


def factory_for(one: Round, variant: Variant, limits: Limits) -> CaseFactory:
    margins = [*one.draws.margins, AT_END]
    return CaseFactory(variant, limits, one.draws._replace(margins=margins), "search")


def recipes_of(one: Round, factory: CaseFactory, simulated: bool) -> Iterator[Recipe]:
    sizes = [(size, _PLACEMENTS) for size in one.draws.sizes] + [(size, 1) for size in one.large]
    if simulated:
        sizes = [((rows, cols), 1) for (rows, cols), _ in sizes[::2] if rows * cols <= _SIMULATED_PIXELS]
    for size, count in sizes:
        for _ in range(count):
            geometry = factory.geometry(*size, in_place=not factory.below(4))._replace(work_group=one.work_group)
            params = factory.modest_params(geometry) if size in one.large else None
            yield factory.recipe(geometry, params, ranges=factory.pick(one.draws.ranges))
