"""Hypothesis strategies for the parts of a case."""

import math

from hypothesis import strategies as st

from clconform.harness.cases.layout import Margins
from clconform.harness.cases.values import RELATIONS, VALUE_RANGES


def sizes(rows: int, cols: int) -> st.SearchStrategy[tuple[int, int]]:
    """Up to these, and often much smaller."""
    return st.tuples(
        st.one_of(st.integers(1, 3), st.integers(1, rows // 2), st.integers(1, rows)),
        st.one_of(st.integers(1, 8), st.integers(1, cols // 2), st.integers(1, cols)),
    )


_zero = st.just(0)
_rows, _units = st.one_of(_zero, st.integers(1, 3)), st.one_of(_zero, st.integers(1, 4), st.integers(1, 33))
MARGINS = st.builds(Margins, _rows, _units, _units, _rows, st.one_of(_zero, st.integers(1, 67)))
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
