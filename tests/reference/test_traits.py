"""A device's claims about its arithmetic loosen the model where they apply, and nowhere else."""

import numpy as np
import pytest

from clconform.reference.accuracy.traits import Traits
from tests.reference.helpers import F32, F64, accepts, f32, model, pairs, stepped

FLUSHING = Traits(denormals=False)
TO_ZERO = Traits(round_to_nearest=False, embedded=True)
FINITE_ONLY = Traits(inf_nan=False, embedded=True)
TINY, HUGE = np.finfo(F32).smallest_normal, np.finfo(F32).max


def flushed(values, sign):
    return np.where((np.abs(values) < TINY) & (values != 0), np.float32(sign * 0.0), values)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("add", np.add),
        ("subtract", np.subtract),
        ("multiply", np.multiply),
        ("divide", np.divide),
        ("min", np.fmin),
        ("max", np.fmax),
        ("magnitude", lambda a, b: np.sqrt(a * a + b * b)),
        ("phase_radians", lambda a, b: np.arctan2(b, a, dtype=F64) % (2 * np.pi)),
    ],
)
def test_inputs_and_outputs_may_each_be_flushed_to_either_zero(name, formula, sign):
    a, b = pairs(F32)
    accepted = model(name, a, b, traits=FLUSHING)
    for x in (a, flushed(a, sign)):
        for y in (b, flushed(b, sign)):
            result = formula(x, y).astype(F32)
            assert accepted.contains(result).all()
            assert accepted.contains(flushed(result, sign)).all()


@pytest.mark.parametrize(
    ("name", "a", "b", "right", "wrong"),
    [
        ("add", TINY / 2, TINY / 8, [TINY * 0.625, TINY / 2, TINY / 8, 0.0, -0.0], [TINY / 4, TINY * 0.5625]),
        ("multiply", TINY / 2, 2.0**100, [2.0**-27, 0.0, -0.0], [2.0**-28, TINY]),
        ("divide", 1, TINY / 2, [2.0**127, np.inf, -np.inf], [0, 1, HUGE, np.nan]),
        ("max", TINY / 2, -1, [TINY / 2, 0.0, -0.0], [TINY / 4]),
    ],
)
def test_nothing_between_the_flushed_and_the_unflushed_result_is_accepted(name, a, b, right, wrong):
    accepted = model(name, f32(a), f32(b), traits=FLUSHING)
    assert accepts(accepted, *right, *wrong) == [True] * len(right) + [False] * len(wrong)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("name", "params", "formula"),
    [
        ("divide_scaled", {"scale": 0.25}, lambda f, a, b: f(f(f(a) * 0.25) / f(b))),
        ("multiply_scaled", {"scale": 1024.0}, lambda f, a, b: f(f(f(a) * f(b)) * 1024)),
        ("magnitude", {}, lambda f, a, b: f(np.sqrt(f(f(f(a) * f(a)) + f(f(b) * f(b)))))),
        (
            "add_weighted",
            {"alpha": 0.75, "beta": -3.0, "gamma": float(TINY) / 4},
            lambda f, a, b: f(f(f(f(a) * 0.75) + f(f(b) * -3)) + f(np.full_like(a, TINY / 4))),
        ),
    ],
)
def test_each_step_of_a_formula_may_flush_or_not(name, params, formula, seed):
    random = np.random.default_rng(seed)

    def sometimes_flushed(values):
        return np.choose(random.integers(3, size=values.shape), [values, flushed(values, 1), flushed(values, -1)])

    near_tiny = (random.normal(size=(2, 2000)) * TINY).astype(F32)
    a, b = np.concatenate([pairs(F32), near_tiny], axis=1)
    assert model(name, a, b, traits=FLUSHING, **params).contains(formula(sometimes_flushed, a, b)).all()


def test_a_denormal_does_not_free_its_neighbours_zeros():
    accepted = model("multiply", f32(TINY / 2, -1), f32(1, 0), traits=FLUSHING)
    assert accepted.contains(f32(0, 0)).tolist() == [True, False]


def test_without_infinities_builtins_and_conversions_keep_their_edge_cases():
    assert accepts(model("exp", f32(np.inf), traits=FINITE_ONLY), np.inf, 5, np.nan) == [True, False, False]
    assert accepts(model("convert", f32(np.inf), to=np.uint8, traits=FINITE_ONLY), 255, 5) == [True, False]


def test_an_embedded_operator_may_give_plus_zero_but_a_builtin_may_not():
    embedded = Traits(embedded=True)
    assert accepts(model("multiply", f32(-1), f32(0), traits=embedded), -0.0, 0.0) == [True, True]
    assert accepts(model("multiply", f32(1), f32(0), traits=embedded), -0.0, 0.0) == [False, True]
    assert accepts(model("sqrt", f32(-0.0), traits=embedded), -0.0, 0.0) == [True, False]


def test_nan_saturates_to_zero_where_that_is_a_rule():
    accepted = model("multiply_mixed", f32(np.inf), f32(0), to=np.int16, traits=Traits(nan_to_zero=True))
    assert accepts(accepted, 0, 1, -32768) == [True, False, False]


def test_flushing_needs_the_claim():
    assert accepts(model("multiply", f32(TINY), f32(0.5)), TINY / 2, 0) == [True, False]
    assert accepts(model("multiply", f32(TINY), f32(0.5), traits=FLUSHING), TINY / 2, 0) == [True, True]
    assert accepts(model("multiply", f32(TINY), f32(1), traits=FLUSHING), TINY, 0) == [True, False]


def test_a_result_that_rounds_up_to_a_normal_number_may_be_flushed():
    product = model("multiply", f32(TINY), stepped(f32(1), -1), traits=FLUSHING)
    converted = model("convert", stepped(np.array([TINY], F64), -1), to=F32, traits=FLUSHING)
    assert accepts(product, TINY, 0) == accepts(converted, TINY, 0) == [True, True]


def test_a_flushed_denormal_may_compare_as_zero():
    assert accepts(model("compare_gt", f32(TINY / 2), f32(0)), 255, 0) == [True, False]
    assert accepts(model("compare_gt", f32(TINY / 2), f32(0), traits=FLUSHING), 255, 0, 1) == [True, True, False]
    assert accepts(model("compare_gt", f32(TINY), f32(0), traits=FLUSHING), 255, 0) == [True, False]


def test_a_flushed_coordinate_does_not_free_the_angle():
    accepted = model("phase_degrees", f32(-1), f32(TINY / 2), traits=FLUSHING)
    assert accepts(accepted, 180, -180, 0, 90, 181) == [True, False, False, False, False]


def test_moving_bits_flushes_nothing():
    assert accepts(model("flip_rows", f32(TINY / 2), traits=FLUSHING), TINY / 2, 0) == [True, False]


def test_rounding_to_zero():
    nudge = f32(np.finfo(F32).eps * 0.75)
    assert accepts(model("add", f32(1), nudge), 1) == [False]
    assert accepts(model("add", f32(1), nudge, traits=TO_ZERO), 1, stepped(f32(1), -1)[0]) == [True, False]
    assert accepts(model("add", f32(HUGE), f32(HUGE), traits=TO_ZERO), HUGE) == [True]
    assert accepts(model("magnitude", f32(1e30), f32(0), traits=TO_ZERO), np.sqrt(HUGE)) == [True]


def test_without_infinities_an_overflow_may_give_anything():
    a, b = f32(HUGE, np.inf, np.nan, 0, 1), f32(0.5, 1, 1, 0, 2)
    for accepted in (
        model("divide", a, b, traits=FINITE_ONLY),
        model("divide_mixed", a, b, to=np.uint8, traits=FINITE_ONLY),
    ):
        assert accepted.unchecked().tolist() == [True, True, True, True, False]
    assert model("compare_lt", a, b, traits=FINITE_ONLY).unchecked().tolist() == [False, False, True, False, False]


@pytest.mark.parametrize("name", ["add", "multiply", "divide", "magnitude", "phase_degrees", "compare_lt"])
def test_no_claim_loosens_doubles(name):
    weakest = Traits(denormals=False, round_to_nearest=False, inf_nan=False, embedded=True)
    strict, loose = (model(name, *pairs(F64), traits=traits) for traits in (Traits(), weakest))
    for one, other in zip(strict.alternatives(), loose.alternatives(), strict=True):
        for part in ("lo", "hi", "may_be_nan"):
            np.testing.assert_array_equal(getattr(one, part), getattr(other, part))
