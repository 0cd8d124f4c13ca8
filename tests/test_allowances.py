"""Each documented allowance excuses what it names, and not the wrong answer next to it."""

from dataclasses import replace

import numpy as np
import pytest
from support import check

from clconform.reference.accuracy.traits import IEEE
from clconform.reference.allowances.allowance import Claim
from clconform.reference.allowances.documented import DOCUMENTED
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.depths import DEPTHS
from clconform.reference.operands import Border, Region
from clconform.reference.operation import Maths

MAX, MIN, INF, NAN = 2**31 - 1, -(2**31), np.inf, np.nan


def maths_for(test_id):
    name, label = test_id.split("-", 1)
    [signature] = [each for each in CATALOGUE[name].signatures if each.label == label]
    return CATALOGUE[name], Maths(signature, IEEE, DEPTHS[signature.working_depth].dtype)


def verdict(test_id, sources, result, output=0, **params):
    """`right`, `wrong`, or the name of the first allowance that excuses the result."""
    operation, maths = maths_for(test_id)
    types = maths.signature
    images = [np.array(x, t.dtype, ndmin=3) for x, t in zip(sources, types.sources, strict=True)]
    if operation.operands and operation.operands[0].reads_parent:
        images[0] = Region(images[0], Border())
    actual = np.array(result, types.destinations[output].dtype, ndmin=3)
    maths = replace(maths, size=actual.shape[:2])
    accepted = operation.accepted(maths, images, params)[output]
    claim = Claim(operation, maths, images, params, output, accepted, actual)
    right = accepted.contains(actual)
    if right.all():
        return "right"
    with np.errstate(all="ignore"):
        helpful = [a for a in DOCUMENTED if a.covers(operation, types) and (right | a.excuses(claim)).all()]
    return helpful[0].name if helpful else "wrong"


def shifted(by):
    return {"matrix": np.array([[1, 0, by], [0, 1, 0]]), "border": "replicate", "scalar": (0,)}


def row(*values):
    return [[[value] for value in values]]


# A source whose second pixel lies under the first of 1200 by 1/1200 of itself.
SLIVER = row(0, 1200, *[0] * 1199)
LEFT_BORDER = {"top": 0, "bottom": 0, "left": 1, "right": 0, "scalar": (3e9,)}
BELL = {"window_rows": 1, "window_cols": 3, "sigma": 1.0, "border": "constant", "isolated": 1}
EXAMPLES = [
    ("gaussian-8UC1", [255], 116, BELL, "gaussian-fixed-point"),
    ("gaussian-8UC1", [255], 114, BELL, "wrong"),
    ("add-32SC1", [MAX, 1], MIN, {}, "32s-overflow"),
    ("add-32SC1", [MAX, 0], MIN, {}, "wrong"),
    ("absdiff-32SC1", [MIN, 0], MIN, {}, "32s-overflow"),
    ("subtract-32SC1", [MIN + 1, 1], 0, {}, "wrong"),
    ("multiply-16UC1", [46341, 46341], 4633, {}, "wrong"),
    ("add_mixed-32SC1-32S-to-8U", [MAX, 1], 0, {}, "wrong"),
    ("max_scalar-32SC1", [7], 7, {"scalar": (3e9,)}, "32s-scalar"),
    ("max_scalar-32SC1", [7], 7, {"scalar": (2e9,)}, "wrong"),
    ("max_scalar-32SC1", [7], 6, {"scalar": (3e9,)}, "wrong"),  # no scalar makes a maximum smaller
    ("bitwise_and_scalar-32SC1", [7], 0, {"scalar": (3e9,)}, "32s-scalar"),
    ("bitwise_and_scalar-32SC1", [7], 8, {"scalar": (3e9,)}, "wrong"),
    ("bitwise_xor_scalar-32SC1", [7], 8, {"scalar": (3e9,)}, "32s-scalar"),
    ("max_scalar-16SC1", [7], 7, {"scalar": (3e9,)}, "wrong"),
    ("border_constant-32SC1", [7], [[[MIN], [7]]], LEFT_BORDER, "32s-scalar"),
    ("border_constant-32SC1", [7], [[[MAX], [8]]], LEFT_BORDER, "wrong"),
    ("divide_mixed-32FC1-32F-to-8U", [5, 0], 0, {}, "mixed-zero-divisor"),
    ("divide_mixed-32FC1-32F-to-8U", [5, 0], 5, {}, "wrong"),
    ("divide_mixed-8UC1-8U-to-32F", [5, 0], INF, {}, "mixed-zero-divisor"),
    ("divide_mixed-8UC1-8U-to-16S", [5, 0], 32767, {}, "wrong"),
    ("divide_mixed-32FC1-32F-to-64F", [5, 0], 0, {}, "wrong"),
    ("divide-32FC1", [5, 0], 0, {}, "wrong"),
    ("min_max_loc-8UC1", [[[[1], [1], [2]]]], [1, 0, 2, 0], {"output": 1}, "any-of-equal-extremes"),
    ("min_max_loc-8UC1", [[[[1], [1], [2]]]], [2, 0, 2, 0], {"output": 1}, "wrong"),
    ("min_max_loc_masked-8UC1", [[[[1], [1]]], [[[1], [0]]]], [1, 0, 0, 0], {"output": 1}, "wrong"),
    ("log-32FC1", [-2], 0.693, {}, "log-domain"),
    ("log-32FC1", [1e-40], -88.03, {}, "wrong"),
    ("exp-32FC1", [NAN], 0, {}, "exp-special-values"),
    ("exp-32FC1", [88.5], INF, {}, "wrong"),
    ("exp-32FC1", [-90], 0, {}, "exp-denormals"),
    ("exp-32FC1", [-87], 0, {}, "wrong"),
    ("exp-32FC1", [1], np.e * (1 + 6e-6), {}, "exp-accuracy"),
    ("exp-32FC1", [1], np.e * (1 + 8e-6), {}, "wrong"),
    ("exp-64FC1", [1], np.e * (1 + 2e-10), {}, "wrong"),
    ("pow-32FC1", [INF], 0, {"power": 2.0}, "pow-special-values"),
    ("pow-32FC1", [-4], 32, {"power": 2.5}, "pow-negative-base"),
    ("pow-32FC1", [-2], 8, {"power": 3.0}, "wrong"),
    ("phase_degrees-32FC1", [1, 1], 45.29, {}, "angle-accuracy"),
    ("phase_degrees-32FC1", [1, 1], 45.31, {}, "wrong"),
    ("phase_degrees-32FC1", [1, 0.001], 359.9, {}, "angle-accuracy"),
    ("phase_degrees-32FC1", [1, 0.001], 360.1, {}, "wrong"),
    ("phase_radians-64FC1", [0, 0], 0.001, {}, "wrong"),
    ("cart_to_polar_radians-32FC1", [3, 4], 0.93, {"output": 1}, "angle-accuracy"),
    ("cart_to_polar_radians-32FC1", [3, 4], 5.001, {}, "wrong"),
    ("polar_to_cart_radians-64FC1", [1000, 0], 1000.0009, {}, "polar-accuracy"),
    ("polar_to_cart_radians-64FC1", [1000, 0], 1000.0011, {}, "wrong"),
    ("polar_to_cart_radians-64FC1", [1000, 0], 0.0009, {"output": 1}, "wrong"),
    ("rgb2gray-16UC3", [[60000, 60000, 60000]], 60001, {}, "wrong"),
    ("rgb2gray-16UC3", [[0, 0, 60000]], 6840, {}, "colour-weights"),
    ("rgb2gray-16UC3", [[0, 0, 60000]], 6841, {}, "wrong"),
    ("rgb2gray-32FC3", [[1, 1, 1]], 1.0001, {}, "wrong"),
    ("rgb2gray-8UC3", [[0, 0, 250]], 29, {}, "colour-weights"),
    ("rgb2gray-8UC3", [[0, 0, 7]], 0, {}, "wrong"),  # 0.798, truncated
    ("bgr2gray-8UC3", [[0, 0, 250]], 29, {}, "wrong"),
    ("yuv2bgra-8UC3", [[128, 128, 128]], [128, 128, 128, 254], {}, "wrong"),
    ("bgr2hsv-8UC3", [[166, 120, 21]], [99, 223, 166], {}, "hsv-reciprocals"),  # 99.52
    ("bgr2hsv-8UC3", [[166, 119, 21]], [99, 223, 166], {}, "wrong"),  # 99.72
    ("bgr2hsv-32FC3", [[0, 0, 0.06]], [0, 0.99999803, 0.06], {}, "hsv-epsilon"),
    ("bgr2hsv-32FC3", [[0, 0, 0.06]], [0, 0.99999, 0.06], {}, "wrong"),
    ("resize_linear-8UC1", [row(250, 251)], row(250, 251, 251, 251, 251, 251), {}, "wrong"),
    ("resize_linear-8UC1", [row(250, 251)], row(250, 250, 251, 251, 251, 251), {}, "resize-weights"),
    ("resize_linear-64FC1", [row(1, 1)], row(1 + 1e-7), {}, "single-precision-weights"),
    ("resize_linear-64FC1", [row(1, 1)], row(1 + 1e-5), {}, "wrong"),
    ("resize_area-16UC1", [SLIVER], row(0, 1198, *[0] * 1198), {}, "area-slivers"),
    ("resize_area-16UC1", [SLIVER], row(4, 1198, *[0] * 1198), {}, "wrong"),
    ("warp_affine_nearest-8UC1", [row(1, 2)], row(2), shifted(0.4995), "warp-coordinates"),
    ("warp_affine_nearest-8UC1", [row(1, 2)], row(2), shifted(0.498), "wrong"),
    ("warp_affine_linear-16SC1", [row(0, 6400)], row(0), shifted(1 / 65), "warp-weights"),
    ("warp_affine_linear-16SC1", [row(0, 6400)], row(0), shifted(1 / 25), "wrong"),
]


@pytest.mark.parametrize(("test_id", "sources", "result", "extra", "expected"), EXAMPLES)
def test_an_allowance_is_narrow(test_id, sources, result, extra, expected):
    assert verdict(test_id, sources, result, **extra) == expected


def test_every_allowance_has_an_example():
    assert {allowance.name for allowance in DOCUMENTED} <= {example[-1] for example in EXAMPLES}


[WEIGHTS] = [allowance for allowance in DOCUMENTED if allowance.name == "colour-weights"]
COLOUR_IDS = [
    f"{operation.name}-{signature.label}"
    for operation in CATALOGUE.values()
    for signature in operation.signatures
    if WEIGHTS.covers(operation, signature)
]


@pytest.mark.parametrize("test_id", COLOUR_IDS)
def test_colour_weights_admit_one_value_near_the_models_or_a_rounding_of_it(test_id):
    operation, maths = maths_for(test_id)
    pixel = maths.signature.sources[0]
    full = np.iinfo(pixel.dtype).max
    source = np.random.default_rng(0).integers(full, size=(30, 40, pixel.channels), dtype=pixel.dtype)
    band = slice(4, 10)
    maths, sources = replace(maths, rows=band), [source[band] if operation.pointwise else source]
    [accepted] = operation.accepted(maths, sources, {})
    admitted = 0
    for step in range(-8, 9):
        actual = accepted.best.astype(int) + step
        claim = Claim(operation, maths, sources, {}, 0, accepted, actual.astype(pixel.dtype))
        admitted += (WEIGHTS.excuses(claim) & (actual >= 0) & (actual <= full))[..., :3]
    assert admitted.min() == 1
    assert admitted.max() <= 3


def test_a_finding_names_the_allowance_that_accepts_it(tmp_path):
    log_of_magnitude = """
    kernel void k(global uchar *a, int a_step, int a_offset, global uchar *dst, int dst_step, int dst_offset,
                  int rows, int cols) {
        int x = get_global_id(0), y = get_global_id(1);
        if (x >= cols || y >= rows) return;
        float value = ((global float *)(a + y * a_step + a_offset))[x];
        ((global float *)(dst + y * dst_step + dst_offset))[x] = log(fabs(value));
    }"""
    strict = check(log_of_magnitude, cwd=tmp_path, op="log", type="32FC1")
    assert strict.status == 1
    assert "--allow log-domain" in strict.text
    assert check(log_of_magnitude, "--allow", "log-domain", cwd=tmp_path, op="log", type="32FC1").status == 0
