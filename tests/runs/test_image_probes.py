"""The probes of images: what they cover, and that each fault of a driver becomes one finding that names it."""

import re
from collections import defaultdict
from itertools import chain

import numpy as np
import pytest
from mock_driver import mock_driver
from msgspec import structs
from support import DEVICE, clconform, run

from clconform.harness.devices import discovery
from clconform.harness.probes import programs
from clconform.harness.probes.planning import probes_of
from clconform.harness.probes.probe import Setting
from clconform.reference.builtins.answers import Claims
from clconform.reference.builtins.image_formats import FORMATS

# PoCL keeps a sampler's flags in the bits of its handle.
FAULTS = """
#define FLAGS(sampler) __builtin_astype(sampler, ulong)
#define OVERLOAD static __attribute__((overloadable))
OVERLOAD float4 bad_read(read_only image2d_t image, int2 at) {
    float4 colour = read_imagef(image, at);
    return get_image_channel_order(image) == CLK_BGRA ? colour.zyxw : colour;
}
OVERLOAD float4 bad_read(read_only image2d_t image, sampler_t sampler, int2 at) {
    float4 colour = read_imagef(image, sampler, at);
    return get_image_channel_order(image) == CLK_BGRA ? colour.zyxw : colour;
}
OVERLOAD float4 bad_read(read_only image2d_t image, sampler_t sampler, float2 at) {
    float2 pixel = FLAGS(sampler) & CLK_NORMALIZED_COORDS_TRUE ? 1 / convert_float2(get_image_dim(image)) : 1;
    if (FLAGS(sampler) & CLK_FILTER_LINEAR) at = select(at, at - pixel / 2, at > pixel);
    if ((FLAGS(sampler) & 14) == CLK_ADDRESS_MIRRORED_REPEAT) at = fmax(at, 0);
    return read_imagef(image, sampler, at);
}
OVERLOAD void bad_write(write_only image2d_t image, int2 at, float4 colour) {
    write_imagef(image, at, trunc(colour * 255) / 255);
}
#undef read_imagef
#define read_imagef bad_read
#undef write_imagef
#define write_imagef bad_write
"""


@pytest.fixture(scope="module")
def probes():
    return {each.id: each for each in probes_of(["cl_*_image*"])}


def test_each_fault_is_one_finding_with_a_short_reproducer(tmp_path):
    mock = mock_driver(FAULTS)
    selection = ("--op", "cl_read_imagef", "--op", "cl_write_imagef")
    types = ("--type", "RGBA_UNORM_INT8", "--type", "BGRA_UNORM_INT8")
    done = clconform("run", "--driver", mock.path, "--device", "mock", *selection, *types, cwd=tmp_path, env=mock.env)
    assert done.status == 1, done.text
    findings = defaultdict(set)
    for id, result in done.results().items():
        if failure := result.get("failure"):
            findings[re.sub(r": .* is right \((.*)\)$", r": \1", failure["cause"])].add(id)
    swapped, mirrored, shifted, truncated = sorted(findings)
    assert swapped == "read_imagef on BGRA_UNORM_INT8: each channel of the pixel goes to its own lane"
    assert mirrored.startswith("read_imagef on RGBA_UNORM_INT8 (with CLK_ADDRESS_MIRRORED_REPEAT, normalised")
    assert shifted.startswith("read_imagef on RGBA_UNORM_INT8 (with CLK_FILTER_LINEAR): the four nearest pixels")
    assert truncated.startswith("write_imagef on BGRA_UNORM_INT8 and RGBA_UNORM_INT8: the stored number is within 0.6")
    assert findings[swapped] == {id for id in done.results() if id.startswith("cl_read_imagef-BGRA")}
    assert findings[shifted] == {id for id in done.results() if "linear" in id}

    reproducers = sorted(tmp_path.rglob("*.c"))
    assert len(reproducers) >= len(findings)
    assert all(len(each.read_text().splitlines()) <= 120 for each in reproducers)
    (tmp_path / "mock.icd").write_text(str(mock.path))
    for part in ("float_clamp_to_edge_linear", "in_range"):
        [file] = (each for each in reproducers if part in str(each.relative_to(tmp_path)))
        assert run("cc", file, "-o", "reproducer", "-lOpenCL", cwd=tmp_path).status == 0
        assert run("./reproducer", cwd=tmp_path, env={**mock.env, "OCL_ICD_VENDORS": str(tmp_path)}).status == 1
    assert run("./reproducer", cwd=tmp_path).text == "right\n"


def test_plain_writes_that_fail_in_two_built_ins_are_two_findings(tmp_path):
    mock = mock_driver(
        "#undef write_imagef\n#define write_imagef(image, at, x) _cl_write_imagef(image, at, (x).yxzw)\n"
        "#undef write_imageui\n#define write_imageui(image, at, x) _cl_write_imageui(image, at, (x) / 2)\n"
    )
    selection = ("--op", "cl_write_imagef,cl_write_imageui", "--type", "RGBA_FLOAT,RGBA_UNSIGNED_INT8")
    done = clconform("run", "--driver", mock.path, "--device", "mock", *selection, cwd=tmp_path, env=mock.env)
    titles = {each["failure"]["cause"].partition(":")[0] for each in done.results().values() if "failure" in each}
    assert titles == {"write_imagef on RGBA_FLOAT", "write_imageui on RGBA_UNSIGNED_INT8"}


def test_every_kernel_is_short(probes):
    assert max(len(programs.alone(each.kernel()).text.splitlines()) for each in probes.values()) <= 15


def test_the_quick_profile_reads_and_writes_every_format(probes):
    for verb in ("read", "write"):
        ops = [f"cl_{verb}_image{letters}" for letters in ("f", "i", "ui")]
        quick = {each.type for each in probes.values() if each.in_quick and each.builtin.op in ops}
        assert quick == set(map(str, FORMATS))


@pytest.mark.parametrize("channel_type", ["UNORM_INT8", "SNORM_INT16", "HALF_FLOAT"])
def test_every_value_of_a_small_channel_is_read(probes, channel_type):
    cases = probes[f"cl_read_imagef-RG_{channel_type}"].cases(Setting(Claims(), 0))
    values = np.concatenate([case.buffers[0].values for case in cases])
    assert len(np.unique(values.view(f"u{values.itemsize}"))) == 256**values.itemsize


def test_formats_that_no_test_driver_lists_have_cases_whose_results_start_wrong(probes):
    rare = [each for each in probes.values() if re.search(r"h-RGBx?_|f-(RGBx?|sRGBx?|ABGR)_|f-.*_2$", each.id)]
    assert rare
    for case in chain(*(each.cases(Setting(Claims(nan_to_zero=True), 0, few=True)) for each in rare)):
        [result] = (each for each in case.buffers if each.answer)
        accepted = result.answer.accepted
        assert not accepted.contains(result.values.reshape(accepted.lo.shape)).all()


@pytest.mark.parametrize("id", ["cl_read_imagef-R_FLOAT-clamp", "cl_write_imagef-R_UNORM_INT8"])
def test_only_drawn_cases_depend_on_the_seed(probes, id):
    for one, other in zip(*(probes[id].cases(Setting(Claims(), seed)) for seed in (1, 2)), strict=True):
        inputs = [[each.values.tobytes() for each in case.buffers] for case in (one, other)]
        assert (inputs[0] != inputs[1]) == one.drawn


def test_a_format_is_probed_for_the_access_that_it_is_listed_for_and_an_unknown_one_is_named(probes):
    listed = {"read_only": [(0x10B5, 0x10D2), (0x10BE, 0x10DE)], "write_only": [(0x10B0, 0x10D2)], "read_write": []}
    found = structs.replace(discovery.select([DEVICE])[0], image_formats=listed)
    ids = [f"cl_{verb}_imagef-{order}_UNORM_INT8" for verb in ("read", "write") for order in ("RGBA", "R")]
    assert [not probes[id].lacking(found) for id in ids] == [True, False, False, True]
    assert probes["cl_get_image_channel_order-other_formats"].lacking(found).endswith("0x10be with CL_FLOAT")
