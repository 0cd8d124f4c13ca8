"""Resizing, halving and warping, against exact arithmetic."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from clconform.reference.accuracy.traits import IEEE, Traits
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.operation import Maths
from tests.reference.helpers import drawn, signature_for

HALF = Fraction(1, 2)
DTYPES = [np.uint8, np.int16, np.float32, np.float64]
SIZES = [((3, 7), (5, 4)), ((6, 9), (2, 3)), ((1, 2), (3, 8)), ((5, 5), (1, 1)), ((4, 3), (4, 3))]
MATRICES = [[[0.7, -0.4, 1.3], [0.3, 0.9, -0.6]], [[1, 0, -0.5], [0, -1, 2]], [[3e9, 0, 1], [0, 0.25, 0]]]


def accepted(name, source, size, traits=IEEE, rows=slice(None), **params):
    maths = Maths.of(signature_for(name, [source.dtype], source.shape[2]), traits)
    return CATALOGUE[name].accepted(replace(maths, size=size, rows=rows), [source], params)[0]


def noise(dtype, size):
    return drawn(dtype, 2 * math.prod(size), 3, "ordinary").reshape(*size, 2)


def row(*values, dtype=np.float32):
    return np.array(values, dtype).reshape(1, -1, 1)


def exactly(source, size, weights_at, outside=None):
    """`weights_at(y, x)` gives each source row and column with its weight. Outside, the edge goes on or is a value."""
    result, (rows, cols, _) = np.empty((*size, source.shape[2]), object), source.shape
    for y, x, channel in np.ndindex(result.shape):
        result[y, x, channel] = 0
        for (i, down), (j, across) in product(*weights_at(y, x)):
            pixel = source[min(max(i, 0), rows - 1), min(max(j, 0), cols - 1), channel].item()
            is_inside = outside is None or (0 <= i < rows and 0 <= j < cols)
            result[y, x, channel] += down * across * Fraction(pixel if is_inside else outside)
    return np.vectorize(float if source.dtype.kind == "f" else round)(result).astype(source.dtype)


def between(place):
    return [(math.floor(place), 1 - place % 1), (math.floor(place) + 1, place % 1)]


def covered(start, end):
    return [(i, (min(i + 1, end) - max(i, start)) / (end - start)) for i in range(math.floor(start), math.ceil(end))]


def assert_holds_little_more_than(answer, truth, source):
    assert answer.contains(truth).all()
    width = answer.hi.astype(float) - answer.lo
    assert width.max() <= (1 if source.dtype.kind != "f" else 400 * np.finfo(source.dtype).eps * np.abs(source).max())


RESIZES = {
    "linear": lambda i, scale: between((i + HALF) * scale - HALF),
    "area": lambda i, scale: covered(i * scale, (i + 1) * scale),
    "nearest": lambda i, scale: [(math.floor(i * scale), 1)],
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", RESIZES)
def test_a_resize_holds_the_exact_result(kind, dtype):
    for before, after in SIZES:
        source, scales = noise(dtype, before), list(map(Fraction, before, after))
        truth = exactly(source, after, lambda *place, scales=scales: map(RESIZES[kind], place, scales))
        answer = accepted(f"resize_{kind}", source, after)
        assert_holds_little_more_than(answer, truth, source)
        assert accepted(f"resize_{kind}", source, after, rows=slice(after[0] - 1, None)).contains(truth[-1:]).all()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("border", ["constant", "replicate"])
@pytest.mark.parametrize(("kind", "weights"), [("linear", between), ("nearest", lambda place: [(round(place), 1)])])
def test_a_warp_holds_the_exact_result(kind, weights, border, dtype):
    source = noise(dtype, (6, 7))[1:5, 1:6]
    for matrix in np.array(MATRICES, np.float32).astype(float):

        def weights_at(y, x, matrix=matrix):
            return [weights(Fraction(a) * x + Fraction(b) * y + Fraction(c)) for a, b, c in matrix[::-1]]

        truth = exactly(source, (5, 6), weights_at, 9 if border == "constant" else None)
        answer = accepted(f"warp_affine_{kind}", source, (5, 6), matrix=matrix, border=border, scalar=(9, 9))
        assert_holds_little_more_than(answer, truth, source)
        assert not answer.unchecked().any()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("border", "mode"), [("reflect101", "reflect"), ("reflect", "symmetric"), ("replicate", "edge"), ("wrap", "wrap")]
)
def test_pyr_down_holds_the_exact_result(border, mode, dtype):
    def taps(i):
        return [(2 * i + tap, Fraction(math.comb(4, tap), 16)) for tap in range(5)]

    for size in ((1, 1), (2, 3), (7, 6)):
        source, halved = noise(dtype, size), ((size[0] + 1) // 2, (size[1] + 1) // 2)
        truth = exactly(np.pad(source, [(2, 2), (2, 2), (0, 0)], mode), halved, lambda y, x: (taps(y), taps(x)))
        assert_holds_little_more_than(accepted("pyr_down", source, halved, border=border), truth, source)


def takes(answer, column, *values):
    return [answer.contains(np.full_like(answer.lo, value))[0, column, 0] for value in values]


def test_pyr_down_rounds_a_half_up_or_to_even():
    def of(value):
        return accepted("pyr_down", row(0, value, dtype=np.uint8), (1, 1), border="reflect101")

    assert takes(of(5), 0, 2, 3) == [True, True]
    assert takes(of(3), 0, 1, 2) == [False, True]


def test_only_a_coordinate_on_a_pixels_edge_may_pick_either_side():
    ramp = row(*range(6), dtype=np.uint8)
    assert takes(accepted("resize_nearest", ramp, (1, 4)), 2, 1, 2, 3, 4) == [False, True, True, False]
    assert takes(accepted("resize_nearest", ramp, (1, 4)), 1, 0, 1, 2) == [False, True, False]
    assert all(accepted("resize_nearest", ramp, (1, cols)).is_exact for cols in (3, 6, 12))


def test_a_coordinates_error_grows_with_it_and_counts_only_where_pixels_differ():
    stripes = np.resize(np.array([0, 60000], np.uint16), (1, 3001, 1))
    answer = accepted("resize_linear", stripes, (1, 2000))
    width = answer.hi.astype(int) - answer.lo
    assert width[0, :10].max() <= 2 < 150 < width[0, -10:].max() < 250
    flat = accepted("resize_linear", np.full_like(stripes, 60000), (1, 2000))
    assert (flat.lo == flat.hi).all()


@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_a_special_value_spoils_the_means_that_it_has_weight_in(special):
    source = row(special, 1, 1, 1)
    assert takes(accepted("resize_linear", source, (1, 2)), 0, special, 1) == [True, False]
    assert takes(accepted("resize_linear", source, (1, 2)), 1, special, 1) == [False, True]
    # With a weight of zero it may be read or not.
    assert takes(accepted("resize_linear", source, (1, 4)), 1, np.nan, 1, 2) == [True, True, False]


def test_a_denormal_may_vanish_only_on_a_device_that_flushes():
    source = row(1e-40, 1e-40)
    assert takes(accepted("resize_area", source, (1, 1)), 0, 0, 1e-40) == [False, True]
    assert takes(accepted("resize_area", source, (1, 1), Traits(denormals=False)), 0, 0, 1e-40) == [True, True]
