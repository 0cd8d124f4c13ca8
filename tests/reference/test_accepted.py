"""The set of right answers, and what is measured against it."""

import numpy as np
import pytest
from sample_cases import recipes

from clconform.harness.cases.coverage import Coverage
from clconform.harness.cases.variant import variants_of
from clconform.harness.oracles.model import ModelOracle
from clconform.reference.accuracy.accepted import Accepted, saturate
from clconform.reference.accuracy.interval import Interval
from clconform.reference.accuracy.traits import IEEE, Traits
from clconform.reference.catalogue import CATALOGUE, FAMILIES
from clconform.reference.operation import Maths, as_accepted
from clconform.reference.pixels import signatures
from tests.reference.helpers import F32, accepts, f32, model, stepped


def u8(*numbers):
    return np.array(numbers, np.uint8)


def test_saturate():
    floats = np.array([0.5, 1.5, -2.5, 2**31 - 0.5, -1e300, np.inf, np.nan])
    assert saturate(floats, np.dtype(np.int32)).tolist() == [0, 2, -2, 2**31 - 1, -(2**31), 2**31 - 1, 0]
    assert saturate(f32(2**31), np.dtype(np.int32)).tolist() == [2**31 - 1]
    assert saturate(np.array([-1, 256], np.int16), np.dtype(np.uint8)).tolist() == [0, 255]


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        (np.array([2.0**63, -1e19, 2.0**63 - 1024, np.nan]), np.int64, [2**63 - 1, -(2**63), 2**63 - 1024, 0]),
        (np.array([2.0**64, -1, 2.0**63]), np.uint64, [2**64 - 1, 0, 2**63]),
        (np.array([2**64 - 1, 2**53 + 1], np.uint64), np.int64, [2**63 - 1, 2**53 + 1]),
        (np.array([-1, 2**63 - 1]), np.uint64, [0, 2**63 - 1]),
        (np.array([-1, 2**70], object), np.uint64, [0, 2**64 - 1]),
        (f32(2**32, -1, 2.5), np.uint32, [2**32 - 1, 0, 2]),
        (np.array([65519.99, 65520, 1 + 2**-11 + 2**-40]), np.float16, [65504, np.inf, 1 + 2**-10]),
        (np.array([1 + 2**-11], np.longdouble) + 2.0**-60, np.float16, [1 + 2**-10]),
    ],
)
def test_saturate_is_exact_for_wide_and_half_types(values, dtype, expected):
    assert saturate(values, np.dtype(dtype)).tolist() == expected


def test_a_64_bit_integer_is_read_between_two_doubles():
    accepted = Interval.of(np.array([2**53 + 1]), np.dtype(float), IEEE).stored(np.dtype(np.int64))
    assert accepts(accepted, 2**53 - 1, 2**53, 2**53 + 2, 2**53 + 3) == [False, True, True, False]


@pytest.mark.parametrize(
    ("answer", "depth", "right", "wrong"),
    [
        (Accepted.exactly(np.array([300])) | Accepted.exactly(f32(2.5)), "8U", [255, 2], [44, 3]),
        (Accepted.exactly(np.array([3], np.int32)) | Accepted.exactly(7), "32F", [3, 7], [4e-45]),
        (Accepted.exactly(f32(np.nan)), "8U", [0], [1]),
        (Accepted.exactly(np.array([True])), "16S", [1], [0]),
        (Accepted.anything(np.array([True]), u8(1)), "16S", [-5, 300], []),
    ],
)
def test_an_answer_takes_the_destinations_type(answer, depth, right, wrong):
    [accepted] = as_accepted(answer, signatures([depth], [1])[0])
    assert accepts(accepted, *right, *wrong) == [True] * len(right) + [False] * len(wrong)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "not NoneType"),
        (np.array(["1"]), "must hold numbers"),
        ((u8(1), u8(1)), "one answer for each destination: 1, not 2"),
        (Accepted.same_bits(f32(1)), "4-byte elements"),
        (Accepted.exactly(u8(1, 2)) | Accepted.exactly(u8(1, 2, 3)), "has a part of shape"),
    ],
)
def test_a_bad_answer_is_named(answer, message):
    with pytest.raises(ValueError, match=message):
        as_accepted(answer, signatures(["8U"], [1])[0])


def test_zeros_have_signs_and_nans_do_not():
    assert accepts(Accepted.exactly(f32(0.0)), 0.0, -0.0) == [True, False]
    assert accepts(Accepted(f32(-0.0), f32(0.0)), 0.0, -0.0, 1e-45) == [True, True, False]
    assert accepts(Accepted.exactly(f32(np.nan)), np.nan, -np.nan, np.inf) == [True, True, False]
    assert accepts(Accepted(f32(-np.nan), f32(np.nan)), np.nan, 0, np.inf) == [True, False, False]


def test_same_bits_tells_nans_apart():
    accepted = Accepted.same_bits(f32(np.nan, np.nan))
    assert accepted.contains(f32(np.nan, -np.nan)).tolist() == [True, False]


def test_alternatives_leave_out_what_lies_between():
    accepted = Accepted(u8(1), u8(2)) | Accepted.exactly(u8(5)) | Accepted.exactly(u8(7))
    assert [n for n in range(256) if accepts(accepted, n) == [True]] == [1, 2, 5, 7]
    assert len(list(accepted.alternatives())) == 3
    assert not accepted.is_exact


def test_rows_cuts_every_part():
    whole = Accepted(f32(1, 3), f32(2, 4), np.array([False, True]), f32(1, 4)) | Accepted.exactly(f32(8, 9))
    second = whole.rows(slice(1, 2))
    assert accepts(second, 1, 3.5, 8, 9, np.nan) == [False, True, False, True, True]
    assert second.best.tolist() == [4]
    assert Accepted.exactly(u8(1, 2)).rows(slice(1)).is_exact


@pytest.mark.parametrize("values", [u8(3, 3), f32(3, 3)], ids=["8U", "32F"])
def test_anything(values):
    accepted = Accepted.anything(np.array([True, False]), values)
    assert accepted.unchecked().tolist() == accepted.contains(values + 1).tolist() == [True, False]


def test_nan_to_an_integer_other_than_zero_is_a_deviation():
    accepted = model("convert", f32(np.nan, np.nan, 1), to=np.uint8)
    assert accepted.contains(u8(0, 255, 255)).tolist() == [True, True, False]
    assert accepted.deviations(u8(0, 255, 255)).tolist() == [False, True, False]


def test_worst_error_comes_with_the_bound_on_the_same_side():
    ones = f32(1, 1, 1)
    accepted = Accepted(stepped(ones, -2), stepped(ones, 5), ideal=ones)
    actual = np.concatenate([stepped(f32(1), 4), stepped(f32(1), -3), f32(np.inf)])
    assert accepted.worst_error(ones, None) == (0, 0)
    assert accepted.worst_error(actual, None) == (4, 5)
    assert accepted.worst_error(actual, np.array([False, True, True])) == (3, 2)


def test_worst_error_spans_a_whole_type():
    huge = np.array([np.finfo(np.float64).max])
    assert Accepted.exactly(huge).worst_error(-huge, None)[0] == pytest.approx(2**64 - 2**53)
    assert Accepted.exactly(np.array([-128], np.int8)).worst_error(np.array([127], np.int8), None) == (255, 0)


def test_another_right_answer_is_no_error():
    assert model("phase_degrees", f32(1), f32(-1e-20)).worst_error(np.zeros(1, F32), None) == (0, 0)


def answers(operation, signature, traits, coverage):
    cases = [
        recipe.case() for recipe in recipes(next(variants_of(operation, signature)), coverage=coverage, examples=4)
    ]
    for expectation in ModelOracle(Maths.of(signature, traits)).expect(cases):
        for band in expectation:
            yield from band.answers.accepted


@pytest.mark.parametrize("traits", [IEEE, Traits(denormals=False)], ids=["IEEE", "flushing"])
@pytest.mark.parametrize("family", FAMILIES)
def test_rejected_values_are_rejected_and_few_elements_are_unchecked(family, traits):
    for operation in (each for each in CATALOGUE.values() if each.family == family and not each.masked):
        signatures = operation.signatures
        unchecked = total = 0
        for signature in signatures[:: 61 if len(signatures) > 100 else 4 if len(signatures) > 6 else 1]:
            for accepted in answers(operation, signature, traits, Coverage.EDGES):
                assert not (accepted.contains(accepted.rejected_values()) & ~accepted.unchecked()).any()
                # A NaN stored in an integer is still watched, for deviations.
                watched = accepted.may_be_nan & (accepted.lo == accepted.hi)
                unchecked += np.count_nonzero(accepted.unchecked() & ~watched)
                total += accepted.lo.size
        # These cases are full of overflows and denormal divisors, which ordinary images are not.
        assert unchecked <= total / 20, operation.name
