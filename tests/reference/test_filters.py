"""The filters' models, against exact arithmetic on windows that are cut out one at a time."""

import math
from fractions import Fraction

import numpy as np
import pytest

from clconform.reference.accuracy.traits import IEEE, Traits
from clconform.reference.allowances.allowance import Claim
from clconform.reference.allowances.opencv_cpu import CPU_ALLOWANCES
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.operands import Border, Region
from clconform.reference.operation import Maths
from tests.reference.helpers import drawn, signature_for, stepped

PAD_MODES = {"replicate": "edge", "reflect": "symmetric", "reflect101": "reflect", "constant": "constant"}
AROUND = Border(1, 3, 0, 2)  # the ROI is 3 x 4
SQUARE = {"window_rows": 3, "window_cols": 3, "anchor_row": 1, "anchor_col": 1, "border": "replicate", "isolated": 1}


def answer(name, source, traits=IEEE, **params):
    dtype = source.parent.dtype if isinstance(source, Region) else source.dtype
    maths = Maths.of(signature_for(name, [dtype], to=dtype), traits)
    return CATALOGUE[name].accepted(maths, [source], params)[0], maths


def image(rows, dtype):
    return Region(np.array(rows, dtype)[..., None], Border())


def windows(parent, size, anchor, border, isolated, **constant):
    """For each pixel of the ROI, its place and its window."""
    seen, (top, left) = (parent[1:4, :4], (0, 0)) if isolated else (parent, (AROUND.top, AROUND.left))
    padded = np.pad(seen[..., 0], 20, PAD_MODES[border], **constant)
    for row, col in np.ndindex(3, 4):
        y, x = 20 + top + row - anchor[0], 20 + left + col - anchor[1]
        yield (row, col, 0), padded[y : y + size[0], x : x + size[1]]


def bell(rows, cols, sigma):
    weights = [
        [math.exp(-((y - rows // 2) ** 2 + (x - cols // 2) ** 2) / (2 * sigma**2)) for x in range(cols)]
        for y in range(rows)
    ]
    return np.array(weights) / math.fsum(np.ravel(weights))


CORNER = {"window_rows": 2, "window_cols": 7, "anchor_row": 0, "anchor_col": 6}
UNEVEN = np.arange(-4, 10).reshape(2, 7) / 32
DOWNWARD = np.outer([-1, 0, 1], [1, 2, 1])
LINEAR = [
    ("box", CORNER, np.full((2, 7), Fraction(1, 14)), (0, 6)),
    ("box", {**CORNER, "window_rows": 11, "anchor_row": 9}, np.full((11, 7), Fraction(1, 77)), (9, 6)),
    ("gaussian", {"window_rows": 3, "window_cols": 5, "sigma": 0}, np.outer([1, 2, 1], [1, 4, 6, 4, 1]) / 64, (1, 2)),
    ("gaussian", {"window_rows": 7, "window_cols": 3, "sigma": 1.25}, bell(7, 3, 1.25), (3, 1)),
    ("gaussian", {"window_rows": 1, "window_cols": 11, "sigma": 0}, bell(1, 11, 2), (0, 5)),
    ("sobel", {"window": 3, "dx": 1, "dy": 0}, np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]), (1, 1)),
    ("sobel", {"window": 1, "dx": 0, "dy": 2}, np.array([[1], [-2], [1]]), (1, 0)),
    ("sobel", {"window": 5, "dx": 1, "dy": 2}, np.outer([1, 0, -2, 0, 1], [-1, -2, 0, 2, 1]), (2, 2)),
    ("sobel_scaled", {"window": 3, "dx": 0, "dy": 1, "scale": -0.25, "delta": 9.5}, DOWNWARD / -4, (1, 1)),
    ("filter2d", {**CORNER, "weights": UNEVEN, "delta": 2.5}, UNEVEN, (0, 6)),
]


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize(("name", "params", "weights", "anchor"), LINEAR, ids=[each[0] for each in LINEAR])
def test_a_linear_filter_accepts_the_exact_sum_and_little_else(name, params, weights, anchor, dtype):
    parent = drawn(dtype, 42, 0, "unit").reshape(7, 6, 1)
    for border, isolated in ((border, isolated) for border in PAD_MODES for isolated in (0, 1)):
        accepted, _ = answer(name, Region(parent, AROUND), border=border, isolated=isolated, **params)
        for place, window in windows(parent, weights.shape, anchor, border, isolated):
            terms = [
                Fraction(w) * Fraction(p)
                for w, p in zip(weights.ravel().tolist(), window.ravel().tolist(), strict=True)
            ]
            exact, low, high = sum(terms) + Fraction(params.get("delta", 0)), accepted.lo[place], accepted.hi[place]
            if dtype == np.float32:
                assert low <= np.float32(exact) <= high
                assert high - low <= 2.0**-15 * (sum(map(abs, terms)) + params.get("delta", 0))
            else:
                assert low <= np.clip(round(exact), np.iinfo(dtype).min, np.iinfo(dtype).max) <= high
                assert low == high or abs(exact % 1 - Fraction(1, 2)) < 0.005


SHAPES = {
    "rect": np.ones((5, 5)),
    "cross": np.array([[0, 0, 0, 1, 0], [1, 1, 1, 1, 1], *[[0, 0, 0, 1, 0]] * 3]),
    "ellipse": np.array([[0, 0, 1, 0, 0], *[[1, 1, 1, 1, 1]] * 3, [0, 0, 1, 0, 0]]),
}


@pytest.mark.parametrize("border", PAD_MODES)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("name", "choose", "loser"), [("erode", min, 32767), ("dilate", max, -32768)])
def test_morphology_takes_the_extreme_under_its_shape(name, choose, loser, shape, border):
    parent = drawn(np.int16, 42, 0, "any").reshape(7, 6, 1)
    params = {"window_rows": 5, "window_cols": 5, "anchor_row": 1, "anchor_col": 3, "shape": shape, "border": border}
    for isolated in (0, 1):
        accepted, _ = answer(name, Region(parent, AROUND), isolated=isolated, **params)
        assert accepted.is_exact
        constant = {"constant_values": loser} if border == "constant" else {}
        for place, window in windows(parent, (5, 5), (1, 3), border, isolated, **constant):
            assert accepted.lo[place] == choose(window[SHAPES[shape] == 1])


@pytest.mark.parametrize("side", [3, 5, 7])
def test_the_median_is_the_middle_value(side):
    parent = drawn(np.uint8, 42, 0, "any").reshape(7, 6, 1)
    accepted, _ = answer("median", parent[1:4, :4], window=side)
    for place, window in windows(parent, (side, side), (side // 2, side // 2), "replicate", isolated=1):
        assert accepted.lo[place] == accepted.hi[place] == np.median(window)


def test_a_nan_leaves_only_its_own_windows_unchecked():
    accepted, _ = answer("erode", image([[np.nan, 5, 4, 3, np.inf]], np.float32), shape="rect", **SQUARE)
    assert accepted.unchecked().ravel().tolist() == [True, True, False, False, False]


def test_a_denormal_may_be_flushed_only_on_a_device_that_flushes():
    source, zero = image([[1e-40, 1]], np.float32), np.zeros((1, 2, 1), np.float32)
    for name, params in (
        ("erode", {"shape": "rect"}),
        ("box", {"window_rows": 1, "window_cols": 1, "anchor_row": 0, "anchor_col": 0}),
    ):
        assert not answer(name, source, **SQUARE | params)[0].contains(zero)[0, 0]
        assert answer(name, source, Traits(denormals=False), **SQUARE | params)[0].contains(zero)[0, 0]


def test_a_sum_of_the_largest_floats_may_overflow_but_is_still_checked():
    source = image([[3e38]], np.float32)
    accepted, _ = answer("box", source, **SQUARE)
    results = (3e38, np.inf, stepped(np.float32(3e38), -200))
    assert [accepted.contains(np.full((1, 1, 1), each, np.float32)).item() for each in results] == [True, True, False]


@pytest.mark.parametrize(
    ("allowance", "name", "row", "dtype", "params", "excused", "not_excused"),
    [
        ("gaussian-fixed-point", "gaussian", [0, 65535, 0], np.uint16, {"sigma": 1.0}, 29614, 29615),
        ("gaussian-fixed-point", "gaussian", [0, 255, 0], np.uint8, {"sigma": 1.0}, 116, 117),
        ("box-fixed-point", "box", [0, 1, 0], np.uint8, {"window_rows": 1, "anchor_row": 0}, 1, 2),
        ("box-32s-in-single", "box", [2**27 + 1] * 3, np.int32, {}, 2**27, 2**27 + 32),
        ("box-running-sum", "box", [1, 1, 1, 1e10], np.float64, {}, 1 + 1e-6, 1 + 1e-4),
    ],
)
def test_an_allowance_is_narrow(allowance, name, row, dtype, params, excused, not_excused):
    [allowance] = [each for each in CPU_ALLOWANCES if each.name == allowance]
    source, params = image([row], dtype), SQUARE | params
    accepted, maths = answer(name, source, **params)
    verdicts = []
    for value in (excused, not_excused):
        actual = np.full_like(source.parent, value)
        claim = Claim(CATALOGUE[name], maths, [source], params, 0, accepted, actual, whole_source=source.parent)
        verdicts.append(allowance.excuses(claim)[0, 1, 0])
    assert verdicts == [True, False]
