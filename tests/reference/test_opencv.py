"""The model against the installed CPU OpenCV: no undeclared conflict, and no dead allowance."""

from contextlib import closing
from typing import NamedTuple

import numpy as np
import pytest

from benchmarks.opencv_agreement import Agreement, planned
from clconform.harness.cases.layout import Geometry, Margins
from clconform.harness.cases.limits import Limits
from clconform.harness.cases.recipe import Recipe
from clconform.harness.cases.variant import Variant
from clconform.harness.checking.checker import Prepared
from clconform.harness.devices.child import Died
from clconform.harness.judge.judge import Judge
from clconform.harness.opencv.process import OpenCVProcess
from clconform.harness.oracles.expectation import poisoned
from clconform.harness.oracles.model import ModelOracle
from clconform.harness.plan.settings import Settings
from clconform.reference.accuracy.traits import IEEE
from clconform.reference.allowances.opencv_cpu import CPU_ALLOWANCES, CPU_GAPS
from clconform.reference.allowances.releases import RELEASES, nearest_known
from clconform.reference.catalogue import CATALOGUE, gathered
from clconform.reference.operation import Maths
from tests.reference.helpers import signature_for

u8, s16, s32, f32, f64 = np.uint8, np.int16, np.int32, np.float32, np.float64
MAX, MIN = 2**31 - 1, -(2**31)
TIME_LIMIT = 120


class Example(NamedTuple):
    """One row, filled with one value, or a pattern of them, for each source."""

    operation: str
    values: list
    params: dict = {}  # noqa: RUF012
    to: type | None = None
    cols: int = 67  # whole vectors and a tail, on any processor
    in_place: bool = False
    source: int = 0  # the one that is overwritten in place

    def prepared(self):
        channels = len(self.params.get("scalar", [0]))
        signature = signature_for(self.operation, [value.dtype for value in self.values], channels, self.to)
        fixed = tuple((name, value) for name, value in self.params.items() if isinstance(value, str))
        variant = Variant(CATALOGUE[self.operation], signature, fixed=fixed)
        alias = (len(self.values), self.source) if self.in_place else None
        geometry = Geometry(1, self.cols, (Margins(),) * len(variant.operands), alias)
        inputs = [np.resize(value, (1, self.params.get("src_cols", self.cols), channels)) for value in self.values]
        case = Recipe(variant, Limits(), geometry, self.params, inputs).case()
        [expectation] = ModelOracle(Maths.of(signature, IEEE)).expect([case])
        return Prepared(poisoned(case, expectation), expectation)


def shifted(by, cols):
    matrix = np.array([[1.0, 0, by], [0, 1, 0]])
    return {"src_rows": 1, "src_cols": cols, "matrix": matrix, "border": "constant", "scalar": (0.0,)}


EXAMPLES = {
    "sobel-delta-rounded-first": Example(
        "sobel_scaled",
        [u8([1, 0, 0])],
        {"window": 1, "dx": 1, "dy": 0, "scale": 1.0, "delta": 0.5, "border": "replicate", "isolated": 1},
        s16,
    ),
    "scalar-rounded-first": Example("add_scalar", [u8(11)], {"scalar": (0.5,)}),
    "huge-scalar-gives-minimum": Example("min_scalar", [u8(11)], {"scalar": (3e9,)}),
    "scalar-beyond-int64": Example("add_scalar", [s32(11)], {"scalar": (1e19,)}),
    "absdiff-clamps-operands": Example("absdiff_scalar", [u8(200)], {"scalar": (300.0,)}),
    "absdiff-minus-zero": Example("absdiff", [f32(0.0), f32(-0.0)], cols=3),
    "compare-first-channel": Example("compare_gt_scalar", [u8(5)], {"scalar": (1.0, 9.0)}),
    "nan-not-unequal": Example("compare_ne", [f32(np.nan), f32(1)]),
    "mixed-in-single": Example("multiply_mixed", [s16(4097), s16(4097)], to=f64),
    "32s-with-32f-in-single": Example("add_mixed", [s32(2**24 + 1), f32(1)], to=f32),
    "32s-products-in-single": Example("multiply_mixed", [s32(2**24 + 1), u8(1)], to=s32),
    "32s-scalar-in-single": Example("add_scalar", [s32(1000000001)], {"scalar": (0.3,)}),
    "32s-divide-in-single": Example("divide", [s32(2**24 + 1), s32(1)]),
    "scale-abs-in-single": Example("convert_scale_abs", [f64(0.500000001)], {"alpha": 1.0, "beta": 0.0}),
    "int32-wraps": Example("subtract", [s32(MIN), s32(1)]),
    "float-source-rounded-first": Example("add_mixed", [u8(1), f32(0.5)], to=u8),
    "beyond-int32-gives-minimum": Example("multiply_scalar", [u8(11)], {"scalar": (3e9,)}),
    "32s-stops-short": Example("convert", [f32(3e9)], to=s32),
    "zero-divisor-as-float": Example("divide_mixed", [u8(5), u8(0)], to=f32),
    "scalar-over-zero": Example("scalar_over_image", [u8(0)], {"scalar": (0.5,)}),
    "zero-divisor-gives-minimum": Example("divide_scalar", [s16(5)], {"scalar": (0.0,)}),
    "exp-by-table": Example("exp", [f64(8)]),
    "log-by-table": Example("log", [f32(0.99801695)]),
    "exp-flushes": Example("exp", [f32(-90)]),
    "exp-overflows-early": Example("exp", [f32(88.5)]),
    "exp-table-overflows-early": Example("exp", [f32(88.72)]),
    "exp-of-nan": Example("exp", [f32(np.nan)]),
    "log-of-special-values": Example("log", [f32(-2)]),
    "log-of-denormals": Example("log", [f32(1e-40)]),
    "pow-wraps": Example("pow", [s32(1291)], {"power": 3.0}),
    "pow-of-reciprocal": Example("pow", [f32(0.9549547)], {"power": -15.0}),
    "pow-by-sqrt": Example("pow", [f64(-0.0)], {"power": -0.5}),
    "pow-by-exp-log": Example("pow", [f64(2.379119785586981e190)], {"power": -1.25}),
    "pow-by-table": Example("pow", [f32(np.nan)], {"power": 2.5}),
    "pow-of-minus-infinity": Example("pow", [f32(-np.inf)], {"power": 2.5}),
    "inverse-sqrt-estimate": Example("pow", [f32(0)], {"power": -0.5}),
    "pow-in-place": Example("pow", [f32(6e36)], {"power": -7.5}, in_place=True),
    "approximate-angle": Example("phase_degrees", [f32(1), f32(1)]),
    "angle-of-extreme-vectors": Example("phase_degrees", [f32(1e-16), f32(1e-16)]),
    "angle-of-nan": Example("phase_degrees", [f32(np.nan), f32(1)]),
    "length-in-single": Example("cart_to_polar_radians", [f64(0.1), f64(0)]),
    "polar-in-place": Example("cart_to_polar_radians", [f32(3), f32(4)], in_place=True),
    "approximate-wave": Example("polar_to_cart_degrees", [f64(5), f64(-5)]),
    "wave-of-huge-angle": Example("polar_to_cart_radians", [f32(1), f32(1e20)]),
    "wave-of-huge-length": Example("polar_to_cart_radians", [f64(1e93), f64(1)]),
    "fractional-pow-of-integers": Example("pow", [u8(4)], {"power": 2.5}),
    "negative-pow-of-32s": Example("pow", [s32(MIN)], {"power": -1.0}),
    "patch-nans-64f": Example("patch_nans", [f64(np.nan)], {"value": 0.0}),
    "area-next-pixel": Example("resize_area", [f32([0, np.nan])], {"src_rows": 1, "src_cols": 2}, cols=3),
    "area-pixel-before": Example("resize_area", [s16([0, 900])], {"src_rows": 1, "src_cols": 60}, cols=62),
    "area-slivers": Example("resize_area", [s16([0, 30000])], {"src_rows": 1, "src_cols": 1201}, cols=1200),
    "warp-coordinates": Example("warp_affine_nearest", [s32([1, 2])], shifted(0.4998, 67)),
    "warp-huge-border": Example("warp_affine_nearest", [s16(1)], {**shifted(9, 67), "scalar": (3e9,)}),
    "warp-long-sides": Example("warp_affine_nearest", [s32(1)], shifted(0, 32767)),
}
# These have no example above. The quick plan must show that each is needed.
BESIDE_RECORDS = [each for each in [*gathered("CPU_ALLOWANCES"), *gathered("CPU_GAPS")] if each.name not in EXAMPLES]


@pytest.fixture(scope="module")
def opencv():
    with closing(OpenCVProcess()) as process:
        yield process


def release_of(process):
    return ".".join(process.version.split(".")[:2])


def in_force(exemptions, prepared, release):
    variant = prepared.case.variant
    return [each for each in exemptions if each.covers(variant.operation, variant.signature, release)]


def faults(process, prepared, allowances):
    [(output, outcome)] = process.run([prepared.case], TIME_LIMIT)
    return outcome.error or Judge(allowances)(*prepared, output).faults


def test_the_quick_plan_has_no_conflict(opencv):
    agreement = Agreement()
    agreement.add(opencv, planned(Settings()), seed=0)
    assert agreement.conflicts == {}
    assert agreement.tests > len(CATALOGUE)
    release = nearest_known(release_of(opencv))
    assert [
        each.name
        for each in BESIDE_RECORDS
        if release in (each.versions or RELEASES)
        and not agreement.excused[each.name]
        and each.name != "histogram-in-single"  # it takes 2^24 pixels, and has a test of its own
    ] == []


@pytest.mark.parametrize(
    "example",
    [
        # The second pass sees (x, length), on the diagonal, where the length's last bit picks the octant.
        Example("cart_to_polar_degrees", [f32(-5.7028994e-14), f32(-2.0934345e-17)], in_place=True, source=1),
        # The exact result fits 32S, but in single precision it is 2^31.
        Example("add_weighted_mixed", [s32(MIN + 8), f32(-0.4)], {"alpha": -1.0, "beta": 168.5, "gamma": 9.0}, u8),
    ],
    ids=lambda example: example.operation,
)
def test_two_departures_together_are_no_conflict(example, opencv):
    prepared = example.prepared()
    assert not faults(opencv, prepared, in_force(CPU_ALLOWANCES, prepared, release_of(opencv)))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("depth", [u8, np.uint16, s16, f32, f64])
@pytest.mark.parametrize(("kind", "by"), [("nearest", 0.4997), ("linear", 1 / 70)])
def test_a_warp_is_excused_only_for_the_types_that_have_fixed_point(kind, by, depth, channels, opencv):
    params = {**shifted(by, 9), "scalar": (0.0,) * channels}
    prepared = Example(f"warp_affine_{kind}", [depth([0, 120]).repeat(channels)], params, cols=8).prepared()
    allowed = in_force(CPU_ALLOWANCES, prepared, release_of(opencv))
    others = [each for each in allowed if each.name not in ("warp-weights", "warp-coordinates")]
    assert not faults(opencv, prepared, allowed)
    assert bool(faults(opencv, prepared, others)) == (others != allowed)


def test_every_exemption_has_one_name_and_an_example():
    assert sorted([*EXAMPLES, *(each.name for each in BESIDE_RECORDS)]) == sorted(
        each.name for each in [*CPU_ALLOWANCES, *CPU_GAPS]
    )


@pytest.mark.parametrize(
    "allowance", [each for each in CPU_ALLOWANCES if each.name in EXAMPLES], ids=lambda each: each.name
)
def test_an_allowance_is_needed_by_the_releases_that_it_names(allowance, opencv):
    prepared = EXAMPLES[allowance.name].prepared()
    allowed = in_force(CPU_ALLOWANCES, prepared, release_of(opencv))
    others = [each for each in allowed if each is not allowance]
    assert not faults(opencv, prepared, allowed)
    named = nearest_known(release_of(opencv)) in (allowance.versions or RELEASES)
    assert bool(faults(opencv, prepared, others)) == named


@pytest.mark.parametrize("gap", [each for each in CPU_GAPS if each.name in EXAMPLES], ids=lambda each: each.name)
def test_a_gap_is_needed_by_the_releases_that_it_names(gap):
    prepared = EXAMPLES[gap.name].prepared()
    assert gap.applies(prepared.case.variant.signature, prepared.case.params)
    with closing(OpenCVProcess()) as process:  # its own, which the call may corrupt
        release = release_of(process)
        try:
            broke = faults(process, prepared, in_force(CPU_ALLOWANCES, prepared, release))
        except Died:
            broke = True
    assert bool(broke) == (gap in in_force(CPU_GAPS, prepared, release))


@pytest.mark.parametrize(
    ("version", "known"), [("4.9", "4.14"), ("4.15", "4.14"), ("5.0", "5.0"), ("5.2", "5.1"), ("5.10", "5.1")]
)
def test_an_unknown_release_is_treated_as_the_last_known_before_it(version, known):
    for name in EXAMPLES:
        prepared = EXAMPLES[name].prepared()
        assert in_force(CPU_ALLOWANCES, prepared, version) == in_force(CPU_ALLOWANCES, prepared, known)
    assert nearest_known(version) == known
