"""Turns the keywords that narrow a strategy into strategies, and draws pixels."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument
from hypothesis.extra.numpy import from_dtype

from clconform.harness.cases import values
from clconform.reference.depths import Array, DType

# A keyword is one value, a list, tuple or range to choose from, or a strategy.
Narrowing = Any
_LONGEST_LIST = 24
_SIMPLEST_FIRST = sorted(values.VALUE_RANGES, key=lambda name: name != "small")
_NOISE = st.tuples(st.sampled_from(_SIMPLEST_FIRST), st.integers(0, 2**13))


def strategy_for(name: str, given: Narrowing, default: st.SearchStrategy[Any]) -> st.SearchStrategy[Any]:
    if given is None:
        return default
    if isinstance(given, st.SearchStrategy):
        return given
    if not (choices := listed(given)):
        raise InvalidArgument(f"`{name}` leaves nothing to choose from")
    return st.sampled_from(choices)


def listed(given: Narrowing) -> Sequence[Any]:
    return given if isinstance(given, list | tuple | range) else [given]


def side(name: str, given: Narrowing, usual: int, rare: int) -> st.SearchStrategy[int]:
    def checked(length: object) -> int:
        if not isinstance(length, int | np.integer) or length < 1:
            raise InvalidArgument(f"`{name}` must be a whole number of at least 1, not {length!r}")
        return int(length)

    default = st.one_of(st.integers(1, 8), st.integers(1, usual), st.integers(1, rare))
    return strategy_for(name, given, default).map(checked)


def _lists(elements: st.SearchStrategy[Any]) -> st.SearchStrategy[list[Any]]:
    return st.lists(elements, min_size=1, max_size=_LONGEST_LIST)


@cache
def _usual_lists(dtype: DType) -> st.SearchStrategy[list[Any]]:
    return _lists(st.one_of(from_dtype(dtype), st.sampled_from(values.edge_values(dtype).tolist())))


def draw_pixels(draw: st.DrawFn, dtype: DType, shape: tuple[int, ...], elements: Narrowing = None) -> Array:
    """Either a short list of values over and over, which shrinks well, or noise, in which no pixel is like the next."""
    is_noise = elements is None and draw(st.sampled_from((False, True)))
    # The list is drawn for noise too, or Hypothesis would take noise for the simpler choice and shrink toward it.
    numbers = draw(_usual_lists(dtype) if elements is None else _lists(strategy_for("pixels", elements, st.nothing())))
    if is_noise:
        value_range, start = draw(_NOISE)
        return values.values(0, dtype, value_range, start, math.prod(shape)).reshape(shape)
    try:
        with np.errstate(over="ignore"):
            return values.filling(np.array(numbers, dtype), shape)
    except (OverflowError, ValueError, TypeError) as error:
        raise InvalidArgument(f"`pixels` gave a value that {dtype} cannot hold: {error}") from None
