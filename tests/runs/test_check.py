"""`clconform check` on kernels that are right, wrong on purpose, or saved oddly."""

import re
import shlex
import shutil

import pytest
from support import ADD, ALL_CASES, DEVICE, add_with, check, clconform

needs_oclgrind = pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
WRAPPING = ADD.replace("add_sat(p[c], q[c])", "p[c] + q[c]")
QUIETED = "isnan(old) ? as_float(as_int(old) | 0x400000) : old"


def replay_line(finished):
    return shlex.split(re.search(r"clconform (replay .*)", finished.text)[1])


def test_a_right_kernel_passes_and_says_what_was_left_untested(tmp_path):
    finished = check(ADD, *ALL_CASES, cwd=tmp_path, type="cv_16sc2", op="ADD")
    assert finished.status == 0
    result = finished.results()["add-16SC2"]
    assert (result["status"], result["worst_error"]) == ("pass", 0)
    assert result["cases"] > 200
    assert "not tested: in-place use" in finished.text
    assert "Races and unset memory were not checked" in finished.text


@pytest.mark.parametrize(
    ("source", "kind", "size"),
    [
        (WRAPPING, "wrong value", "1 x 1"),
        (ADD.replace("x >= cols", "x >= cols - 1"), "never written", "1 x 1"),
        (ADD.replace("x >= cols", "x > cols"), "wrote outside the ROI", "1 x 1"),
        (ADD.replace("y >= rows", "y > rows"), "wrote outside the ROI", "1 x 1"),
        (add_with("if (cols == 33 && x == 0) *(global T1 *)q ^= 1;"), "changed a source", "1 x 33"),
        (ADD.replace("y * b_step + b_offset", "y * b_step + (b_offset & 0xFFFFFF)"), "wrong value", "1 x 1"),
    ],
    ids=["wraps", "misses a column", "extra column", "extra row", "writes a source", "24-bit offset"],
)
def test_a_wrong_kernel_fails_with_a_shrunk_case_that_replays(tmp_path, source, kind, size):
    finished = check(source, *ALL_CASES, cwd=tmp_path)
    assert finished.status == 1
    result = finished.results()["add-8UC1"]
    assert (result["status"], result["failure"]["kinds"][0]) == ("fail", kind)
    assert f"dst   8UC1, {size}," in finished.text
    assert (tmp_path / re.search(r"reproducer: (.*\.c)", finished.text)[1]).is_file()
    replay = [*replay_line(finished), "--device", DEVICE]
    again = clconform(*replay, cwd=tmp_path)
    assert again.status == 1
    assert kind in again.text
    (tmp_path / "k.cl").write_text(ADD)
    assert clconform(*replay, cwd=tmp_path).status == 0


def test_a_value_fault_shows_all_three_answers_and_replays_without_its_file(tmp_path):
    finished = check(WRAPPING, cwd=tmp_path)
    assert re.search(r"a +\d+\n +b +\d+\n +device +0\n +NumPy +255\n +OpenCV +255\n", finished.text)
    (tmp_path / "k.cl").unlink()
    again = clconform(*replay_line(finished), "--device", DEVICE, cwd=tmp_path)
    assert again.status == 1
    assert "the saved kernel" in again.text


def test_a_masked_off_pixel_must_not_change(tmp_path):
    source = ADD.replace("global uchar *dst", "global uchar *m, int m_step, int m_offset, global uchar *dst")
    result = check(source, cwd=tmp_path, op="add_masked").results()["add_masked-8UC1"]
    assert result["failure"]["kinds"] == ["wrote a masked-off pixel"]


@pytest.mark.parametrize(
    ("fault", "option"),
    [("if (p == out) out[0] ^= 1;", ["--in-place"]), ("if (a_offset % 4) out[0] ^= 1;", ["--align", "channel"])],
)
def test_harsher_inputs_come_only_when_asked_for(tmp_path, fault, option):
    assert check(add_with(fault), *ALL_CASES, cwd=tmp_path, type="8UC4").status == 0
    assert check(add_with(fault), *option, cwd=tmp_path, type="8UC4").status == 1


def test_a_file_as_people_save_it_works(tmp_path):
    folder = tmp_path / "my kernels"
    (folder / "lib dir").mkdir(parents=True)
    (folder / "lib dir" / "sum.h").write_bytes(b"#pragma once\r\n#define SUM add_sat // caf\xe9\r\n")
    text = '#include "sum.h"\n#if\u00a01\n' + ADD.replace("add_sat", "SUM").replace("T1 *out", "OUT *out") + "#endif"
    (folder / "add it.cl").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    command = ["check", folder / "add it.cl", "--op", "add", "--type", "8SC1", "--device", DEVICE]
    command += ["-I", folder / "lib dir", "-D", "OUT={DT1}", "--local-size", "8,8", "--build-options", "-cl-std=CL1.2"]
    assert clconform(*command, cwd=tmp_path).status == 0
    (folder / "lib dir" / "sum.h").write_text("#define SUM sub_sat")
    assert clconform(*command, cwd=tmp_path).status == 1, "an edited header must not be served from a cache"


def test_a_build_error_names_the_users_file_and_line(tmp_path):
    finished = check(add_with("oops;"), cwd=tmp_path)
    assert finished.status == 1
    assert finished.results()["add-8UC1"]["status"] == "build-error"
    assert "k.cl:10:" in finished.text


def test_an_argument_beyond_the_convention_needs_a_value(tmp_path):
    source = ADD.replace("int rows, int cols", "int rows, int cols, int spare")
    finished = check(source, cwd=tmp_path)
    assert finished.status == 2
    assert "`spare` is no parameter of add" in finished.text
    assert check(source, "--arg", "spare=0", cwd=tmp_path).status == 0


def test_several_kernels_need_an_entry(tmp_path):
    source = ADD + WRAPPING.replace("void add", "void wrap")
    finished = check(source, cwd=tmp_path)
    assert finished.status == 2
    assert "--entry: add, wrap" in finished.text
    assert check(source, "--entry", "wrap", cwd=tmp_path).status == 1


@pytest.mark.parametrize("declared", ["float4", "int4", "number"])
def test_a_parameters_type_is_read_from_the_kernel(tmp_path, declared):
    source = f"""typedef short4 number;
    kernel void k(global uchar *a, int as, int ao, global uchar *d, int ds, int od, int rows, int cols, {declared} s) {{
        int x = get_global_id(0), y = get_global_id(1);
        if (x < cols && y < rows) vstore4(convert_uchar4_sat_rte(
            convert_float4(vload4(x, a + y * as + ao)) + convert_float4(s)), x, d + y * ds + od);
    }}"""
    finished = check(source, cwd=tmp_path, op="add_scalar", type="8UC4")
    assert finished.status == 0
    assert ("integer type cannot hold" in finished.text) == (declared != "float4")


@pytest.mark.parametrize(
    ("op", "new", "kept", "right"),
    [
        ("add_masked", "p + q", QUIETED, True),
        ("add_masked", "p + q", "isnan(old) && !(as_int(old) & 0x400000) ? 0 : old", False),
        ("add_masked", "p + q", "isnan(old) ? -old : old", False),
        ("bitwise_or_masked", "as_float(as_int(p) | as_int(q))", QUIETED, False),
    ],
    ids=["made quiet", "made zero", "a quiet one changed", "made quiet in a bitwise operation"],
)
def test_a_masked_off_signalling_nan_may_only_become_another_nan(tmp_path, op, new, kept, right):
    source = f"""
    #define IMAGE(name) global uchar *name, int name##_step, int name##_offset
    #define AT(type, name) ((global type *)(name + y * name##_step + name##_offset))[x]
    kernel void blend(IMAGE(a), IMAGE(b), IMAGE(mask), IMAGE(dst), int rows, int cols) {{
        int x = get_global_id(0), y = get_global_id(1);
        if (x >= cols || y >= rows) return;
        float p = AT(float, a), q = AT(float, b), old = AT(float, dst);
        AT(float, dst) = AT(uchar, mask) ? {new} : {kept};
    }}"""
    finished = check(source, "--in-place", cwd=tmp_path, op=op, type="32FC1")
    assert finished.status == (0 if right else 1)
    assert ("wrote a masked-off pixel" in finished.text) != right


@needs_oclgrind
@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("if (rows == 3 && cols == 9 && a_step == 10) { volatile T1 seen = p[2]; }", "invalid access"),
        ("if (x) { volatile T1 seen = out[-1]; }", "data race"),
    ],
)
def test_oclgrind_finds_what_changes_no_pixel(tmp_path, statement, kind):
    source = add_with(statement)
    assert check(source, cwd=tmp_path).status == 0
    finished = check(source, cwd=tmp_path, device="oclgrind")
    assert finished.results()["add-8UC1"]["failure"]["kinds"] == [kind]
    assert re.search(r"At line 10 .* of k.cl:\n +if ", finished.text)


OVER_PIXELS = """
kernel void k(global const int4 *src, global int4 *dst, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    int4 v = src[y * width + x] % 1000;
    int4 rounded = convert_int4_rtn(convert_float4(v) * 0.25f) + 3 * convert_int4_rtp(ldexp(convert_float4(v), -3));
    dst[y * width + x] = clamp(v, 0, 255) + min(v, 7) + max(v, -9) + rounded;
}"""
OVER_PIXELS_MODEL = """
def model(src):
    v = np.fmod(src, 1000)
    return v.clip(0, 255) + np.minimum(v, 7) + np.maximum(v, -9) + v // 4 - 3 * (-v // 8)
"""
SAMPLED = """
constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_LINEAR;
kernel void k(read_only image2d_t src, write_only image2d_t dst) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (all(at < get_image_dim(dst))) write_imagef(dst, at, read_imagef(src, linear, convert_float2(at) + 0.5f));
}"""


@needs_oclgrind
@pytest.mark.parametrize(
    ("source", "model", "type"),
    [(OVER_PIXELS, OVER_PIXELS_MODEL, "32SC4"), (SAMPLED, "model = lambda src: src", "32FC4")],
    ids=["arithmetic", "sampler"],
)
def test_a_right_kernel_is_not_blamed_for_oclgrinds_own_faults(tmp_path, source, model, type):
    (tmp_path / "k.cl").write_text(source)
    (tmp_path / "mine.py").write_text(f"import numpy as np\n{model}")
    options = "--against", "mine.py:model", "--type", type, "--device", "oclgrind"
    finished = clconform("check", "k.cl", *options, cwd=tmp_path)
    assert finished.status == 0, finished.text
