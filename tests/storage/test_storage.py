"""Each way of storing images, from a run to its shrunk case, pictures, replay, C reproducer and baseline."""

import json
import shutil
import subprocess
from pathlib import Path

import msgspec
import numpy as np
import PIL.Image
import pytest
from support import DEVICE, clconform

from clconform.harness.api import Binding, CannotRun, PixelType, Values
from clconform.harness.cases.picture_files import load_picture
from clconform.harness.devices import drivers
from clconform.reports.formats import layout
from clconform.reports.formats.records import Failure
from clconform.reports.formats.storage import load_case
from clconform.reports.writers import pictures

KINDS = Path(__file__).with_name("kinds.py")
BROKEN = {"BROKEN": "1"}
# The fault, the most pixels that the shrunk case's first image may have, and where the pictures must point.
FINDINGS = {
    "integer_image-16SC4": ("wrote outside the ROI", 1, (1, 0)),
    "sampled_image-8UC4": ("wrong value", 2, (0, 0)),
    "exact_grid-8UC1": ("wrong value", 6, (2, 1)),
    "pitched-16UC1": ("wrong value", 2, (1, 0)),
    "planar-8UC3": ("wrong value", 1, (0, 0)),
    "halves-16FC1": ("wrong value", 1, (0, 0)),
    "half_size-8UC1": ("wrong value", 3, (1, 0)),
    "margin-8UC1": ("wrong value", 9, (0, 0)),
    "accumulate-8UC1": ("wrong value", 1, (0, 0)),
    "four_at_a_time-8UC1": ("wrong value", 8, (0, 7)),
}


def run(*arguments, cwd, target=KINDS, env=None):
    return clconform("run", "--target", target, "--device", DEVICE, "-n", 1, *arguments, cwd=cwd, env=env)


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    return run(cwd=tmp_path_factory.mktemp("broken"), env=BROKEN)


def evidence(finished, name):
    [path] = finished.cwd.glob(f"clconform-report/*/*/{name}")
    return path


def test_right_kernels_pass(tmp_path):
    finished = run(cwd=tmp_path)
    assert {name: each["status"] for name, each in finished.results().items()} == dict.fromkeys(FINDINGS, "pass")
    assert "the device's image objects have at most" in finished.text


@pytest.mark.parametrize("name", FINDINGS)
def test_a_fault_is_shrunk_and_pictured(broken, name):
    kind, most_pixels, place = FINDINGS[name]
    failure, case = broken.results()[name]["failure"], load_case(evidence(broken, f"{name}.json"))
    assert failure["kinds"] == [kind]
    assert case.sources[0].rows * case.sources[0].cols <= most_pixels
    drawn = pictures.draw(msgspec.json.decode(json.dumps(failure), type=Failure))
    assert (drawn.image.view.name, drawn.first[:2]) == (case.destinations[0].name, place)


@pytest.mark.parametrize("name", ["integer_image-16SC4", "sampled_image-8UC4", "planar-8UC3", "accumulate-8UC1"])
def test_a_saved_case_replays(broken, name):
    finished = clconform("replay", evidence(broken, f"{name}.json"), "--device", DEVICE, cwd=broken.cwd)
    assert finished.status == 1
    assert f"FAIL: {FINDINGS[name][0]}\n" in finished.text


@pytest.mark.parametrize("name", ["integer_image-16SC4", "margin-8UC1"])
def test_a_saved_case_passes_on_the_mended_kernel(broken, name):
    saved = evidence(broken, f"{name}.json")
    assert clconform("replay", saved, "--target", KINDS, "--device", DEVICE, cwd=broken.cwd).status == 0


@pytest.mark.parametrize("name", FINDINGS)
def test_the_c_reproducer_tells_broken_from_mended(broken, name, tmp_path):
    if not (shutil.which("cc") and Path("/usr/include/CL/cl.h").exists() and "libpocl" in str(drivers.registered())):
        pytest.skip("needs a C compiler, the OpenCL headers and a system PoCL")
    program, mended = tmp_path / "reproducer", tmp_path / "mended.cl"
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *strict, evidence(broken, f"{name}.c"), "-o", program, "-lOpenCL"], check=True)
    source = layout.unpack(load_case(evidence(broken, f"{name}.json")).kernel.source).tobytes().decode()
    mended.write_text(source.replace("BROKEN", "0"))
    shown, gone = (subprocess.run(each, capture_output=True, text=True) for each in ([program], [program, "", mended]))
    assert (shown.returncode, gone.returncode) == (1, 0), shown.stdout + gone.stdout
    assert "wrong elements or stray bytes" in shown.stdout


def test_the_gate_knows_a_failure_on_image_objects(broken):
    assert clconform("baseline", "clconform-report", "-o", "known.txt", cwd=broken.cwd).status == 0
    again = run("--op", "integer_image", "--baseline", "known.txt", "--out", "again", cwd=broken.cwd, env=BROKEN)
    assert again.status == 0, again.text


OWN_INPUTS = """
from clconform.harness.api import *

SOURCE = '''kernel void k(global const uchar *a, global uchar *dst, int cols, int rows) {
    int i = get_global_id(0);
    if (i < rows * cols) dst[i] = %s ? 0 : ~a[i];
}'''


def bind(name, fault, **inputs):
    def launch(case):
        return Launch([*case.images, case.dst.cols, case.dst.rows], (case.dst.cols * case.dst.rows,))

    program = Program(SOURCE % fault)
    return Binding("bitwise_not", lambda _: program, launch, types="8UC1", storage="packed", name=name, **inputs)
"""


def test_the_users_own_inputs_find_what_ours_do_not(tmp_path):
    pixels = np.full((20, 30), 9, np.uint8)
    pixels[7, 11:15] = 11, 22, 33, 44
    PIL.Image.fromarray(pixels).save(tmp_path / "photo.png")
    pattern = "i % cols > 2 && a[i - 3] == 11 && a[i - 2] == 22 && a[i - 1] == 33 && a[i] == 44"
    bindings = f"[bind('picture', {pattern!r}, pictures=['photo.png']), bind('size', 'cols == 777', sizes=[(5, 777)])]"
    (tmp_path / "own.py").write_text(f"{OWN_INPUTS}\nbindings = {bindings}\n")
    results = run(target="own.py", cwd=tmp_path).results()
    for name, shape in (("picture", "1 x 4"), ("size", "1 x 777")):
        failure = results[f"bitwise_not-8UC1-{name}"]["failure"]
        assert failure["failed_cases"] == 2
        assert f"8UC1, {shape}, packed" in failure["message"]


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"pictures": ["absent.png"]}, "cannot read the picture absent.png: No such file"),
        ({"pictures": [__file__]}, "cannot identify image file"),
        ({"pictures": [np.zeros((2, 2, 5))]}, "1 to 4 channels"),
        ({"sizes": [(0, 5)]}, "5x0 is impossible"),
        ({"sizes": [(10**6, 10**6)]}, "is impossible"),
        ({"sizes": (4, 5)}, r"must be \(rows, columns\)"),
        ({"sizes": [(3, 6)], "size_multiple": (1, 4)}, "The next is 8x3"),
    ],
)
def test_bad_pictures_and_sizes_are_refused(inputs, words):
    with pytest.raises(CannotRun, match=words):
        Binding("bitwise_not", print, print, **inputs)


@pytest.mark.parametrize(
    ("pixel", "allowed", "wanted"),
    [
        ("8UC3", None, [255, 51, 0]),
        ("16UC4", None, [65535, 13107, 0, 65535]),
        ("8UC1", None, [106]),
        ("32FC3", Values(-10, 10), [1, 0.2, 0]),
        ("32FC3", Values(10, 20), [20, 12, 10]),
    ],
)
def test_a_picture_takes_the_type_and_range_of_its_source(pixel, allowed, wanted):
    picture = load_picture(np.array([[[255, 51, 0]]], np.uint8))
    assert picture.as_type(PixelType.parse(pixel), allowed)[0, 0].tolist() == pytest.approx(wanted)
