"""The error bounds of the built-in functions, against mpmath."""

import operator
from functools import partial

import mpmath
import numpy as np
import pytest

from clconform.reference.accuracy import functions
from clconform.reference.accuracy.interval import Interval
from clconform.reference.accuracy.traits import IEEE, Traits
from tests.reference.helpers import F32, F64, FLOATS, accepts, drawn, f32, model, stepped

EMBEDDED = Traits(embedded=True)
# The rule, the true function, and the specification's ULP for float, embedded float and double.
RULES = {
    "divide": (operator.truediv, operator.truediv, (2.5, 3, 0.5)),
    "sqrt": (functions.sqrt, mpmath.sqrt, (3, 4, 0.5)),
    "exp": (functions.exp, mpmath.exp, (3, 4, 3)),
    "log": (functions.log, mpmath.log, (3, 4, 3)),
    "sin": (functions.sin, mpmath.sin, (4, 4, 4)),
    "cos": (functions.cos, mpmath.cos, (4, 4, 4)),
    "hypot": (functions.hypot, mpmath.hypot, (4, 4, 4)),
    "atan2": (functions.atan2, mpmath.atan2, (6, 6, 6)),
    "pow": (functions.power, mpmath.power, (16, 16, 16)),
}
# The model adds 1/256 ULP for NumPy's own error, which is at most as much again.
MARGIN = 2 / 256


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workprec(200):
        yield


def operands(name, dtype):
    ordinary, extreme = drawn(dtype, 200, 3, "ordinary"), drawn(dtype, 200, 3, "extreme")
    wide, unit = np.concatenate([ordinary, extreme[extreme != 0]]), drawn(dtype, 200, 4, "unit")
    return {
        "divide": [ordinary, unit],
        "sqrt": [np.abs(wide)],
        "exp": [(unit - 0.55) * (190 if dtype == F32 else 1350)],  # down into the denormals
        "log": [np.concatenate([np.abs(wide), 1 + unit / 1024 + 1 / 1024])],
        "hypot": [wide, wide[::-1].copy()],
        "atan2": [wide, wide[::-1].copy()],
        "pow": [np.abs(ordinary), unit * 10 - 5],
    }.get(name, [wide])


def error_in_ulps(value, truth, nudge):
    """The ULP is that of a number `nudge` of an ULP larger than the truth, which matters at a power of two."""
    info = np.finfo(value.dtype)
    exponent = max(mpmath.frexp(truth * (1 + mpmath.mpf(float(info.eps)) * nudge))[1] - 1, info.minexp)
    return abs(mpmath.mpf(float(value)) - truth) / mpmath.ldexp(1, exponent - info.nmant)


@pytest.mark.parametrize(("column", "dtype", "traits"), [(0, F32, IEEE), (1, F32, EMBEDDED), (2, F64, EMBEDDED)])
@pytest.mark.parametrize("name", RULES)
def test_the_last_float_in_the_bound_is_accepted_and_the_next_is_not(name, column, dtype, traits):
    rule, function, bounds = RULES[name]
    inputs = operands(name, dtype)
    accepted = rule(*(Interval.of(x, dtype, traits) for x in inputs)).stored(dtype)
    truths = [function(*(mpmath.mpf(float(x)) for x in row)) for row in zip(*inputs, strict=True)]
    for last, direction in ((accepted.lo, -1), (accepted.hi, 1)):
        beyond = stepped(last, direction)
        assert accepted.contains(last).all()
        assert not accepted.contains(beyond).any()
        # Within NumPy's own error of a power of two, the model may be unable to tell the side.
        assert max(map(partial(error_in_ulps, nudge=MARGIN / 256), last, truths)) <= bounds[column] + MARGIN
        assert min(map(partial(error_in_ulps, nudge=-1e-30), beyond, truths)) > bounds[column]


@pytest.mark.parametrize(
    ("name", "inputs", "result", "floats_below", "floats_above"),
    [
        ("divide", [1, 1], 1, 2, 1),
        ("divide", [-3, 12], -0.25, 1, 2),
        ("sqrt", [16], 4, 3, 1),
        ("pow", [2, 3], 8, 16, 8),
        ("cos", [1e-20], 1, 4, 2),
        ("sin", [2**-60], 2**-60, 4, 2),
        ("atan2", [2**-60, 1], 2**-60, 6, 3),
        ("exp", [-1e-20], 1, 3, 1),
        ("exp", [1e-20], 1, 6, 3),  # just above 1, so the larger gap counts
        ("hypot", [1, 1e-20], 1, 8, 4),
    ],
)
def test_the_ulp_of_a_power_of_two_is_the_gap_below_it(name, inputs, result, floats_below, floats_above):
    accepted = RULES[name][0](*(Interval.of(f32(x), F32, IEEE) for x in inputs)).stored(F32)
    assert (accepted.lo, accepted.hi) == (stepped(f32(result), -floats_below), stepped(f32(result), floats_above))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(
    ("name", "x", "params", "result"),
    [
        ("exp", 0.0, {}, 1.0),
        ("exp", -np.inf, {}, 0.0),
        ("exp", 1e4, {}, np.inf),
        ("log", 1.0, {}, 0.0),
        ("log", -0.0, {}, -np.inf),
        ("log", -1.0, {}, np.nan),
        ("sqrt", -0.0, {}, -0.0),
        ("sqrt", -1.0, {}, np.nan),
        ("sqrt", np.inf, {}, np.inf),
        ("pow", 1.0, {"power": 10.25}, 1.0),
        ("pow", 1.0, {"power": 8.0, "calls": ["pow"]}, 1.0),
        ("pow", 1.0, {"power": 0.0}, 1.0),
        ("pow", np.nan, {"power": 0.0}, 1.0),
        ("pow", -0.0, {"power": 0.5}, 0.0),
        ("pow", -0.0, {"power": -3.0}, -np.inf),
        ("pow", -np.inf, {"power": 0.5}, np.inf),
        ("pow", -2.0, {"power": 2.5}, np.nan),
    ],
)
def test_prescribed_results_get_no_tolerance(name, x, params, result, dtype):
    accepted = model(name, np.array([x], dtype), **params)
    wanted = np.array([result], dtype)
    near = np.concatenate([stepped(wanted, 1), stepped(wanted, -1), -wanted, [0.5, np.nan]], dtype=dtype)
    others = [each for each in near if str(each) != str(wanted[0])]
    assert accepts(accepted, result) == [True]
    assert not any(accepts(accepted, *others))


def test_a_whole_power_of_one_may_have_the_error_of_pown():
    one = np.ones(1, np.float32)
    assert accepts(model("pow", one, power=8.0), *stepped(one, 1), *stepped(one, 17)) == [True, False]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(("rule", "function"), [(functions.sin, mpmath.sin), (functions.cos, mpmath.cos)])
def test_a_wave_over_an_interval_includes_its_peaks(rule, function, dtype):
    starts = drawn(dtype, 60, 5, "unit") * 20 - 10
    ends = starts + np.logspace(-5, 1, len(starts), dtype=dtype)
    result = rule(Interval.of(starts, dtype, IEEE) | Interval.of(ends, dtype, IEEE))
    for start, end, lo, hi in zip(*(x.tolist() for x in (starts, ends, result.lo, result.hi)), strict=True):
        turning = [k * mpmath.pi / 2 for k in range(-7, 14) if start <= k * mpmath.pi / 2 <= end]
        reached = [function(x) for x in (start, end, *turning)]
        slack = (end - start) ** 2 / 8 + 8 * float(np.finfo(dtype).eps)
        assert min(reached) - slack <= lo < min(reached)
        assert max(reached) < hi <= max(reached) + slack
