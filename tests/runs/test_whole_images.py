"""Reductions, 16F and OpenCV's returned results, through the command line."""

import sys

import cv2
import pytest
from support import DEVICE, check, clconform, run

from clconform.harness.devices import drivers

SUM = """\
kernel void sum(global const uchar *a, int a_step, int a_offset, global const uchar *mask, int mask_step,
                  int mask_offset, global uchar *dst, int dst_step, int dst_offset, int rows, int cols)
{
    if (get_global_id(0) || get_global_id(1)) return;
    uint total = 0;
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < cols; x++)
            total += mask[y * mask_step + mask_offset + x] ? ((global ushort *)(a + y * a_step + a_offset))[x] : 0;
    *(global long *)(dst + dst_offset) = total;
}
"""
# Every Python process of the run imports this. It spoils the default channel count alone.
WRONG_DEFAULT = """\
import sys
if sys.orig_argv[-1].endswith("OpenCVService"):
    import cv2
    convert = cv2.cvtColor
    cv2.cvtColor = lambda a, code, dst=None, channels=4: convert(a, code, dst, channels)
"""


def run_opencv(*selection, cwd, env=None):
    return clconform("run", "--target", "opencv", "--device", DEVICE, "-n", 1, *selection, cwd=cwd, env=env)


def run_script(cwd):
    if not any(driver.name == "pocl" for driver in drivers.registered()):
        pytest.skip("plain cv2 sees only the system's drivers, and PoCL is not among them")
    [script] = cwd.glob("clconform-report/*/*/*.py")
    return run(sys.executable, script, cwd=cwd)


def test_a_sum_in_32_bits_is_right_until_a_constant_image_overflows_it(tmp_path):
    done = check(SUM, cwd=tmp_path, op="sum_masked", type="16UC1")
    result = done.results()["sum_masked-16UC1"]
    assert (done.status, "conflict" in result) == (1, False)
    assert result["failure"]["failed_cases"] < result["cases"] / 50
    source = result["failure"]["case"]["sources"][0]
    assert source["rows"] * source["cols"] * 65535 >= 2**32


@pytest.mark.parametrize(("types", "listed"), [([], False), (["--type=16FC1"], True)])
def test_a_users_binding_gets_16f_only_if_it_is_named(tmp_path, types, listed):
    (tmp_path / "b.py").write_text("from clconform.harness.api import Binding\nb = Binding('add', print, print)")
    ids = clconform("list", "--target", "b.py", *types, cwd=tmp_path).text.split()
    assert ("add-16FC1" in ids, "add-32FC1" in ids) == (listed, not listed)


def test_a_wrong_default_is_found_by_leaving_the_argument_out(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(WRONG_DEFAULT)
    done = run_opencv("--op=yuv2bgr", "--type=8UC3", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "site")})
    failure = done.results()["yuv2bgr-8UC3"]["failure"]
    assert failure["kinds"][0] == "wrong type or size"
    assert failure["case"]["opencv_call"] == "cv2.cvtColor(a, cv2.COLOR_YUV2BGR)"
    assert "dst is uint8 of shape (1, 1, 4), not uint8 of shape (1, 1, 3)" in failure["message"]
    # The script runs on the OpenCV that is not spoiled.
    assert "RIGHT" in run_script(tmp_path).text


@pytest.mark.skipif(not cv2.__version__.startswith(("4.14.", "5.1.")), reason="the fault is in OpenCV 4.14 and 5.1")
def test_a_fault_in_returned_values_is_found_and_its_script_shows_it(tmp_path):
    done = run_opencv("--op=min_max_loc", "--type=8UC1", "--examples=1", cwd=tmp_path)
    assert done.results()["min_max_loc-8UC1"]["status"] == "fail"
    shown = run_script(tmp_path)
    assert (shown.status, "places row 0, column 0, channel 0: got -1, expected 0" in shown.text) == (1, True)
