"""A quick part of the sharpness benchmark, and the properties of the generator that its figures rest on."""

import math
from contextlib import closing

import numpy as np
import pytest
from sample_cases import factory_for, recipes, variant_of
from support import DEVICE

from benchmarks.sharpness.corpus import SPECIMENS
from benchmarks.sharpness.mutants import EQUIVALENT
from benchmarks.sharpness.runner import Runner
from benchmarks.sharpness.specimen import HARMLESS, Kind
from benchmarks.sharpness.table import line
from clconform.harness.cases import large, sweeps
from clconform.harness.cases.limits import Limits
from clconform.harness.devices import drivers
from clconform.reference.params import SCALAR, Context

BY_NAME = {specimen.name: specimen for specimen in SPECIMENS}
SEEDS = [1]  # not the default, which every other test uses


def measured(devices):
    with closing(Runner(devices)) as runner:
        yield lambda name: runner.measure(BY_NAME[name], SEEDS)


@pytest.fixture(scope="module")
def measure():
    yield from measured([DEVICE])


@pytest.fixture(scope="module")
def simulate():
    if not any(driver.origin == "oclgrind" for driver in drivers.optional()):
        pytest.skip("Oclgrind is not installed")
    yield from measured(["oclgrind"])


def test_the_corpus_has_every_kind_and_no_stale_label():
    assert len(BY_NAME) == len(SPECIMENS)
    assert {specimen.kind for specimen in SPECIMENS} == set(Kind)
    assert sum(specimen.kind is Kind.CORRECT for specimen in SPECIMENS) >= 20
    assert sum(specimen.kind not in HARMLESS for specimen in SPECIMENS) >= 100
    assert EQUIVALENT.keys() <= BY_NAME.keys()


@pytest.mark.parametrize("name", ["add_scalar_int", "exp_near_bound", "flip_cols_local", "weighted_fma"])
def test_a_correct_kernel_passes(measure, name):
    outcome = measure(name)
    assert not outcome.missed_seeds, outcome.first


@pytest.mark.parametrize(
    ("name", "fewest_pixels"),
    [
        ("add_plain: step of another image", 2),
        ("add_vload3: zero after each row", 1),
        ("add_vector_tail: vector one too early", 15),
        ("compare_gt: last pixel from its neighbour at width 33", 33),
        ("flip_both_swap: middle row swapped twice", 2),
        ("add_plain: step in 16 bits", 2),
        ("add_masked: mask offset in 24 bits", 1),
        ("add_masked: byte 7 does not select", 1),
        ("multiply_unsigned: signed product", 1),
        ("exp_near_bound: 1 ULP over the bound from 20 to 20.5", 1),
        ("add_plain: one pair takes the wrong channel", 1),
        ("min_select: one 16-bit value misread", 1),
        ("compare_gt: zero greater than minus zero", 1),
    ],
)
def test_a_fault_is_caught_and_shrunk_as_far_as_it_allows(measure, name, fewest_pixels):
    outcome = measure(name)
    assert not outcome.missed_seeds, line(outcome)
    assert outcome.pixels == fewest_pixels, outcome.first.failure.message


def test_a_stray_read_at_one_width_is_caught(simulate):
    assert simulate("add_vector_tail: past the end at one width").first.failure.kinds == ["invalid access"]


@pytest.mark.parametrize(
    ("op", "label"),
    [("add_masked", "16UC3"), ("compare_gt", "64FC4"), ("border_wrap_parent", "16SC2"), ("nv12_to_bgra", "8UC1")],
)
def test_cases_keep_the_conventions_promises(op, label):
    for recipe in recipes(variant_of(op, label), examples=100):
        assert recipe.geometry.alias is None
        for image in recipe.images:
            unit = image.type.dtype.itemsize if image.type.channels == 3 else image.type.size
            assert image.offset % unit == image.step % unit == 0
            assert max(image.step, image.rows, image.cols) < 2**23


@pytest.mark.parametrize("align", ["pixel", "channel"])
@pytest.mark.parametrize(("op", "label"), [("add_masked", "16UC2"), ("nv12_to_bgr", "8UC1")])
def test_far_offsets_and_long_steps_are_odd(op, label, align):
    limits = Limits(align)
    *_, far, long = large.narrow_indices(factory_for(op, label, limits))
    assert all(image.offset > 2**24 for image in far.images)
    assert all(3 * image.step > 2**24 for image in long.images)
    for image in far.images + long.images:
        unit = limits.unit(image.type)
        assert image.offset // unit % 2 == image.step // unit % 2 == 1


@pytest.mark.parametrize(("op", "label"), [("add", "16SC3"), ("flip_cols", "16UC2"), ("bgr2gray", "16UC4")])
def test_sweeps_put_every_16_bit_value_in_every_channel_of_every_operand(op, label):
    variant = variant_of(op, label)
    seen = np.zeros((len(variant.signature.sources), variant.src.channels, 2**16), bool)
    for recipe in sweeps.whole_ranges(factory_for(op, label), every_channel=True):
        case = recipe.case()
        for operand, channel in np.ndindex(seen.shape[:2]):
            seen[operand, channel, case.sources[operand].pixels(case.buffers)[..., channel]] = True
    assert seen.all()


@pytest.mark.parametrize("held_in", [np.int16, np.int32, np.uint32, np.int64])
@pytest.mark.parametrize("value", [*SCALAR.edges, 2**32 - 1, 2**63 - 1])
def test_a_scalar_fits_both_an_integer_parameter_and_a_float(held_in, value):
    context = Context(variant_of("add_scalar", "16SC1").signature, 1, 1, {}, {"scalar": np.dtype(held_in)})
    [scalar] = SCALAR.fit(value, context)
    assert np.iinfo(held_in).min <= scalar <= np.iinfo(held_in).max
    assert scalar == math.floor(scalar) == np.float32(scalar).item()
