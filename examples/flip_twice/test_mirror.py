"""Hypothesis tests of one kernel. The first needs no model."""

from pathlib import Path

from hypothesis import given

from clconform.harness.api import Binding, Launch, Program, cases, standard_arguments

MIRROR = Binding(
    "flip_cols",
    lambda variant: Program.from_file(Path(__file__).with_name("mirror.cl"), [f"-DPIXEL_BYTES={variant.src.size}"]),
    lambda case: Launch(standard_arguments(case), (case.dst.cols, case.dst.rows)),
    align="channel",
)


@given(cases(MIRROR, depth="8U", channels=[1, 3]))
def test_mirroring_twice_changes_nothing(cl_device, case):
    once = cl_device.run(MIRROR, case)
    twice = cl_device.run(MIRROR, case.with_pixels(once))
    assert twice.tolist() == case.pixels("a").tolist()


@given(cases(MIRROR, type="32FC1"))
def test_it_conforms(cl_device, case):
    cl_device.assert_conforms(MIRROR, case)
