"""Hypothesis strategies for the parts of a case, and a way to draw from them that a seed repeats."""

import math
import random
from collections.abc import Iterator

from hypothesis import given, settings
from hypothesis import strategies as st

from clconform.harness.cases.layout import Margins
from clconform.harness.cases.values import RELATIONS, VALUE_RANGES


def drawn_from[T](strategy: st.SearchStrategy[T], stream: random.Random) -> Iterator[T]:
    """Values without end. `fuzz_one_input` remembers nothing from one draw to the next, so memory stays flat.

    `@seed` would not do: Hypothesis then mixes in constants from whatever modules happen to be imported.
    """
    drawn: list[T] = []

    # On a CI machine `derandomize` is on by default, which parses our source and leaves a .hypothesis folder.
    @settings(database=None, deadline=None, derandomize=False)
    @given(strategy)
    def collect(one: T) -> None:
        drawn.append(one)

    while True:
        collect.hypothesis.fuzz_one_input(stream.randbytes(4096))  # type: ignore[attr-defined]
        yield from drawn
        drawn.clear()


def sizes(rows: int, cols: int) -> st.SearchStrategy[tuple[int, int]]:
    """Up to these, and often much smaller."""
    return st.tuples(
        st.one_of(st.integers(1, 3), st.integers(1, rows // 2), st.integers(1, rows)),
        st.one_of(st.integers(1, 8), st.integers(1, cols // 2), st.integers(1, cols)),
    )


_zero = st.just(0)
_rows, _units = st.one_of(_zero, st.integers(1, 3)), st.one_of(_zero, st.integers(1, 4), st.integers(1, 33))
# Hypothesis shrinks the first of these most eagerly, so the ones that make the plainest examples come last.
MARGINS = st.builds(
    Margins,
    to_page_end=st.sampled_from((0, 0, 0, 1)),
    guard=st.one_of(_zero, st.integers(1, 67)),
    below=_rows,
    above=_rows,
    right=_units,
    left=_units,
)
WORK_GROUPS = st.one_of(
    st.tuples(st.sampled_from((1, 2, 4, 8, 16, 32, 64, 128)), st.sampled_from((1, 2, 4, 8, 16))),
    st.tuples(st.integers(1, 32), st.integers(1, 8)),
)
RANGES = st.tuples(st.sampled_from(VALUE_RANGES), st.sampled_from(VALUE_RANGES), st.sampled_from(RELATIONS))
NUMBERS = st.one_of(
    st.integers(-16, 16).map(float),
    st.integers(-600, 600).map(lambda n: n / 2),
    st.integers(-16, 16).map(lambda n: n / 8),
    st.integers(-2000, 2000).map(lambda n: n / 1000),
    st.integers(0, 1000).map(lambda n: n / 999),
    st.integers(-70000, 70000).map(float),
    st.tuples(st.integers(-(2**31), 2**31 - 1), st.integers(-50, 2)).map(lambda pair: math.ldexp(*pair)),
)
