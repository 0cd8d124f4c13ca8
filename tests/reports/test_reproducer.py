"""Reproducers are compiled and run for real, on PoCL."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from sample_reports import AWKWARD, NOISE, accepted, copy_case, device, packed, result

from clconform.harness.cases.variant import variants_of
from clconform.harness.devices import drivers
from clconform.reference.catalogue import CATALOGUE
from clconform.reports.errors import CannotRun
from clconform.reports.formats import layout
from clconform.reports.formats.saved_case import Packed, SavedArgument, SavedInvocation
from clconform.reports.writers import opencv_call, reproducer

POCL = "Portable Computing Language"
SYSTEM_POCL = "libpocl" in str(drivers.registered())
PIXELS = np.arange(36, dtype="u1").reshape(3, 4, 3)
MASK = np.eye(3, 4, dtype="u1")[..., None]
COPY = "for (int i = 0; i < 3; i++) to[i] = from[i];"


def kernel(body, pixel_size=3, masked=False, parameters=""):
    mask = "global uchar *mask, int mask_step, int mask_offset," if masked else ""
    return f"""
kernel void copy(global uchar *a, int a_step, int a_offset, {mask}
                 global uchar *dst, int dst_step, int dst_offset, int rows, int cols{parameters})
{{
    int x = get_global_id(0), y = get_global_id(1);
    global uchar *from = a + a_offset + y * a_step + x * {pixel_size};
    global uchar *to = dst + dst_offset + y * dst_step + x * {pixel_size};
    {body}
}}
"""


def render(case, status="fail", message="wrong", name=POCL):
    return reproducer.render(result(status=status, message=message, case=case), device(name=name))


def execute(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def build(tmp_path):
    """Compiles a C reproducer, and gives a function that runs it, on another kernel if given one."""

    if not (shutil.which("cc") and Path("/usr/include/CL/cl.h").exists() and SYSTEM_POCL):
        pytest.skip("needs a C compiler, the OpenCL headers and a system PoCL")

    def compile_text(text, *flags):
        (tmp_path / "case.c").write_text(text)
        program, strict = tmp_path / "case", ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
        assert execute("cc", *strict, *flags, tmp_path / "case.c", "-o", program, "-lOpenCL") == (0, "")

        def run(source=None, arguments=()):
            if source is not None:
                (tmp_path / "other.cl").write_text(source)
                arguments = "", tmp_path / "other.cl"
            return execute(program, *arguments)

        return run

    return compile_text


@pytest.fixture
def script(tmp_path):
    if not SYSTEM_POCL:
        pytest.skip("plain cv2 sees only the system's drivers, and PoCL is not among them")

    def run(case, name="", edit=lambda text: text):
        (tmp_path / "case.py").write_text(edit(render(case, message=AWKWARD, name=name)))
        return execute(sys.executable, tmp_path / "case.py")

    return run


def test_it_fails_on_the_fault_and_passes_on_the_mended_kernel(build):
    run = build(render(copy_case(PIXELS, source=kernel(COPY + "if (x == 3 && y == 1) to[2] = 7;"))))
    status, output = run()
    assert status == 1
    assert "dst row 1, column 3, channel 2: got 7 (0x07), expected 23 (0x17)\nFAULT: 1 " in output
    assert "environment: ACME_FAST=1" in output
    assert run(kernel(COPY))[0] == 0


def test_another_kernel_gets_its_headers_and_macros_and_is_no_fault_if_it_does_not_build(build, tmp_path):
    run = build(render(copy_case(PIXELS, source="#define BOTH 1, 2\n" + kernel(COPY))))
    mended = '#include "mine.h"\n' + kernel(COPY + "to[0] += max(BOTH) - TWO;")
    assert run(mended)[0] == 2
    (tmp_path / "mine.h").write_text("#define TWO 2\n")
    assert run(mended)[0] == 0


def test_it_sees_stray_writes_in_padding_sources_and_moats(build):
    strays = "if (!x && !y) { to[12] ^= 1; a[0] ^= 1; dst[-1] ^= 1; dst[135] = a[135]; }"
    status, output = build(render(copy_case(PIXELS, source=kernel(COPY + strays))))()
    assert status == 1
    for buffer, byte in ((1, 45), (0, 0), (1, -1), (1, 135)):
        assert f"buffer {buffer} (135 bytes), byte {byte}: stray write" in output


def test_it_sees_reads_past_either_end(build):
    read = "(void)((volatile global uchar *)a)[{}];"
    status, output = build(render(copy_case(PIXELS, source=kernel(COPY + read.format(-2)))))()
    assert (status, "buffer 0 (135 bytes), byte -2: invalid access" in output) == (1, True)
    case = copy_case(PIXELS, source=kernel(COPY + read.format(1024)), after=[])
    case.buffers[0] = packed(np.pad(layout.unpack(case.buffers[0]), (0, 1024 - 135)))
    run = build(render(case))
    status, output = run()
    assert (status, "buffer 0 (1024 bytes), byte 1024: invalid access" in output) == (1, True)
    assert run(kernel(COPY + read.format(1023)))[0] == 0


def test_it_sees_faults_in_and_around_a_table(build):
    case = copy_case(PIXELS)
    case.kernel.launches[0].arguments.append(SavedArgument(table=b"\4\5"))
    run = build(render(case))
    for statement, text in [
        ("table[1] = 0;", "a table (2 bytes), byte 1: stray write"),
        ("table[2] = ~table[3];", "a table (2 bytes), byte 2: stray write"),
        ("(void)table[-1];", "a table (2 bytes), byte -1: invalid access"),
    ]:
        status, output = run(kernel(COPY + statement, parameters=", volatile global uchar *table"))
        assert (status, text in output) == (1, True), output


def test_masked_off_pixels_must_not_change(build):
    run = build(render(copy_case(PIXELS, mask=MASK, source=kernel(COPY, masked=True))))
    status, output = run()
    assert (status, "stray write" in output) == (1, True)
    assert run(kernel(f"if (mask[mask_offset + y * mask_step + x]) {COPY}", masked=True))[0] == 0


def judged_values(dtype):
    """Values, ranges for them, and the columns that the ranges reject."""
    if np.dtype(dtype).kind == "f":
        #      value, lo, hi, may be NaN
        rows = [
            (-1.5, -2, -1, 0),
            (-0.0, 0, 1, 0),
            (0, -0.0, 1, 0),
            (np.nan, 0, 0, 1),
            (np.nan, -np.inf, np.inf, 0),
        ]
        rows += [(2, 0, 1, 1), (9, 0, 1, 0)]
    else:
        rows = [
            (-1, -2, 2, 0),
            (-3, -2, 2, 0),
            (2, -2, 2, 0),
            (77, 0, 0, 1),
            (3, -2, 2, 0),
            (1, 2, 3, 0),
            (9, 0, 1, 0),
        ]
    values, lo, hi, nan = (np.array(column, dtype).reshape(1, -1, 1) for column in zip(*rows, strict=True))
    return values, [accepted(lo, hi, nan), accepted(np.full_like(lo, 9))], [1, 4, 5]


def wrong_columns(output):
    return [int(line.split()[4].rstrip(",")) for line in output.splitlines() if line.startswith("dst row")]


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_c_and_python_judge_ranges_alike(build, script, dtype):
    values, ranges, rejected = judged_values(dtype)
    source = kernel(f"for (int i = 0; i < {values.itemsize}; i++) to[i] = from[i];", values.itemsize)
    case = copy_case(values, ranges=ranges, source=source)
    assert wrong_columns(build(render(case))()[1]) == rejected
    assert wrong_columns(script(replace(case, opencv_call="cv2.copyTo(a, None, dst)"))[1]) == rejected


def test_options_tables_local_memory_null_pointers_and_several_launches(build):
    body = "scratch[x] = table[1]; to[channel] = from[channel] + scratch[x] - FIVE + (nothing != 0);"
    parameters = ", constant uchar *table, local uchar *scratch, global uchar *nothing, uchar channel"
    case = copy_case(PIXELS, source=kernel(body, parameters=parameters))
    (launch,) = case.kernel.launches
    shared = [*launch.arguments, SavedArgument(table=b"\4\5"), SavedArgument(local=4), SavedArgument()]
    case.kernel.launches = [
        replace(launch, arguments=[*shared, SavedArgument(value=bytes([channel]))], local_size=[4, 1])
        for channel in range(3)
    ]
    case.kernel.options = ["-D", "FIVE=5"]
    status, output = build(render(case))()
    assert status == 0, output


def test_a_build_error_is_the_fault(build):
    call = SavedInvocation(source=Packed.of(b"kernel void copy() { undeclared_name; }"), options=[], launches=[])
    empty = {name: [] for name in ("buffers", "sources", "destinations", "expected", "after")}
    run = build(render(copy_case(PIXELS, kernel=call, **empty), "build-error"))
    status, output = run()
    assert (status, "undeclared identifier" in output) == (1, True)
    assert run(kernel(COPY))[0] == 0


def test_a_crash_and_a_hang_are_the_fault(build):
    case = copy_case(PIXELS, source=kernel("to[(long)rows << 46] = 1;"), after=[])
    status, output = build(render(case, "crash"))()
    assert (status, "FAULT: crashed" in output) == (1, True)
    hang = kernel("while (*(volatile global uchar *)from < 99) {}")
    status, output = build(render(case, "timeout"), "-DRUN_SECONDS=1")(hang)
    assert (status, "FAULT: out of time" in output) == (1, True)


def test_it_exits_2_when_it_cannot_run(build, script, tmp_path):
    case = copy_case(PIXELS, source=kernel(COPY))
    run = build(render(case, name="No Such Device"))
    status, output = run()
    assert (status, POCL in output) == (2, True)
    assert run(arguments=[POCL])[0] == 0
    assert run(arguments=[POCL, tmp_path / "absent.cl"])[0] == 2
    assert script(replace(case, opencv_call="cv2.copyTo(a, None, dst)"), "No Such Device")[0] == 2


def test_awkward_text_stays_text_in_c(build):
    comment = "// " + AWKWARD.encode(errors="replace").decode().replace("\0", "").replace("\n", "") + "x" * 5000
    case = copy_case(PIXELS, source=comment + kernel(COPY))
    status, output = build(render(case, message=AWKWARD, name=AWKWARD))(arguments=[POCL])
    assert status == 0
    assert AWKWARD.partition("\0")[0] in output


def test_large_buffers_make_a_small_file(build):
    case = copy_case(PIXELS, padding=1_200_000, source=kernel(COPY))
    filled = np.full(case.buffers[1].size, 0xCD, "u1")
    case.buffers[1] = packed(filled)
    assert case.buffers[0].size > 16 << 20
    text = render(case)
    assert len(text) < 30_000 + 3 * NOISE.size
    assert build(text)()[0] == 0


def test_the_script_fails_on_the_fault_and_passes_on_the_mended_call(script):
    case = copy_case(PIXELS, params={"scalar": ["0", "0", "1.0"]}, opencv_call="cv2.add(a, scalar, dst)")
    status, output = script(case)
    assert status == 1
    assert "dst row 0, column 0, channel 2: got 3, expected 2" in output
    assert AWKWARD.partition("\0")[0] in output
    assert script(case, edit=lambda text: text.replace("(0.0, 0.0, 1.0, 0.0)", "(0.0, 0.0, 0.0, 0.0)"))[0] == 0


def test_the_script_sees_masked_off_pixels_change(script):
    case = copy_case(PIXELS, mask=MASK, opencv_call="cv2.copyTo(a, None, dst)")
    status, output = script(case)
    assert (status, "buffer 2, byte 36: stray write" in output) == (1, True)
    assert script(replace(case, opencv_call="cv2.add(a, (0.0, 0.0, 0.0, 0.0), dst, mask, dtype)"))[0] == 0


def test_parameters_keep_their_types_in_the_script():
    params = {"top": ["3"], "scale": ["2.0"], "shift": ["-inf"], "scalar": ["1"]}
    params |= {"lower": ["2"], "matrix": ["1", "inf"], "border": ["wrap"]}
    shapes, call = {"lower": "scalar", "matrix": [2, 1]}, "cv2.f(a, top, scale, shift, scalar, lower, matrix)"
    text = render(copy_case(PIXELS, params=params, param_shapes=shapes, opencv_call=call))
    assert '"lower": (2.0, 0.0, 0.0, 0.0),' in text
    assert '"matrix": np.array([1.0, float("inf")]).reshape(2, 1),' in text
    for line in ('"top": 3,', '"scale": 2.0,', '"shift": float("-inf"),', '"scalar": (1.0, 0.0, 0.0, 0.0),'):
        assert line in text


def test_a_layout_that_opencv_cannot_have_is_refused():
    case = copy_case(PIXELS, opencv_call="cv2.add(a, a, dst)")
    case.sources[0].offset += 1
    with pytest.raises(CannotRun, match="layout"):
        render(case)


def test_every_call_in_the_catalogue_is_accepted():
    for operation in CATALOGUE.values():
        if operation.opencv:
            variant = next(variants_of(operation, operation.signatures[-1]))
            expression = operation.opencv_expression(variant.signature, variant.choices)
            named = [*(each for each, _ in operation.typed_operands(operation.signatures[-1])), *operation.params]
            call = opencv_call.vetted(expression, ["dtype", "dsize", *(each.name for each in named)])
            assert ast.dump(ast.parse(call)) == ast.dump(ast.parse(expression))


@pytest.mark.parametrize(
    "call",
    [
        "print(a)",
        "a",
        "a.get()",
        "cv2.imwrite('picture.png', a)",
        "cv2.os.getcwd()",
        "cv2.__loader__()",
        "cv2.add(a, unknown, dst)",
        "cv2.add(*a)",
        "cv2.add(**a)",
        "cv2.add(a, 9 ** 9 ** 9)",
        "cv2.add(a, lambda: 0)",
        "cv2.add(a, a, dst); print(a)",
        "cv2.add(\0)",
        "cv2.add(" + "-" * 990 + "1)",
    ],
    ids=lambda call: ascii(call[:30]),
)
def test_anything_but_a_plain_call_is_refused(call):
    with pytest.raises(CannotRun, match="not a plain OpenCV call"):
        render(copy_case(PIXELS, opencv_call=call))


@pytest.mark.parametrize("params", [{"cv2": ["1"]}, {"a": ["1"]}, {"x": ["print()"]}, {"x": []}])
def test_parameters_that_are_not_names_and_numbers_are_refused(params):
    with pytest.raises(CannotRun):
        render(copy_case(PIXELS, params=params, opencv_call=f"cv2.add(a, {min(params)}, dst)"))


def test_a_parameter_that_the_call_does_not_use_is_left_out_of_the_script():
    assert "marker" not in render(copy_case(PIXELS, params={"x=marker()": ["1"]}, opencv_call="cv2.add(a, a, dst)"))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda case: setattr(case.destinations[0], "offset", 10_000),
        lambda case: setattr(case.destinations[0], "buffer", 9),
        lambda case: setattr(case.destinations[0], "rows", 2),
        lambda case: setattr(case.sources[0], "type", "9UC1"),
        lambda case: setattr(case.expected[0].ranges[0], "dtype", "object"),
        lambda case: setattr(case.kernel.launches[0].arguments[0], "buffer", 9),
        lambda case: setattr(case.kernel.launches[0], "global_size", [1, 1, 1, 1]),
        lambda case: setattr(case.buffers[0], "data", b"not zlib"),
    ],
)
def test_a_damaged_case_is_refused(spoil):
    case = copy_case(PIXELS)
    spoil(case)
    with pytest.raises(CannotRun, match="damaged"):
        render(case)
