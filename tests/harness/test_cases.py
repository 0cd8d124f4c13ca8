"""The cases that a variant gets."""

import sys
from pathlib import Path

import numpy as np
import pytest
from sample_cases import factory_for, recipes, variant_of
from support import run

from clconform.harness.cases import sweeps
from clconform.harness.cases.coverage import Coverage, drawn_cases, fixed_cases
from clconform.harness.cases.limits import Limits

EVERYTHING = Limits("channel", "also", long_steps=True)

DIGEST = """
import hashlib, sys
{}
from sample_cases import *
digests = []
for name in sys.argv[1:]:
    digest, op = hashlib.sha256(), CATALOGUE[name]
    for recipe in recipes(Variant(op, op.signatures[-2]), coverage=Coverage.USUAL):
        digest.update(repr(recipe.params).encode() + b"".join(buffer.tobytes() for buffer in recipe.case().buffers))
    digests.append(digest.hexdigest())
print(sorted(digests))
"""
TESTS = {"PYTHONPATH": str(Path(__file__).parents[1])}


def test_neither_an_extra_import_nor_the_order_changes_a_case(tmp_path):
    (tmp_path / "constants.py").write_text("WIDTHS = [17, 33, 61, 64, 2000, -599]\nSCALE = 0.4375")
    names = ["add_scalar", "border_wrap", "add_weighted"]
    plain = run(sys.executable, "-c", DIGEST.format(""), *names, cwd=tmp_path, env={"PYTHONHASHSEED": "1", **TESTS})
    other = run(sys.executable, "-c", DIGEST.format("import constants"), *names[::-1], cwd=tmp_path, env=TESTS)
    assert plain.status == 0
    assert plain.text == other.text


def test_the_fixed_cases_are_made_without_hypothesis(tmp_path):
    code = "import sys; sys.modules['hypothesis'] = None; from sample_cases import *\n"
    code += "print(len(list(fixed_cases(variant_of('add_scalar_masked', '16UC3'), Limits(), Coverage.DEEP))))"
    assert int(run(sys.executable, "-c", code, cwd=tmp_path, env=TESTS).text) > 400


def drawn_layouts(seed, count):
    return [each.geometry[:3] for each in drawn_cases(variant_of("add", "8UC1"), Limits(), seed, count)]


def test_another_seed_gives_other_cases():
    assert drawn_layouts(0, 20) != drawn_layouts(1, 20)


def test_more_examples_add_more_sizes_after_the_same_first_cases():
    few, many = drawn_layouts(0, 150), drawn_layouts(0, 1500)
    assert many[:150] == few
    assert len({each[:2] for each in many}) > 5 * len({each[:2] for each in few})


@pytest.mark.parametrize(
    ("align", "label", "unit"), [("pixel", "16UC4", 8), ("pixel", "16UC3", 2), ("matrix", "16UC3", 6)]
)
def test_a_users_kernel_gets_only_what_the_convention_promises(align, label, unit):
    for recipe in recipes(variant_of("add", label), Limits(align)):
        assert recipe.geometry.alias is None
        for image in recipe.images:
            assert image.offset % unit == image.step % unit == 0
            assert max(image.step, image.rows, image.cols) < 2**23


@pytest.mark.parametrize("storage", ["pitched", "packed", "planar"])
def test_a_kernel_gets_only_layouts_and_sizes_that_it_can_take(storage):
    limits = Limits(storage=storage, size_multiple=(2, 4), least_size=(3, 1))
    seen = [recipe.images[0] for recipe in recipes(variant_of("add", "16UC3"), limits)]
    assert all(image.offset == image.rows % 2 == image.cols % 4 == 0 and image.rows >= 3 for image in seen)
    assert any(image.step > image.lines[1] for image in seen) == (storage == "pitched")


def test_deep_coverage_reaches_every_kind_of_addressing():
    seen = [recipe.images for recipe in recipes(variant_of("add_masked", "16UC2"), EVERYTHING)]
    assert {images[0].cols for images in seen} >= set(range(1, 71))
    for each in zip(*seen, strict=True):
        assert max(image.offset for image in each) > 2**24
        assert max(image.step for image in each) > 2**23
        assert min(max(image.rows for image in each), max(image.cols for image in each)) >= 300_000
        assert any(image.offset == 0 and image.step == image.cols * image.type.size for image in each)
        assert any(image.offset % 4 for image in each)
    assert {tuple(image.buffer.number for image in images) for images in seen} == {(0, 1, 2, n) for n in (0, 1, 3)}


@pytest.mark.parametrize(
    ("op", "label"), [("add", "8UC1"), ("cart_to_polar_degrees", "64FC4"), ("nv12_to_bgr", "8UC1")]
)
def test_deep_coverage_has_real_sizes_and_other_work_groups(op, label):
    fixed = list(fixed_cases(variant_of(op, label), Limits(), Coverage.DEEP))
    written = [recipe.images[-1] for recipe in fixed]
    assert {(image.rows, image.cols) for image in written} >= {
        (64, 64),
        (256, 256),
        (480, 640),
        (1080, 1080),
        (1080, 1920),
    }
    assert max(image.rows * image.cols * image.type.channels for image in written) > 2**23
    assert len({recipe.geometry.work_group for recipe in fixed}) == 5
    assert max(recipe.size for recipe in fixed) < 300 * 2**20, "the default memory limit must leave room for them all"


def elements(cases, source):
    return np.concatenate([case.sources[source].pixels(case.buffers).ravel().astype(np.int64) for case in cases])


def test_sweeps_hold_all_8_bit_pairs_and_all_16_bit_values():
    small, wide = (
        [recipe.case() for recipe in sweeps.whole_ranges(factory_for("add", label, EVERYTHING), every_channel=False)]
        for label in ("8UC3", "16SC3")
    )
    assert len(np.unique(elements(small, 0) * 256 + elements(small, 1))) == 2**16
    for source in (0, 1):
        assert len(np.unique(elements(wide, source))) == 2**16


@pytest.mark.parametrize(("op", "label"), [("bgr2gray", "8UC4"), ("nv12_to_bgr", "8UC1")])
def test_qualify_shows_every_colour(op, label):
    seen = np.zeros(2**24, bool)
    for recipe in sweeps.dense(factory_for(op, label, EVERYTHING)):
        case = recipe.case()
        source = case.src.pixels(case.buffers).astype(np.int32)
        if op.startswith("nv12"):
            luma, chroma = source[: case.dst.rows, :, 0], source[case.dst.rows :, :, 0].repeat(2, axis=0)
            source = np.dstack([luma, chroma[:, 0::2].repeat(2, axis=1), chroma[:, 1::2].repeat(2, axis=1)])
        seen[source[..., 0] << 16 | source[..., 1] << 8 | source[..., 2]] = True
    assert seen.all()
