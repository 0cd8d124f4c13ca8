"""The operations that move or mix the channels of one pixel."""

import colorsys

import numpy as np
import pytest

from clconform.reference.accuracy.traits import IEEE, Traits
from clconform.reference.catalogue import CATALOGUE
from clconform.reference.operation import Maths
from tests.reference.helpers import drawn, model

PIXELS = np.array([[[1, 2, 3], [4, 5, 6]]], np.uint8)
SCALES = {np.uint8: ((180, 255, 255), 255), np.float32: ((360, 1, 1), 1)}


def test_channels_are_moved():
    planes = [model("split", PIXELS, output=channel).lo for channel in range(3)]
    assert [plane.ravel().tolist() for plane in planes] == [[1, 4], [2, 5], [3, 6]]
    assert model("merge", *planes).lo.tolist() == PIXELS.tolist()
    assert model("bgr2rgb", PIXELS).lo.tolist() == [[[3, 2, 1], [6, 5, 4]]]
    with_alpha = model("bgr2bgra", PIXELS).lo
    assert with_alpha.tolist() == [[[1, 2, 3, 255], [4, 5, 6, 255]]]
    assert model("bgra2bgr", with_alpha).lo.tolist() == PIXELS.tolist()


@pytest.mark.parametrize(
    ("label", "wanted"), [("8UC2-16SC1", [3, 255]), ("8UC2-16SC2", [6, 511]), ("8SC2-8SC1", [3, -1])]
)
def test_lut_has_one_table_or_one_for_each_channel(label, wanted):
    [signature] = [each for each in CATALOGUE["lut"].signatures if each.label == label]
    source, table = signature.sources
    images = np.array([[[3, -1]]]).astype(source.dtype), np.arange(256 * table.channels).astype(table.dtype)
    [answer] = CATALOGUE["lut"].accepted(Maths.of(signature, IEEE), [images[0], images[1].reshape(1, 256, -1)], {})
    assert answer.lo.ravel().tolist() == wanted


def test_in_range_includes_both_bounds_and_needs_every_channel():
    pixels = np.array([[[1, 5], [2, 6], [0, 5], [1, 7], [np.nan, 5]]], np.float32)
    assert model("in_range", pixels, lower=(1, 5), upper=(2, 6)).lo.ravel().tolist() == [255, 255, 0, 0, 0]
    assert model("in_range", PIXELS, lower=(1.25, 0, 0), upper=(3e9, 9, 9)).lo.ravel().tolist() == [0, 255]


def test_in_range_may_take_a_denormal_for_zero_on_a_device_that_flushes():
    tiny, inside = np.full((1, 1, 1), 1e-40, np.float32), np.full((1, 1, 1), 255, np.uint8)
    assert not model("in_range", tiny, lower=(0,), upper=(0,)).contains(inside)
    assert model("in_range", tiny, lower=(0,), upper=(0,), traits=Traits(denormals=False)).contains(inside)


def assert_holds_little_more_than(answer, truth, scale):
    is_float = answer.lo.dtype.kind == "f"
    assert answer.contains((truth if is_float else np.rint(truth)).astype(answer.lo.dtype)).all()
    assert (answer.hi - answer.lo <= (np.multiply(scale, 2e-5) if is_float else 1)).all()


@pytest.mark.parametrize("dtype", SCALES)
def test_hsv_agrees_with_the_standard_library(dtype):
    hsv_scale, full = SCALES[dtype]
    bgr = drawn(dtype, 6000, 1, "unit").reshape(1, -1, 3)
    bgr[0, :50, 1], bgr[0, 25:75, 2] = bgr[0, :50, 0], bgr[0, 25:75, 0]  # grays, and two equal channels
    hsv = np.array([[colorsys.rgb_to_hsv(*pixel[::-1] / full) for pixel in bgr[0].astype(float)]]) * hsv_scale
    assert_holds_little_more_than(model("bgr2hsv", bgr), hsv, hsv_scale)
    hsv = hsv.astype(dtype)
    back = np.array([[colorsys.hsv_to_rgb(*pixel / hsv_scale)[::-1] for pixel in hsv[0].astype(float)]]) * full
    assert_holds_little_more_than(model("hsv2bgr", hsv), back, full)


def test_a_hue_that_rounds_to_a_whole_turn_may_be_zero():
    answer = model("bgr2hsv", np.array([[[1, 0, 255]]], np.uint8))
    hues = [answer.contains(np.array([[[hue, 255, 255]]], np.uint8)).all() for hue in (179, 180, 0, 1)]
    assert hues == [False, True, True, False]
