"""The models of sums, counts, extremes, histograms and integral images, against exact arithmetic and plain loops."""

import math
import tracemalloc
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from clconform.harness.cases.layout import Geometry, Margins
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.variant import Variant
from clconform.harness.oracles.model import ModelOracle
from clconform.reference.accuracy.traits import IEEE, Traits
from clconform.reference.allowances.allowance import Claim
from clconform.reference.allowances.opencv_cpu import CPU_ALLOWANCES
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.operation import FIXED_ORDER, Maths
from tests.reference.helpers import F32, FLOATS, drawn, exact, signature_for

FLUSHING = Traits(denormals=False)
DENORMAL = np.float32(1e-40)


def answers(name, a, mask=None, to=None, traits=IEEE, calls=(), **params):
    a = a if a.ndim == 3 else np.atleast_2d(a)[..., None]
    operation = CATALOGUE[name + "_masked" * (mask is not None)]
    label = signature_for(name, [a.dtype], a.shape[2], to).label
    [signature] = [each for each in operation.signatures if each.label == label]
    dst = signature.destinations[0]
    sources = [a] if mask is None else [a, np.array(mask, np.uint8).reshape(*a.shape[:2], 1)]
    if name in ("sum", "count_non_zero", "histogram"):
        sources.append(np.zeros((1, params.get("bins", 1), dst.channels), dst.dtype))
    return operation.accepted(replace(Maths.of(signature, traits), calls=frozenset(calls)), sources, params)


def takes(accepted, values):
    return bool(accepted.contains(np.array(values, accepted.lo.dtype).reshape(accepted.lo.shape)).all())


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32])
def test_an_integer_sum_is_exact_over_several_bands(dtype):
    a, mask = drawn(dtype, 300 * 301 * 2, 1, "extreme").reshape(300, 301, 2), drawn(np.uint8, 300 * 301, 2, "small")
    [accepted] = answers("sum", a, mask)
    assert accepted.is_exact
    assert accepted.lo.ravel().tolist() == [sum(a[..., c].ravel()[mask != 0].tolist()) for c in range(2)]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_float_sum_takes_any_order_but_not_a_lost_pixel(dtype):
    a = drawn(dtype, 500, 3, "unit") + 1
    [accepted] = answers("sum", a)
    for total in (np.cumsum(a)[-1], np.cumsum(np.sort(a))[-1], a.reshape(20, 25).sum(axis=0).sum(), math.fsum(a)):
        assert takes(accepted, total)
    assert not takes(accepted, a[1:].sum())


def test_a_float_sum_that_no_order_can_round_is_exact():
    a = drawn(F32, 200_000, 4, "small").reshape(400, 500)
    [accepted] = answers("sum", a)
    assert accepted.lo.item() == accepted.hi.item() == math.fsum(a.ravel())


def test_a_masked_off_nan_does_not_reach_the_sum():
    [accepted] = answers("sum", np.array([1, np.nan, 2], F32), [1, 0, 7])
    assert (takes(accepted, 3), takes(accepted, np.nan)) == (True, False)


@pytest.mark.parametrize(("traits", "counts"), [(IEEE, [4]), (FLUSHING, [3, 4])])
def test_nan_and_denormals_are_not_zero_but_minus_zero_is(traits, counts):
    [accepted] = answers("count_non_zero", np.array([0, -0.0, np.nan, DENORMAL, -1, np.inf], F32), traits=traits)
    assert [count for count in range(7) if takes(accepted, count)] == counts


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, F32])
def test_the_first_of_equal_extremes_counts_over_several_bands(dtype):
    a, mask = drawn(dtype, 400 * 401, 5, "small").reshape(400, 401), drawn(np.uint8, 400 * 401, 6, "small") > 20
    a[390, 7] = a[395, 2] = 100
    mask[[390 * 401 + 7, 395 * 401 + 2]] = True
    chosen = [(value, index) for index, value in enumerate(a.ravel().tolist()) if mask[index]]
    (least, first), (greatest, last) = min(chosen), max(chosen, key=lambda each: each[0])
    extremes, places = answers("min_max_loc", a, mask)
    assert takes(extremes, [least, greatest])
    assert places.is_exact
    assert places.lo.ravel().tolist() == [first % 401, first // 401, last % 401, last // 401]


def test_with_no_pixel_selected_the_extremes_are_zero_and_nowhere():
    extremes, places = answers("min_max_loc", np.array([5, 6], np.int16), [0, 0])
    assert (extremes.lo.ravel().tolist(), places.lo.ravel().tolist()) == ([0, 0], [-1] * 4)


@pytest.mark.parametrize(("calls", "is_open"), [((), True), (["isnan"], False)])
def test_a_nan_leaves_the_extremes_open_unless_the_kernel_tests_for_it(calls, is_open):
    extremes, places = answers("min_max_loc", np.array([np.nan, 2, 1], F32), calls=calls)
    assert takes(extremes, [1, 2])
    assert takes(places, [2, 0, 1, 0])
    assert takes(extremes, [np.nan, np.nan]) == takes(places, [0] * 4) == is_open


@pytest.mark.parametrize("traits", [IEEE, FLUSHING])
def test_only_a_device_that_flushes_may_take_a_denormal_for_the_minimum(traits):
    _, places = answers("min_max_loc", np.array([DENORMAL, 0, 1], F32), traits=traits)
    assert takes(places, [0, 0, 2, 0]) == (traits is FLUSHING)
    assert not takes(places, [1, 0, 0, 0])


@pytest.mark.parametrize("calls", [(), [FIXED_ORDER]])
@pytest.mark.parametrize(("bins", "low", "high"), [(7, 0.125, 0.875), (600, -3.5, 200.25), (1, 1.0, 2.0)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, F32])
def test_a_histogram_holds_the_exact_counts_and_is_open_only_at_the_edges_of_bins(dtype, bins, low, high, calls):
    a = np.concatenate([drawn(dtype, 700, 7, each) for each in ("unit", "small", "edges")])
    counts, near_an_edge = [0] * bins, 0
    for value in map(exact, a[np.isfinite(a)]):
        position = (value - Fraction(low)) * bins / (Fraction(high) - Fraction(low))
        near_an_edge += -1 < position < bins + 1 and abs(position - round(position)) < Fraction(bins, 10**6)
        if 0 <= position < bins:
            counts[math.floor(position)] += 1
    [accepted] = answers("histogram", a, calls=calls, channel=0, bins=bins, low=low, high=high)
    assert takes(accepted, counts)
    assert (accepted.hi - accepted.lo).sum() <= 2 * near_an_edge


@pytest.mark.parametrize(("dtype", "bins"), [(np.uint8, 256), (np.uint16, 65536)])
def test_a_histogram_with_a_bin_for_each_value_is_exact(dtype, bins):
    a = drawn(dtype, 3000, 8, "any").reshape(10, 100, 3)
    [accepted] = answers("histogram", a, channel=2, bins=bins, low=0.0, high=float(bins))
    assert (
        accepted.lo.ravel().tolist()
        == accepted.hi.ravel().tolist()
        == np.bincount(a[..., 2].ravel(), None, bins).tolist()
    )


def test_opencv_may_round_only_counts_that_a_float_cannot_hold():
    [allowance] = [each for each in CPU_ALLOWANCES if each.name == "histogram-in-single"]
    [accepted] = answers("histogram", np.zeros(1, np.uint8), channel=0, bins=3, low=0.0, high=3.0)
    counts = np.array([[[2**24 + 1], [2**24 + 1], [2**24 - 1]]], np.int32)
    actual = np.array([[[2**24], [2**24 + 4], [2**24]]], np.int32)
    claim = Claim(None, None, [], {}, 0, replace(accepted, lo=counts, hi=counts), actual)
    assert allowance.excuses(claim).ravel().tolist() == [True, False, False]


@pytest.mark.parametrize(("dtype", "to"), [(np.uint8, np.int32), (np.int16, np.float64), (F32, F32), (F32, np.float64)])
def test_an_integral_holds_the_exact_sums(dtype, to):
    a = drawn(dtype, 6 * 7 * 2, 9, "ordinary").reshape(6, 7, 2)
    [accepted] = answers("integral", a, to=to)
    sums = [float(sum(map(exact, a[:y, :x, c].ravel()))) for y, x, c in np.ndindex(7, 8, 2)]
    assert takes(accepted, sums)
    assert not takes(accepted, np.roll(sums, 2))


def expectation_of(name, label, rows, cols, pixels, **params):
    operation = CATALOGUE[name]
    [signature] = [each for each in operation.signatures if each.label == label]
    variant = Variant(operation, signature)
    inputs = [pixels, np.zeros((1, params.get("bins", 1), 1), variant.dst.dtype)][: len(variant.inputs)]
    case = Recipe(variant, Limits(), Geometry(rows, cols, (Margins(),) * 3), params, inputs).case()
    return case, lambda: ModelOracle(Maths.of(signature, IEEE)).expect([case])[0]


@pytest.mark.parametrize(("label", "dtype"), [("8UC1-to-32S", np.uint8), ("32FC1", F32)])
def test_an_integral_in_bands_is_the_one_made_whole(label, dtype):
    a = drawn(dtype, 600 * 500, 10, "small").reshape(600, 500, 1)
    a[300, 200] = 255 if dtype == np.uint8 else np.inf
    case, expect = expectation_of("integral", label, 600, 500, a)
    bands = [band.answers.accepted[0] for band in expect()]
    [whole] = answers("integral", a, to=case.dst.type.dtype)
    assert len(bands) > 2
    for bound in ("lo", "hi"):
        assert np.array_equal(np.concatenate([getattr(band, bound) for band in bands]), getattr(whole, bound))


@pytest.mark.parametrize(
    ("name", "params"),
    [("sum", {}), ("min_max_loc", {}), ("histogram", {"channel": 0, "bins": 9, "low": 0.0, "high": 1.0})],
)
def test_a_large_image_takes_the_model_less_memory_than_itself(name, params):
    case, expect = expectation_of(name, "32FC1", 2000, 2000, drawn(F32, 7 * 2000, 11).reshape(7, 2000, 1), **params)
    tracemalloc.start()
    list(expect())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < case.size
