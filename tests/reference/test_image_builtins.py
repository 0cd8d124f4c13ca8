"""What is right for reads and writes of images, held against the specification's own formulas and worked examples."""

from math import floor

import numpy as np
import pytest

from clconform.reference.builtins.answers import Claims
from clconform.reference.builtins.image_conversions import image_after, read_as, written_as
from clconform.reference.builtins.image_formats import Format
from clconform.reference.builtins.image_sampling import SAMPLINGS, Sampling, Size, sampled

FLOAT = np.dtype("f4")


def taps(sampling, s, size):
    """Along one side, each pixel that is read and its weight, step by step as the specification gives them."""
    mode = sampling.addressing
    s = s - floor(s) if mode == "repeat" else abs(s - 2 * round(s / 2)) if mode == "mirrored_repeat" else s
    u = s * size if sampling.coordinates == "normalised" else s
    first = floor(u - 0.5)
    found = [(first, first + 1.5 - u), (first + 1, u - 0.5 - first)] if sampling.filter == "linear" else [(floor(u), 1)]
    if mode == "repeat":
        return [(i + size if i < 0 else i - size if i >= size else i, weight) for i, weight in found]
    return found if mode in ("none", "clamp") else [(min(max(i, 0), size - 1), weight) for i, weight in found]


@pytest.mark.parametrize("sampling", SAMPLINGS, ids=lambda each: "-".join(each[:3]))
def test_a_sampler_gives_what_the_specification_works_out_and_not_what_lies_half_a_pixel_on(sampling):
    size, random = Size(5, 3), np.random.default_rng(1)
    pixels = random.permutation(15).reshape(3, 5).astype(FLOAT) + 1
    places = random.uniform(*((0.6, 1.9) if sampling.addressing == "none" else (-11, 11)), (200, 2))
    scale = np.array(size if sampling.coordinates == "normalised" else (1, 1))
    at = (np.floor(places) if sampling.coordinates == "int" else places / scale).astype(FLOAT)

    def colour(s, t):
        total = np.zeros(4)
        for x, across in taps(sampling, s, size.cols):
            for y, down in taps(sampling, t, size.rows):
                total += across * down * np.array([pixels[y, x] if 0 <= x < 5 and 0 <= y < 3 else 0, 0, 0, 1])
        return total

    accepted = sampled(Format("R", "FLOAT"), pixels, size, sampling, at, FLOAT).accepted
    assert accepted.contains(np.array([colour(*each) for each in at.tolist()], FLOAT)).all()
    further = at + (1 if sampling.coordinates == "int" else 0.5) / scale
    assert not accepted.contains(np.array([colour(*each) for each in further.tolist()], FLOAT)).all()


def test_an_undefined_read_has_no_answer():
    with pytest.raises(ValueError, match="undefined"):
        sampled(Format("R", "FLOAT"), np.ones(1), Size(1, 1), Sampling("int", "none"), np.array([[1, 0]]), FLOAT)


@pytest.mark.parametrize(
    ("order", "channel_type", "elements", "right", "wrong"),
    [
        ("ARGB", "UNORM_INT8", [255, 0, 51, 102], [0, 0.2, 0.4, 1], [1e-30, 0.2000001, 0.4000001, 0.99999994]),
        ("ABGR", "SNORM_INT8", [127, -127, -128, 0], [0, -1, -1, 1], [1, -128 / 127, -0.99999994, 0]),
        ("LUMINANCE", "HALF_FLOAT", [2**-24], [2**-24] * 3 + [1], [0, 0, 0, 2**-24]),
        ("RGB", "UNORM_SHORT_565", [0b11111_000001_00000], [1, 1 / 63, 0, 1], [0, 1 / 31, 1, 0]),
        ("RGBx", "UNORM_SHORT_555", [0b1_00000_00001_11111], [0, 1 / 31, 1, 1], [1, 0, 0, 0]),
        ("RGB", "UNORM_INT_101010", [3 << 30 | 1023 << 20 | 341], [1, 0, 1 / 3, 1], [1 / 3, 1, 1, 0]),
        ("RGBA", "UNORM_INT_101010_2", [1023 << 22 | 341 << 2 | 2], [1, 0, 1 / 3, 2 / 3], [0, 1, 0, 1]),
        ("sBGRA", "UNORM_INT8", [10, 188, 255, 51], [1, 0.5029, 0.003035, 0.2], [0.99, 0.507, 0.039, 0.033]),
    ],
)
def test_a_stored_pixel_is_read_as_its_colour(order, channel_type, elements, right, wrong):
    format = Format(order, channel_type)
    channels = format.unpacked(np.array(elements, format.dtype), 1, format.strides[0])
    accepted = read_as(format, channels, FLOAT, Claims()).accepted
    assert accepted.contains(np.array([right], FLOAT)).all()
    assert not accepted.contains(np.array([wrong], FLOAT)).any()


def test_only_the_embedded_profile_may_be_two_ulps_off():
    format, channels = Format("INTENSITY", "UNORM_INT8"), np.array([[51]], np.uint8)
    got = np.full((1, 4), np.float32(0.2) - 2 * np.spacing(np.float32(0.2)))  # 1.8 ULP below
    assert not read_as(format, channels, FLOAT, Claims()).accepted.contains(got).any()
    assert read_as(format, channels, FLOAT, Claims(embedded=True)).accepted.contains(got).all()


@pytest.mark.parametrize(
    ("order", "channel_type", "colour", "allowed"),
    [
        ("R", "UNORM_INT8", [10.39 / 255], {10}),
        ("R", "UNORM_INT8", [10.45 / 255], {10, 11}),
        ("R", "UNORM_INT8", [np.inf], {255}),
        ("R", "UNORM_INT8", [np.nan], {0}),
        ("R", "SNORM_INT8", [-1], {-127}),
        ("R", "SNORM_INT8", [-2], {-127, -128}),
        ("R", "HALF_FLOAT", [1 + 0.75 * 2**-10], {1, 1 + 2**-10}),
        ("R", "HALF_FLOAT", [1 + 0.25 * 2**-10], {1}),
        ("R", "HALF_FLOAT", [1e6], {65504, np.inf}),
        ("R", "HALF_FLOAT", [2**-24], {0, 2**-24}),
        ("RGB", "UNORM_SHORT_555", [1, 0, 0.5], {top | 31 << 10 | b for top in (0, 1 << 15) for b in (15, 16)}),
    ],
)
def test_a_colour_is_stored_as_one_of_few_values(order, channel_type, colour, allowed):
    format = Format(order, channel_type)
    every = np.arange(256**format.dtype.itemsize).astype(f"u{format.dtype.itemsize}").view(format.dtype)
    colours = np.array([[*colour, 0, 0, 0][:4]], FLOAT)
    accepted = written_as(format, colours, Claims(nan_to_zero=True))
    assert set(every[accepted.contains(every[None])[0]].tolist()) == allowed


def test_a_write_to_a_padded_format_may_use_either_layout_but_must_be_made():
    format, before = Format("Rx", "UNSIGNED_INT8"), np.array([[1, 2], [3, 4]], np.uint8)
    written = written_as(format, np.array([[300, 0, 0, 0]], np.uint32), Claims())
    accepted = image_after(format, before, np.array([0]), written).accepted
    images = ([255, 99, 3, 4], [255, 2, 3, 4], [1, 2, 3, 4], [255, 2, 255, 4])
    assert [accepted.contains(np.array(each, np.uint8)).all() for each in images] == [True, True, False, False]
