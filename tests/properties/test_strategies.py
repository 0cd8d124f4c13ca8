"""The public strategies reach what they promise, can be narrowed, and shrink."""

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from clconform.harness.api import CATALOGUE, Binding, CannotRun, case_of, cases, images

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def drawn(strategy, count=60):
    found = []

    @settings(SEEDED, max_examples=count, phases=[Phase.generate])
    @given(strategy)
    def collect(each):
        found.append(each)

    collect()
    return found


def smallest(strategy, holds):
    return find(strategy, holds, settings=settings(SEEDED, max_examples=1000))


def test_cases_vary_in_every_way():
    found = drawn(cases("add"), 200)
    assert {case.src.type.channels for case in found} == {1, 2, 3, 4}
    assert len({case.src.type.depth for case in found}) >= 7
    assert max(case.src.cols for case in found) > 70
    assert {case.in_place for case in found} == {False, True}
    assert any(case.src.offset != case.dst.offset and case.src.step != case.dst.step for case in found)


@pytest.mark.parametrize(
    "operation", list({each.family: each for each in CATALOGUE.values()}.values()), ids=lambda x: x.name
)
def test_the_cases_of_every_family_fit_their_buffers(operation):
    for case in drawn(cases(operation), 8):
        for image in case.images:
            assert case.pixels(image.name).shape == (image.rows, image.cols, image.type.channels)
        assert case.variant.id in repr(case)


def test_keywords_take_values_lists_and_strategies():
    strategy = cases(
        "threshold_binary",
        depth=st.sampled_from(["8u", "16S"]),
        channels=3,
        rows=2,
        cols=range(5, 8),
        in_place=False,
        padded=False,
        params={"thresh": [1, 2], "maxval": st.integers(7, 9)},
        pixels=st.integers(0, 3),
    )
    found = drawn(strategy)
    assert {str(case.src.type) for case in found} == {"8UC3", "16SC3"}
    assert {(case.dst.rows, case.dst.cols) for case in found} == {(2, 5), (2, 6), (2, 7)}
    assert {(case.params["thresh"], case.params["maxval"]) for case in found} <= {
        (t, m) for t in (1, 2) for m in (7, 8, 9)
    }
    assert not any(case.in_place or case.dst.offset or case.pixels("a").max() > 3 for case in found)


def test_a_binding_narrows_its_cases():
    binding = Binding("add", print, print, types=["16UC4"], size_multiple=(1, 4), storage="packed")
    for case in drawn(cases(binding), 20):
        assert (str(case.src.type), case.src.cols % 4, case.src.offset, case.in_place) == ("16UC4", 0, 0, False)


@pytest.mark.parametrize(
    ("strategy", "said"),
    [
        (lambda: cases("add", depth="9U"), "no variant of add fits"),
        (lambda: cases("add", rows=0), "at least 1"),
        (lambda: cases("add", cols=[]), "nothing to choose"),
        (lambda: cases("add", depth="8U", pixels=300), "uint8 cannot hold"),
        (lambda: cases("ad"), "add"),
        (lambda: cases("add", params={"scale": 1}), "parameter of add"),
        (lambda: images(depth="9U"), "must be one of"),
        (lambda: images(margin=-1), "negative"),
    ],
)
def test_impossible_keywords_are_named(strategy, said):
    with pytest.raises((InvalidArgument, CannotRun), match=said):
        drawn(strategy(), 3)


def test_a_case_shrinks_to_what_matters():
    case = smallest(cases("add"), lambda case: case.dst.cols > 4 and case.pixels("b").max() > 9)
    assert (str(case.dst.type), case.dst.rows, case.dst.cols, case.dst.offset) == ("8UC1", 1, 5, 0)
    assert (case.src.offset, case.pixels("a").max()) == (0, 0)
    assert case.pixels("b").max() < 25


def test_an_image_is_a_view_of_its_parent():
    found = drawn(images(depth=[np.uint16, "32F"], channels=range(1, 3)))
    assert {(each.dtype.name, each.shape[2]) for each in found} == {
        (d, c) for d in ("uint16", "float32") for c in (1, 2)
    }
    assert any(not each.flags.c_contiguous for each in found)
    for roi in found:
        inside = roi.parent[roi.top :, roi.left :][: roi.shape[0], : roi.shape[1]]
        assert (inside.ctypes.data, inside.strides) == (roi.ctypes.data, roi.strides)


def test_an_image_shrinks_and_prints_its_place():
    roi = smallest(images(), lambda roi: roi.left and roi.max() > 5)
    assert repr(roi) == "<ROI of 1 x 1 at row 0, column 1 of 1 x 2\narray([[[6]]], dtype=uint8)>"
    assert repr(roi + 1) == "array([[[7]]], dtype=uint8)"


def test_a_case_is_made_from_arrays_and_edited():
    pixels = np.arange(6, dtype=np.int16).reshape(2, 3)
    case = case_of("threshold_binary", pixels, params={"thresh": 2})
    assert (case.variant.id, case.params) == ("threshold_binary-16SC1", {"thresh": 2, "maxval": 255})
    assert case.with_pixels(a=-pixels).pixels("a")[1, 2, 0] == -5
    assert case.pixels("a")[1, 2, 0] == 5
    with pytest.raises(CannotRun, match="must be int16 of shape"):
        case.with_pixels(pixels.T)
    with pytest.raises(CannotRun, match="no type of add takes"):
        case_of("add", pixels)
