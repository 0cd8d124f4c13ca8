"""--fuzz finds what the usual cases miss, remembers it, and works with a baseline."""

import json
import shutil
import signal
import subprocess
import sys
import time

import pytest
from support import ADD, COMMAND, DEVICE, ROOT, add_with, check, clconform, run

# No usual case has a width in these ranges.
WIDE = "if (cols > 200 && cols < 250 && x == cols - 1) out[0] ^= 1;"
WIDE_AND_SHIFTED = "if (cols > 270 && cols < 320 && dst_offset % 2 && x == cols - 1) out[0] ^= 1;"
KNOWN = "if (cols == 3 && x == 2) out[0] ^= 1;"
# With this seed the first round of a search has such cases, so no test depends on the speed of the machine.
SEARCH = ("--fuzz", 1, "--seed", 2, "-n", 1)
BASELINE = ("--baseline", "known.txt")


def accept(cwd):
    assert clconform("baseline", "clconform-report", "-o", "known.txt", cwd=cwd).status == 0
    return (cwd / "known.txt").read_text()


def stored_faults(cwd):
    return [each["fault"] for each in json.loads((cwd / "clconform-report/fuzz-failures.json").read_text())["failures"]]


def test_a_right_kernel_passes_and_the_report_shows_the_spread(tmp_path):
    done = check(ADD, "--type", "16SC3", "--fuzz", 4, "-n", 2, cwd=tmp_path)
    assert done.status == 0, done.text
    search = done.reports()[0]["search"]
    assert search["types"].keys() == {"8UC1", "16SC3"}
    for spread in ("operations", "types", "sizes", "alignments", "work_groups"):
        assert sum(search[spread].values()) == search["cases"]
    said = f"the search ran {search['cases']:,} more cases"
    [page] = tmp_path.glob("clconform-report/*/report.html")
    assert all(said in text for text in (done.text, page.read_text(), (page.parents[1] / "summary.md").read_text()))


def test_a_failure_is_shrunk_tried_first_next_time_and_forgotten_once_mended(tmp_path):
    broken = add_with(WIDE_AND_SHIFTED)
    found = check(broken, *SEARCH, cwd=tmp_path)
    result = found.results()["add-8UC1"]
    assert (found.status, result["status"]) == (1, "fail")
    assert result["search"] == {"faults": ["wrong-value:large+offsets"], "usual_status": "pass"}
    assert "dst   8UC1, 1 x 271, offset 1, step 272" in found.text
    [case] = tmp_path.glob("clconform-report/*/cases/add-8UC1.json")
    assert clconform("replay", case, "--device", DEVICE, cwd=tmp_path).status == 1

    assert check(broken, cwd=tmp_path).status == 0
    assert check(broken, "--fuzz", 0.001, "-n", 1, cwd=tmp_path).status == 1
    assert check(ADD, "--fuzz", 0.001, "-n", 1, cwd=tmp_path).status == 0
    assert stored_faults(tmp_path) == []


def test_a_search_is_red_on_a_new_fault_and_not_on_a_known_one(tmp_path):
    check(add_with(KNOWN), cwd=tmp_path)
    accept(tmp_path)
    assert check(add_with(KNOWN), *SEARCH, *BASELINE, cwd=tmp_path).status == 0

    new = check(add_with(KNOWN + WIDE), *SEARCH, *BASELINE, cwd=tmp_path)
    assert new.status == 1
    assert "add-8UC1: new failure (--fuzz found wrong-value:large)" in new.text
    assert "1 x 201," in new.text
    assert "search=wrong-value:large " in accept(tmp_path)
    assert check(add_with(KNOWN + WIDE), "--fuzz", 1, "-n", 1, *BASELINE, cwd=tmp_path).status == 0

    assert check(add_with(KNOWN + WIDE), *BASELINE, cwd=tmp_path).status == 0
    assert "search=wrong-value:large " in accept(tmp_path)
    newer = check(add_with(KNOWN + WIDE + WIDE_AND_SHIFTED), *SEARCH, *BASELINE, cwd=tmp_path)
    assert newer.status == 1
    assert "1 x 271," in newer.text


# The error grows toward one value, and passes the bound for 256 floats in 2^32.
PEAKED = """
kernel void k(global const uchar *a, int a_step, int a_offset, global uchar *dst, int dst_step, int dst_offset,
              int rows, int cols)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    uint bits = ((global const uint *)(a + y * a_step + a_offset))[x];
    uint error = clz(abs_diff(bits, 0x4123a5c7u) | 1) + 1;
    ((global uint *)(dst + y * dst_step + dst_offset))[x] = 0x3fc00000u + error;
}
"""
PEAKED_BINDING = """
import numpy as np
from clconform.harness.api import *
CONSTANT = Operation(name="constant", signatures=signatures(["32F"], [1]), pointwise=True)
binding = Binding(CONSTANT, lambda variant: Program.from_file("k.cl"),
                  lambda case: Launch(standard_arguments(case), (case.dst.cols, case.dst.rows)),
                  against=lambda a: np.full(a.shape, 1.5, np.float32), tolerance=Tolerance(ulps=25))
"""


def test_it_steers_toward_errors_near_their_bound(tmp_path):
    (tmp_path / "k.cl").write_text(PEAKED)
    (tmp_path / "binding.py").write_text(PEAKED_BINDING)
    done = clconform("run", "--target", "binding.py", "--device", DEVICE, *SEARCH, "--fuzz", 3, cwd=tmp_path)
    assert done.results()["constant-32FC1"]["search"] == {"faults": ["wrong-value:values"], "usual_status": "pass"}


@pytest.mark.parametrize("workers", [0, 2])
def test_pytest_fails_the_test_in_which_the_search_found_a_fault(tmp_path, workers):
    shutil.copytree(ROOT / "examples" / "box_filter", tmp_path, dirs_exist_ok=True)
    kernel = tmp_path / "box3.cl"
    kernel.write_text(kernel.read_text().replace("x >= cols", "(cols > 140 && cols < 250 && x == 9) || x >= cols"))
    options = ("--cl-device", DEVICE, "--cl-type", "8UC1", "--cl-fuzz", 1, "--cl-seed", 2, "-n", workers)
    done = run(sys.executable, "-m", "pytest", *options, cwd=tmp_path)
    assert done.status == 1
    assert "FAILED test_box3.py::test_box3::box3-8UC1" in done.text
    assert "--fuzz found wrong-value:large" in done.text


def test_an_interrupted_search_is_not_green(tmp_path):
    (tmp_path / "k.cl").write_text(ADD)
    command = [
        COMMAND,
        "check",
        "k.cl",
        "--op",
        "add",
        "--type",
        "8UC1",
        "--device",
        DEVICE,
        "--fuzz",
        "100",
        "-n",
        "2",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(tmp_path.glob("clconform-report/*/journal.jsonl")):
            time.sleep(0.1)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert "INCOMPLETE" in process.communicate(timeout=60)[0]
    assert process.returncode == 2


def test_bad_input_is_named(tmp_path):
    assert "--fuzz must be from 0" in check(ADD, "--fuzz", -1, cwd=tmp_path).text
    (tmp_path / "clconform-report/fuzz-failures.json").write_text('{"format": "clconform-fuzz-failures", "version": 1')
    done = check(ADD, *SEARCH, cwd=tmp_path)
    assert done.status == 2
    assert "fuzz-failures.json is damaged" in done.text
