"""What can be found with no reference, and what must not be."""

import shutil
import subprocess
from itertools import count
from pathlib import Path

import pytest
from sample_kernels import family
from support import DEVICE, ROOT, clconform

from clconform.harness.api import Binding, Launch, Operand, Operation, Program, Role, Values, signatures
from clconform.harness.cases.coverage import Coverage
from clconform.harness.devices import discovery, drivers
from clconform.reports.formats import layout
from clconform.reports.formats.storage import load_case

# A driver may use other instructions for another alignment. These kernels play that part themselves.
floats = family(
    "32FC1",
    sound="*q = *p * 3;",
    rounds="*q = a_offset % 8 ? *p / 3 : *p * (1.0f / 3);",
    threshold="*q = (a_offset % 8 ? nextafter(*p, 2.0f) : *p) > 0.5f;",
    payloads="*q = as_float(0x7fc00000 + a_offset % 4096);",
    adds="*q += *p * 3;",
    skips="if (x != 2) *q = *p * 3;",
    slightly="*q = *p + (a_offset % 8 ? 0.001f : 0);",
    last_bit="*q = as_float(as_int(*p) ^ (*q < -300));",
    device_rounds="*q = __OPENCL_VERSION__ < 200 ? *p / 3 : *p * (1.0f / 3);",
    device_noise="*q = fmod(as_float(as_int(sin(x + 0.3f)) + (__OPENCL_VERSION__ < 200)) * 43758.5f, 1);",
    device_differs="*q = __OPENCL_VERSION__ < 200 && x == 1 ? 2 : *p;",
)
octets = family(
    "8UC1",
    sound="*q = *p / 2;",
    offset="*q = *(p - a_offset % 2) / 2;",
    by_one="*q = *p / 2 + (a_step > cols);",
    around="*q = x == cols - 1 && y < rows - 1 ? p[1] : *p;",
    plain_only="*q = *p; if (a_step == cols && dst_step == cols && cols == 37) q[1] = p[0];",
    crashes="*q = *p; if (cols == 37) *(global volatile uchar *)(size_t)rows = 0;",
)


@pytest.mark.parametrize("subject", [floats("sound"), floats("payloads"), octets("sound")], ids=lambda each: each.name)
def test_a_sound_kernel_passes_with_no_note(result_of, subject):
    result = result_of(subject)
    assert (result.status, result.no_reference, result.notes, result.unchecked) == ("pass", True, [], 0)
    assert "work-group" not in result.comparison  # these bindings fix the shape


@pytest.mark.parametrize("name", ["rounds", "threshold"])
def test_a_difference_that_rounding_explains_is_a_note(result_of, name):
    result = result_of(floats(name), examples=60)
    assert result.status == "pass"
    assert "which rounding can explain" in result.notes[0]


@pytest.mark.parametrize(
    ("subject", "changed", "pixels"),
    [
        (floats("adds"), "what dst held before", 1),
        (floats("last_bit"), "what dst held before", 1),
        (floats("slightly"), "the offset of a", 1),
        (octets("offset"), "the offset of a", 1),
        (octets("by_one"), "the step of a", 1),
        (octets("around"), "the bytes around a", 2),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_a_finding_says_what_changes_the_pixels(result_of, subject, changed, pixels):
    failure = result_of(subject).failure
    assert failure.cause.startswith("the pixels of k change with")
    assert changed in failure.message.rpartition("what changes the pixels:")[2]
    assert failure.case.sources[0].rows * failure.case.sources[0].cols == pixels


@pytest.mark.parametrize(
    ("subject", "kinds"),
    [
        (floats("skips"), {"never written"}),
        (octets("plain_only"), {"wrote outside the ROI", "invalid access"}),
        (octets("crashes"), {"crash"}),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_a_fault_in_a_run_to_compare_with_is_not_lost(result_of, subject, kinds):
    assert result_of(subject, examples=0).failure.kinds[0] in kinds


def packed(source, launch, *operands):
    operation = Operation(name="k", signatures=signatures(["32F"], [1]), operands=operands)
    return Binding(operation, lambda variant: Program(source), launch, storage="packed")


def with_turns(case, turns=count()):  # noqa: B008
    """The last argument changes from launch to launch, as the order of work items may on a GPU."""
    size = case.src.cols, case.src.rows
    return Launch([*case.images, *size, next(turns) % 7 % 2], size, (16, 4))


def test_float_atomics_may_add_in_any_order(result_of):
    source = """kernel void k(global const float *a, global int *sums, int cols, int rows, int turn) {
        int x = get_global_id(0), y = get_global_id(1), old;
        if (x >= cols || y >= rows) return;
        float term = a[y * cols + (turn ? cols - 1 - x : x)];
        do old = sums[y]; while (atomic_cmpxchg(sums + y, old, as_int(as_float(old) + term)) != old);
    }"""
    sums = Operand("sums", Role.IN_OUT, lambda rows, cols, params: (rows, 1), Values(0, 0))
    result = result_of(packed(source, with_turns, Operand("a", values=Values(-1, 1)), sums))
    assert result.status == "pass"
    assert result.worst_error > 0


def test_a_result_that_changes_on_a_repeat(result_of):
    source = """kernel void k(global const float *a, global float *dst, int cols, int rows, int turn) {
        int x = get_global_id(0), y = get_global_id(1);
        if (x < cols && y < rows) dst[y * cols + x] = turn;
    }"""
    assert result_of(packed(source, with_turns)).failure.cause == "the pixels of k change with a repeat of the same run"


def test_a_result_that_changes_with_the_work_group(result_of):
    """Work items past the edge write the last pixel, and how many there are depends on the shape."""
    source = """kernel void k(global const float *a, global float *dst, int cols, int rows) {
        int x = get_global_id(0), y = get_global_id(1);
        if (y < rows) dst[y * cols + min(x, cols - 1)] = x;
    }"""
    subject = packed(
        source, lambda case: Launch([*case.images, case.src.cols, case.src.rows], (case.src.cols, case.src.rows))
    )
    failure = result_of(subject, Coverage.WORK_GROUPS, examples=0).failure
    assert failure.cause == "the pixels of k change with the work-group shape"


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
def test_devices_are_compared(result_of):
    others = discovery.select(["oclgrind"])  # it compiles for OpenCL 1.2, and PoCL for 3.0
    for name in ("device_rounds", "device_noise"):
        rounds = result_of(floats(name), examples=0, others=others)
        assert rounds.status == "pass"
        assert "differ from those on Oclgrind" in rounds.notes[0]
    assert (
        result_of(floats("device_differs"), examples=0, others=others).failure.cause
        == "the pixels of k change with the device"
    )


TARGET = """
from sample_kernels import family
kernel = family("8UC1", mended="*q = *p / 2;", offset="*q = *(p - a_offset % 2) / 2;")("offset")
"""


def test_from_finding_to_replay_reproducer_and_gate(tmp_path):
    def command(*words):
        return clconform(*words, "--device", DEVICE, cwd=tmp_path, env={"PYTHONPATH": str(ROOT / "tests")})

    (tmp_path / "t.py").write_text(TARGET)
    run = "run", "--target", "t.py", "--memory-limit", "64", "--examples", "0"
    found = command(*run)
    assert found.status == 1
    assert "1 fail; values were compared with no reference" in found.text
    [saved] = tmp_path.glob("clconform-report/*/cases/*.json")
    assert command("replay", saved).status == 1
    assert "what changes the pixels: the offset of a" in command("replay", saved, "--target", "t.py").text
    assert clconform("baseline", "clconform-report", "-o", "known.txt", cwd=tmp_path).status == 0
    assert command(*run, "--baseline", "known.txt", "--out", "again").status == 0

    if shutil.which("cc") and Path("/usr/include/CL/cl.h").exists() and "libpocl" in str(drivers.registered()):
        [text] = tmp_path.glob("clconform-report/*/*/*.c")
        subprocess.run(["cc", "-std=c99", text, "-o", tmp_path / "case", "-lOpenCL"], check=True)
        source = layout.unpack(load_case(saved).kernel.source).tobytes().decode()
        (tmp_path / "mended.cl").write_text(source.replace("BROKEN 1", "BROKEN 0"))
        runs = [
            subprocess.run(["./case", *words], cwd=tmp_path, capture_output=True) for words in ([], ["", "mended.cl"])
        ]
        assert [each.returncode for each in runs] == [1, 0]
