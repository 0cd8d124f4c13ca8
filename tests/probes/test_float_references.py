"""The references for floats, held against mpmath and exact fractions."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from mpmath import mp, mpf

from clconform.kernels.probes import inputs
from clconform.reference.builtins.answers import REFERENCE_ERROR, ROUNDINGS, Claims
from clconform.reference.builtins.c_types import ELEMENTS, FLOATS
from clconform.reference.builtins.maths import CURVES
from clconform.reference.builtins.rows import Overload
from clconform.reference.builtins.table import FUNCTIONS
from clconform.reference.depths import C_TYPES

INF, NAN = math.inf, math.nan
TRUE = {
    **{name: getattr(mpmath, name) for name in CURVES if hasattr(mpmath, name)},
    **{
        f"{name}pi": lambda *x, name=name: getattr(mpmath, name)(*x) / mp.pi
        for name in ("acos", "asin", "atan", "atan2")
    },
    "cbrt": lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)),
    "exp2": lambda x: 2**x,
    "exp10": lambda x: 10**x,
    "log2": lambda x: mpmath.log(x, 2),
    "pow": mpmath.power,
    "pown": mpmath.power,
    "powr": mpmath.power,
    "rootn": lambda x, n: mpmath.sign(x) * abs(x) ** (1 / n),
    "rsqrt": lambda x: 1 / mpmath.sqrt(x),
    "tanpi": lambda x: mpmath.sinpi(x) / mpmath.cospi(x),
    "tgamma": mpmath.gamma,
    "lgamma": lambda x: mpmath.loggamma(x).real,
    "degrees": mpmath.degrees,
    "radians": mpmath.radians,
    "operator_divide": lambda x, y: x / y,
}


def sample(name, element, count=96):
    row, overload = FUNCTIONS[name], Overload(element, 1, "")
    arguments = row.operands(overload)[0]
    spans = row.spans or [inputs.USUAL_SPAN] * 3
    domains = tuple(inputs.Domain(each.type.dtype, span) for each, span in zip(arguments, spans, strict=False))
    operands = [column[:: inputs.BLOCK // count, None] for column in inputs.drawn_values(domains, inputs.BLOCK, 1)]
    return operands, row.answers(overload, operands, Claims())


def answers(name, element, *values, claims=None, width=1):
    row, overload = FUNCTIONS[name], Overload(element, width, "")
    arguments = row.operands(overload)[0]
    operands = [np.array(value, each.type.dtype).reshape(1, -1) for value, each in zip(values, arguments, strict=True)]
    return row.answers(overload, operands, claims or Claims())


def accepts(answer, value):
    return bool(answer.accepted.contains(np.array(value, answer.accepted.lo.dtype).reshape(1, -1)).all())


@pytest.mark.parametrize("name", sorted(TRUE))
def test_true_values_are_as_good_as_the_bounds_assume(name):
    assert TRUE.keys() >= CURVES.keys()
    compared = 0
    for element in FLOATS:
        operands, [answer] = sample(name, element)
        tolerance = answer.tolerance
        if tolerance is None:  # it is correctly rounded, which another test covers
            continue
        usable = np.isfinite(np.hstack([*operands, tolerance.nearest, tolerance.rest])).all(axis=1)
        for index in np.flatnonzero(usable & (tolerance.nearest[:, 0] != 0) & (np.hstack(operands) != 0).all(axis=1)):
            values = [float(each[index, 0]) for each in operands]
            if name in ("erf", "erfc", "expm1", "tanh") and abs(values[0]) > 1e6:  # too slow for mpmath, and flat
                values[0] = math.copysign(1e6, values[0])
            with mp.workprec(160):
                true = TRUE[name](*map(mpf, values))
                off = (true - tolerance.nearest[index, 0]) / tolerance.unit[index, 0] - tolerance.rest[index, 0]
            assert abs(off) < REFERENCE_ERROR, (element, values)
            compared += 1
    assert compared > 30


def rounded(exact, dtype, mode="rte"):
    """A fraction as a float of that type."""
    info = np.finfo(dtype)
    if exact == 0:
        return 0.0
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    exponent -= Fraction(2) ** exponent > abs(exact)
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    result = {"rte": round, "rtz": math.trunc, "rtp": math.ceil, "rtn": math.floor}[mode](exact / step) * step
    if abs(result) <= Fraction(float(info.max)):
        return float(result)
    stays_finite = mode == "rtz" or mode == ("rtn" if exact > 0 else "rtp")
    return (float(info.max) if stays_finite else INF) * (1 if exact > 0 else -1)


EXACT = {
    "operator_add": lambda x, y: x + y,
    "operator_subtract": lambda x, y: x - y,
    "operator_multiply": lambda x, y: x * y,
    "fma": lambda x, y, z: x * y + z,
    "fdim": lambda x, y: max(x - y, Fraction(0)),
    "fmod": lambda x, y: x - y * math.trunc(x / y),
    "remainder": lambda x, y: x - y * round(x / y),
    "ldexp": lambda x, n: x * Fraction(2) ** max(-5000, min(5000, int(n))),
    "round": lambda x: Fraction(math.floor(abs(x) + Fraction(1, 2))) * (1 if x > 0 else -1),
    "rint": lambda x: Fraction(round(x)),
    "modf": lambda x: x - math.trunc(x),
    "maxmag": lambda x, y: max(x, y, key=lambda each: (abs(each), each)),
    "minmag": lambda x, y: min(x, y, key=lambda each: (abs(each), each)),
}


def finite_calls(operands):
    for index in np.flatnonzero((np.isfinite(np.hstack(operands)) & (np.hstack(operands) != 0)).all(axis=1)):
        yield index, [Fraction(each[index, 0].item()) for each in operands]


@pytest.mark.parametrize("element", FLOATS)
def test_exact_functions_are_rounded_once(element):
    rules = EXACT | ({"operator_divide": lambda x, y: x / y} if element == "double" else {})
    for name, rule in rules.items():
        operands, [answer, *_] = sample(name, element, 192)
        for index, values in finite_calls(operands):
            assert answer.accepted.lo[index, 0] == rounded(rule(*values), C_TYPES[element]), (name, values)


@pytest.mark.parametrize("element", FLOATS)
def test_remquo_keeps_seven_bits_of_the_quotient(element):
    operands, [_, answer] = sample("remquo", element, 384)
    for index, (x, y) in finite_calls(operands):
        assert answer.accepted.lo[index, 0] == abs(round(x / y)) % 128 * (1 if x / y > 0 else -1)


@pytest.mark.parametrize("mode", ROUNDINGS)
def test_conversions_round_as_they_say(mode):
    whole = {"rte": round, "rtz": math.trunc, "rtp": math.ceil, "rtn": math.floor}[mode]
    for source in ELEMENTS:
        for target in ELEMENTS:
            dtype = C_TYPES[target]
            operands, [answer] = sample(f"convert_{target}{'' if target in FLOATS else '_sat'}_{mode}", source, 48)
            for index, [x] in finite_calls(operands):
                limits = None if target in FLOATS else np.iinfo(dtype)
                wanted = max(limits.min, min(limits.max, whole(x))) if limits else rounded(x, dtype, mode)
                assert answer.accepted.lo[index, 0].item() == wanted, (source, target, x)


@pytest.mark.parametrize("element", FLOATS)
@pytest.mark.parametrize(
    ("name", "operands", "result"),
    [
        ("acospi", [1], 0.0),
        ("asinpi", [-0.0], -0.0),
        ("atanpi", [-INF], -0.5),
        ("atan2pi", [-0.0, -0.0], -1),
        ("atan2pi", [INF, -INF], 0.75),
        ("atan2pi", [-3, 0], -0.5),
        ("ceil", [-0.5], -0.0),
        ("cospi", [-2.5], 0.0),
        ("exp10", [0], 1),
        ("fdim", [1, NAN], NAN),
        ("fmod", [0, NAN], NAN),
        ("fract", [-INF], -0.0),
        ("hypot", [INF, NAN], INF),
        ("hypot", [-3, 0], 3),
        ("lgamma", [2], 0.0),
        ("log2", [1], 0.0),
        ("modf", [-INF], -0.0),
        ("pow", [-0.0, -INF], INF),
        ("pow", [-0.0, 0.5], 0.0),
        ("pow", [1, NAN], 1),
        ("pow", [-1, INF], 1),
        ("pown", [NAN, 0], 1),
        ("pown", [-0.0, -3], -INF),
        ("powr", [0, 0], NAN),
        ("powr", [1, INF], NAN),
        ("powr", [-0.0, -3], INF),
        ("remainder", [3, INF], 3),
        ("remainder", [-4, 2], -0.0),
        ("rootn", [-0.0, -3], -INF),
        ("rootn", [-0.0, 2], 0.0),
        ("rootn", [-4, 2], NAN),
        ("rootn", [4, 0], NAN),
        ("round", [-0.25], -0.0),
        ("sinpi", [-3], -0.0),
        ("sinpi", [3], 0.0),
        ("tanpi", [3], -0.0),
        ("tanpi", [-0.5], -INF),
        ("tanpi", [2.5], INF),
        ("tgamma", [-0.0], -INF),
    ],
)
def test_a_prescribed_result_is_the_only_one(name, operands, result, element):
    answer, dtype = answers(name, element, *operands)[0], C_TYPES[element]
    value = dtype.type(result)
    others = [0.0] if math.isnan(result) else [-value, np.nextafter(value, dtype.type(2)), NAN]
    assert accepts(answer, value)
    assert not any(accepts(answer, other) for other in others)


def test_a_bound_reaches_as_far_as_it_says_and_no_further():
    [answer], nearest = answers("exp", "float", 1), np.float32(math.e)  # which lies 0.35 ULP below e
    steps = [step for step in range(-6, 7) if accepts(answer, nearest + step * np.spacing(nearest))]
    assert steps == [-2, -1, 0, 1, 2, 3]
    [embedded] = answers("exp", "float", 1, claims=Claims(embedded=True))
    assert accepts(embedded, nearest + 4 * np.spacing(nearest))


def test_only_a_device_that_says_so_may_flush():
    tiny, flushing = 1e-40, Claims(flushes=frozenset([C_TYPES["float"]]))
    for name, operands, flushed in (
        ("log", [tiny], -INF),
        ("operator_multiply", [1e-20, 1e-20], -0.0),
        ("ceil", [tiny], 0),
    ):
        assert not accepts(answers(name, "float", *operands)[0], flushed)
        assert accepts(answers(name, "float", *operands, claims=flushing)[0], flushed)
    assert not accepts(answers("operator_add", "float", tiny, 1, claims=flushing)[0], 0)


def test_geometric_functions_do_not_overflow_on_the_way():
    assert accepts(answers("length", "float", [3e30, 4e30], width=2)[0], 5e30)
    assert not accepts(answers("length", "float", [3e30, 4e30], width=2)[0], INF)
    assert accepts(answers("normalize", "double", [-INF, 7, INF, INF], width=4)[0], np.array([-1, 0, 1, 1]) / 3**0.5)
    assert accepts(answers("cross", "float", [1, 0, 0, 9], [0, 1, 0, 9], width=4)[0], [0, 0, 1, 0])
