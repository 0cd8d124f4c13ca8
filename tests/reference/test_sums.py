"""The rule for a sum in any order, against sums that are really added in many orders."""

from functools import reduce

import numpy as np
import pytest

from clconform.reference.accuracy.sums import Totals, sum_in_any_order
from clconform.reference.accuracy.traits import IEEE, Traits

FLOAT = np.dtype(np.float32)


def accepted(terms, traits=IEEE, **options):
    with np.errstate(all="ignore"):
        totals = Totals.of(terms, terms.dtype, lambda x: x.sum(axis=0))
        return sum_in_any_order(totals, len(terms), terms.dtype, traits, **options).stored(terms.dtype)


def as_tree(terms, add):
    half = len(terms) // 2
    return add(as_tree(terms[:half], add), as_tree(terms[half:], add)) if half else terms[0]


def flushed(x):
    return np.where(np.abs(x) < np.finfo(x.dtype).smallest_normal, 0, x)


@pytest.mark.parametrize(
    ("dtype", "flushes"), [(np.float32, False), (np.float32, True), (np.float64, False)], ids=["32F", "flushed", "64F"]
)
@pytest.mark.parametrize("count", [1, 2, 3, 25])
def test_every_order_is_accepted(dtype, flushes, count):
    random, info = np.random.default_rng(count), np.finfo(dtype)
    exponents = random.choice([info.minexp - 3, 0, 20, info.maxexp - 3], 4000) + random.integers(0, 4, (count, 4000))
    terms = np.ldexp(random.uniform(-0.99, 0.99, exponents.shape), exponents).astype(dtype)
    terms.flat[random.integers(0, terms.size, 90)] = [np.inf, -np.inf, np.nan] * 30
    rule = accepted(terms, Traits(denormals=not flushes))
    add = (lambda a, b: flushed(flushed(a) + flushed(b))) if flushes else np.add
    with np.errstate(all="ignore"):
        for order in (terms, np.sort(terms, axis=0), -np.sort(-terms, axis=0), random.permuted(terms, axis=0)):
            assert rule.contains(reduce(add, order)).all()
            assert rule.contains(as_tree(order, add)).all()


def test_the_bound_is_nearly_reached_and_no_more_is_allowed():
    # Each small term is just under half a unit in the last place of 1, so adding them to it in turn loses them all.
    terms = np.array([[1.0]] + [[2.0**-24 * 0.999]] * 40, FLOAT)
    assert accepted(terms).contains(reduce(np.add, terms)).all()
    assert not accepted(terms).contains(np.array([1 - 2.0**-23], FLOAT)).any()


def test_small_sums_of_whole_numbers_are_exact():
    rule = accepted(np.array([[2**22, 2**24], [-3, 1], [8, 1]], FLOAT), grain=1)
    assert rule.lo[0] == rule.hi[0] == 2**22 + 5
    assert rule.lo[1] <= 2**24 < rule.hi[1]


def test_infinities_and_nans_must_come_through():
    rule = accepted(np.array([[np.inf, np.inf, np.nan, 1], [1, -np.inf, 1, 1]], FLOAT))
    assert rule.contains(np.array([np.inf, np.nan, np.nan, 2], FLOAT)).all()
    assert not rule.contains(np.array([np.nan, np.inf, 1, np.nan], FLOAT)).any()
