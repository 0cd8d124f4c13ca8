"""The accuracy rules, through the command line, on drivers and kernels that are wrong by a little."""

import pytest
from mock_driver import DENORM, INF_NAN, ROUND_TO_NEAREST, mock_driver, redefined
from support import DEVICE, clconform

EMBEDDED = {"profile": "EMBEDDED_PROFILE"}
FLOAT_KERNEL = """
kernel void k(global const uchar *a_bytes, int a_step, int a_offset, global const uchar *b_bytes, int b_step,
              int b_offset, global uchar *dst, int dst_step, int dst_offset, int rows, int cols)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    float a = ((global const float *)(a_bytes + y * a_step + a_offset))[x];
    float b = ((global const float *)(b_bytes + y * b_step + b_offset))[x];
    ((global float *)(dst + y * dst_step + dst_offset))[x] = FORMULA;
}
"""


def statuses(finished):
    """The statuses of a run's tests. CPU OpenCV must never be held to a rule for kernels."""
    assert finished.status in (0, 1), finished.text
    results = finished.results().values()
    assert not any(result.get("conflict") for result in results), finished.text
    return {result["status"] for result in results}


def builtin(op, type, driver, cwd):
    options = "--op", op, "--type", type, "--driver", driver.path
    return statuses(clconform("run", *options, cwd=cwd, env=driver.env))


def users(op, formula, driver, cwd):
    (cwd / "k.cl").write_text(FLOAT_KERNEL.replace("FORMULA", formula))
    options = "--op", op, "--type", "32FC1", "--driver", driver.path, "--device", "mock"
    return statuses(clconform("check", "k.cl", *options, cwd=cwd, env=driver.env))


@pytest.mark.parametrize(
    ("op", "call", "body"),
    [
        ("magnitude", "hypot(x, y)", "sqrt(x * x + y * y)"),
        ("min", "fmin(x, y)", "y < x ? y : x"),
        ("add_weighted", "fma(x, y, z)", "_cl_fma(x, y, 0.0f * y) + z"),
        ("phase_radians", "atan2(y, x)", "x == 0 && y == 0 ? y : _cl_atan2(y, x)"),
    ],
)
def test_our_kernels_are_held_to_the_builtin_that_they_call(op, call, body, tmp_path):
    assert builtin(op, "32FC1", mock_driver(redefined(call, body)), tmp_path) == {"fail"}


def test_a_quotient_that_is_a_power_of_two_has_the_smaller_ulp(tmp_path):
    five_below_one = "a / b == 1 && a == b ? as_float(as_int(1.0f) - 5) : a / b"
    assert users("divide", five_below_one, mock_driver(), tmp_path) == {"fail"}


def test_a_denormal_is_flushed_or_kept_but_not_halved(tmp_path):
    flushing = mock_driver(single_fp_config=INF_NAN | ROUND_TO_NEAREST)
    assert users("add", "fabs(a + b) < FLT_MIN ? (a + b) / 2 : a + b", flushing, tmp_path) == {"fail"}


def test_builtins_keep_their_edge_cases_on_a_device_without_infinities(tmp_path):
    prelude = redefined("exp(x)", "x == INFINITY ? 5.0f : _cl_exp(x)")
    driver = mock_driver(prelude, single_fp_config=DENORM | ROUND_TO_NEAREST, **EMBEDDED)
    assert builtin("exp", "32FC1", driver, tmp_path) == {"fail"}


@pytest.mark.parametrize(("claims", "expected"), [(EMBEDDED, "pass"), ({}, "fail")])
def test_only_an_embedded_device_may_lose_the_sign_of_a_zero_product(claims, expected, tmp_path):
    assert users("multiply", "a * b == 0 ? 0.0f : a * b", mock_driver(**claims), tmp_path) == {expected}


@pytest.mark.parametrize(("version", "expected"), [("3.0", "pass"), ("3.1", "fail")])
def test_nan_must_saturate_to_zero_from_opencl_3_1(version, expected, tmp_path):
    prelude = "".join(
        redefined(f"convert_uchar{n}_sat_rte(x)", f"_cl_convert_uchar{n}_sat_rte(isnan(x) ? 9.0f : x)")
        for n in ("", 2, 3, 4, 8, 16)
    )
    driver = mock_driver(prelude, version=f"OpenCL {version} mock")
    assert builtin("convert", "32FC1-to-8U", driver, tmp_path) == {expected}


TARGET = """
import numpy as np
from clconform.harness.api import *

SOURCE = '''
kernel void k(global const uchar *a, int a_step, int a_offset, global uchar *dst, int dst_step, int dst_offset,
              int rows, int cols) {{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < cols && y < rows) dst[y * dst_step + dst_offset + x] = add_sat(a[y * a_step + a_offset + x], (uchar)9);
}}'''
brighter = Operation(name="brighter", model=lambda maths, a: {answer}, signatures=signatures(["8U"], [1]))
launch = lambda case: Launch(standard_arguments(case), (case.dst.cols, case.dst.rows))
binding = Binding(brighter, lambda variant: Program(SOURCE), launch)
"""


@pytest.mark.parametrize(
    ("answer", "status", "text"),
    [
        ("Accepted.exactly(a + 8.0) | Accepted.exactly(a.astype(int) + 9)", 0, ""),
        ("Accepted.exactly(a + 8.0)", 1, "wrong value"),
        ("a.tolist()", 2, "a NumPy array, an Interval or an Accepted, not list"),
    ],
)
def test_a_models_answer_is_converted_or_refused(answer, status, text, tmp_path):
    (tmp_path / "target.py").write_text(TARGET.format(answer=answer))
    finished = clconform("run", "--target", "target.py", "--device", DEVICE, cwd=tmp_path)
    assert finished.status == status, finished.text
    assert text in finished.text
