"""`check` and `kernel_tests` on kernels of any signature, from the command to the replay."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support import DEVICE, ROOT, clconform, run

KERNELS = Path(__file__).with_name("kernels.cl")
FEW = "--examples", "5", "--device", DEVICE
BLUR = ROOT / "examples" / "blur"
SCALE = """
kernel void scale(global const uchar *in, global uchar *out, uint n, int by)
{
    if (get_global_id(0) < n) out[get_global_id(0)] = min(in[get_global_id(0)] * by, 255);
}"""


def test_the_example_passes_in_a_pytest_file_beside_a_kernel_that_needs_an_option(tmp_path):
    folder = shutil.copytree(BLUR, tmp_path / "blur")
    (folder / "scale.cl").write_text(SCALE)
    with (folder / "test_blur.py").open("a") as file:
        file.write('test_scale = kernel_tests("scale.cl")\n')
    finished = run(sys.executable, "-m", "pytest", "blur", "--cl-device", DEVICE, "--cl-examples=5", cwd=tmp_path)
    assert finished.status == 2
    assert finished.results()["blur-32FC1"]["status"] == "pass"
    assert "compared with filters.py:blur" in finished.text
    assert "--arg by=LOW..HIGH" in finished.text


def test_a_pytest_file_is_a_target_too(tmp_path):
    options = "--target", BLUR / "test_blur.py", "--memory-limit", "64"
    finished = clconform("run", *options, *FEW, cwd=tmp_path)
    assert (finished.status, list(finished.results())) == (0, ["blur-32FC1"])
    assert "compared with filters.py:blur" in finished.text


def test_a_fault_is_found_by_a_function_and_replays_with_the_same_mapping(tmp_path):
    (tmp_path / "k.cl").write_text(SCALE.replace("min(in[get_global_id(0)] * by, 255)", "in[get_global_id(0)] * by"))
    (tmp_path / "mine.py").write_text("def scale(image, by):\n    return image.astype(int) * by\n")
    finished = clconform("check", "k.cl", "--against", "mine.py:scale", "--arg", "by=1..3", *FEW, cwd=tmp_path)
    assert finished.status == 1
    assert "n=cols*rows  by=1..3" in finished.text
    assert finished.results()["scale-8UC1"]["failure"]["kinds"] == ["wrong value"]
    replay = [*shlex.split(re.search(r"clconform (replay .*)", finished.text)[1]), "--device", DEVICE]
    (tmp_path / "mine.py").write_text("raise SystemExit('a saved case must load no Python')")
    replayed = clconform(*replay, cwd=tmp_path)
    assert (replayed.status, "  saved answer 255" in replayed.text) == (1, True)
    (tmp_path / "k.cl").write_text(SCALE)
    assert clconform(*replay, cwd=tmp_path).status == 0


WORDS = """
kernel void copy(global const uint *src, int src_step, global uint *dst, int dst_step, int cols, int rows)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (4 * x < cols && y < rows) dst[y * (dst_step / 4) + x] = src[y * src_step + x];
}"""


@pytest.mark.parametrize(
    ("source", "status"), [(WORDS, 0), (WORDS.replace("(dst_step /", "(cols /"), 1)], ids=["sound", "faulty"]
)
def test_pixels_that_are_taken_as_words_get_steps_of_whole_words(tmp_path, source, status):
    (tmp_path / "k.cl").write_text(source)
    options = "--arg src=8UC1 --arg dst=8UC1 --size-multiple 4x1"
    finished = clconform("check", "k.cl", *options.split(), "--memory-limit", "64", *FEW, cwd=tmp_path)
    assert finished.status == status
    assert status or "steps that are not multiples of 4 bytes" in finished.text


def test_a_whole_file_is_compared_with_another_although_one_kernel_needs_an_option(tmp_path):
    other = SCALE.replace(
        "global const uchar *in, global uchar *out, uint n, int by", "int by, global uchar *out, global uchar *in"
    )
    (tmp_path / "simple.cl").write_text(other.replace("if (get_global_id(0) < n)", ""))
    (tmp_path / "k.cl").write_text(SCALE + SCALE.replace("void scale", "void spare"))
    finished = clconform("check", "k.cl", "--against", "simple.cl", "--arg", "scale.by=0..9", *FEW, cwd=tmp_path)
    assert finished.status == 2
    assert {name: each["status"] for name, each in finished.results().items()} == {"scale-8UC1": "pass"}
    assert "cannot check spare" in finished.text
    assert not finished.reports()[0]["complete"], "a gate must not take this run for a whole one"


def test_a_filter_of_the_catalogue_judges_a_kernel_that_takes_few_of_its_parameters(tmp_path):
    options = ["--op", "box", "--arg", "window_rows=3", "--arg", "window_cols=window_rows", "--arg", "border=replicate"]
    finished = clconform("check", BLUR / "blur.cl", *options, *FEW, cwd=tmp_path)
    assert finished.status == 0
    [result] = finished.results().values()
    assert (result["id"], result.get("conflict")) == ("box-32FC1-border_replicate", None)
    assert "window_rows other than 3" in result["untested"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--entry", "volume", "--arg", "dept=1"], "unknown argument: 'dept'. The nearest are: depth"),
        (["--arg", "by=__import__('os')"], "is not arithmetic"),
        (["--size", "99999x99999"], "--size 99999x99999 is impossible"),
        (["--image", "none.png"], "cannot read the picture none.png"),
        (["--build-options", "-include first.h"], "first.h"),
        (["--op", "add", "--against", "other.cl"], "not both"),
    ],
)
def test_a_wrong_option_is_named(tmp_path, options, said):
    finished = clconform("check", KERNELS, *options, *FEW, cwd=tmp_path)
    assert finished.status == 2
    assert said in finished.text
