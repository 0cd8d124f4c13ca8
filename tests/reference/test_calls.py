"""A kernel that is known to call a built-in gets that built-in's rule, and no latitude for other formulas."""

import numpy as np
import pytest

from clconform.reference.accuracy import rounding
from clconform.reference.accuracy.traits import Traits
from clconform.reference.operation import FIXED_ORDER, Maths
from clconform.reference.pixels import signatures
from tests.reference.helpers import F32, FLOATS, accepts, drawn, exact, f32, model, stepped


@pytest.mark.parametrize(
    ("name", "call", "a", "b", "params", "right", "other_formula"),
    [
        ("magnitude", "hypot", 3e19, 3e19, {}, 4.2426407e19, np.inf),
        ("magnitude", "hypot", 3e-30, 4e-30, {}, 5e-30, 0),
        ("min", "fmin", np.nan, 1, {}, 1, np.nan),
        ("max", "fmax", 1, np.nan, {}, 1, np.nan),
        ("add_weighted", "fma", 4097, 0, {"alpha": 4097.0, "beta": 1.0, "gamma": -(2.0**24)}, 8193, 8192),
        ("phase_degrees", "atan2", 1, 0, {}, 0, 360),
        ("phase_degrees", "atan2", 1, -1e-20, {}, 360, 0),
        ("multiply_scaled", FIXED_ORDER, 1e30, 1e20, {"scale": 2.0**-100}, 7.888609e19, np.inf),
    ],
)
def test_a_call_rules_out_other_formulas(name, call, a, b, params, right, other_formula):
    assert accepts(model(name, f32(a), f32(b), **params), right, other_formula) == [True, True]
    assert accepts(model(name, f32(a), f32(b), calls=[call], **params), right, other_formula) == [True, False]


def test_fmin_may_keep_a_signalling_nan():
    signalling = np.array([0x7F800001], np.int32).view(F32)
    assert accepts(model("min", signalling, f32(1), calls=["fmin"]), 1, np.nan) == [True, True]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_fma_is_correctly_rounded(dtype):
    a, b, c = (drawn(dtype, 3000, seed, "ordinary") for seed in range(3))
    # Cancellation, and a tiny term that breaks a tie, are what a second rounding gets wrong.
    c[:1000] = -(a * b)[:1000]
    a[1000:2000], b[1000:2000], c[1000:2000] = 1.5, 1 + np.arange(1000) * np.finfo(dtype).eps, c[1000:2000] * 1e-30
    result = rounding.fma(a, b, c)
    for x, y, z, nearest, down, up in zip(a, b, c, result.nearest, result.down(), result.up(), strict=True):
        truth = exact(x) * exact(y) + exact(z)
        assert exact(down) <= truth <= exact(up) <= exact(stepped(down, 1))
        assert abs(exact(nearest) - truth) == min(truth - exact(down), exact(up) - truth)


def test_cpu_opencv_shares_the_answers_unless_a_rule_for_kernels_matters():
    floats, whole = signatures(["32F", "8U"], [1])
    strict = Traits(denormals=False, nan_to_zero=True)
    assert Maths(floats, strict, F32).for_cpu_opencv() == Maths(floats, strict, F32)
    assert Maths(whole, strict, F32, frozenset(["fma"])).for_cpu_opencv() == Maths(whole, Traits(denormals=False), F32)
