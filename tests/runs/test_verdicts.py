"""No pass without a test, and no blame in the wrong place."""

import os
import shutil
import signal
import subprocess
import sys
import time

import msgspec
import psutil
import pytest
from mock_driver import mock_driver
from support import ADD, COMMAND, DEVICE, ROOT, add_with, check, clconform, run

from clconform.reports.formats.records import Report
from clconform.reports.gate.verdict import verdict

needs_oclgrind = pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
HEAD = f"""
import sys
import numpy as np
import pytest
from clconform.harness.api import *

ADD = {ADD!r}
def program(text):
    return lambda v: Program(text, [f"-DT1={{v.src.c_channel}}", f"-Dcn={{v.src.channels}}"])
def plain(case, *more):
    return Launch([*standard_arguments(case), *more], (case.dst.cols, case.dst.rows))
def add(text=ADD, launch=plain, op="add", **options):
    return Binding(op, program(text), launch, types=["8UC1"], **options)
def one_source(body, more=""):
    return program('''kernel void k(global const uchar *a, int a_step, int a_offset, global uchar *dst, int dst_step,
        int dst_offset, int rows, int cols''' + more + ''') {{
        int x = get_global_id(0), y = get_global_id(1);
        if (x >= cols || y >= rows) return;
        a += y * a_step + a_offset; dst += y * dst_step + dst_offset;''' + body + "}}")
"""


def run_target(folder, code, *options, device=("--device", DEVICE), env=None):
    (folder / "target.py").write_text(HEAD + code)
    return clconform("run", "--target", "target.py", *device, "-n", 1, *options, cwd=folder, env=env)


def test_one_test_of_the_qualify_profile_does_not_qualify(tmp_path):
    check(ADD, "--examples", 0, cwd=tmp_path)
    [folder] = (path.parent.name for path in tmp_path.glob("*/*/report.json"))
    one = f"suites/test_bitwise.py::test_bitwise::bitwise_not-8UC1[{folder}]"
    options = ("--cl-profile", "qualify", "--cl-device", DEVICE, "--cl-out", tmp_path / "out")
    done = run(sys.executable, "-m", "pytest", one, *options, cwd=ROOT)
    assert (done.status, "PASSED on" in done.text, "QUALIFIED" in done.text) == (0, True, False), done.text


@pytest.mark.parametrize(("weaker", "full"), [((), True), (("--examples", 0), False), (("--memory-limit", 64), False)])
def test_a_weaker_run_is_marked_so_that_it_cannot_qualify(tmp_path, weaker, full):
    selection = ("--op", "bitwise_not", "--type", "8UC1", "--device", DEVICE)
    [report] = clconform("run", "--profile", "qualify", *selection, *weaker, cwd=tmp_path).reports()
    report["run"] |= {"ops": [], "types": []}
    assert verdict(msgspec.convert(report, Report)).word == "passed", "no built-in was probed"
    report["results"].append(report["results"][0] | {"id": "cl_abs-int", "op": "cl_abs"})
    assert verdict(msgspec.convert(report, Report)).word == ("qualified" if full else "passed")


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("b = add(align='channels')", "`align` must be one of"),
        (
            "b = add(op=Operation(name='free', signatures=CATALOGUE['add'].signatures, pointwise=True,\n"
            "        model=lambda maths, a, b: Accepted.anything(np.ones(a.shape, bool), a)))",
            "nothing was tested",
        ),
        ("b = add(launch=lambda case: [plain(case), Launch(plain(case).arguments[:-1], (1, 1))])", "argument"),
        ("b = add(launch=lambda case: standard_arguments(case))", "must return a Launch"),
        ("b = add(launch=lambda case: None)", "must return a Launch"),
        ("b = add(launch=lambda case: pytest.skip('not today'))", "launch function"),
        ("b = add(launch=lambda case: sys.exit(0))", "launch function"),
    ],
    ids=["align", "unchecked", "second launch", "arguments", "none", "skip", "exit"],
)
def test_a_mistake_in_a_binding_is_neither_a_pass_nor_a_finding(tmp_path, code, said):
    finished = run_target(tmp_path, code)
    assert (finished.status, said in finished.text) == (2, True), finished.text
    assert not any(word in finished.text for word in ("FINDING", "PASSED", "internal error"))


@pytest.mark.parametrize("channels", [1, 4])
def test_a_wrong_value_is_described_when_the_channel_counts_differ(tmp_path, channels):
    code = f"""
op = Operation(name="mix", signatures=[Signature((PixelType("8U", 3),), (PixelType("8U", {channels}),))],
               pointwise=True, model=lambda maths, a: a.max(axis=2, keepdims=True).repeat({channels}, axis=2))
b = Binding(op, one_source("for (int c = 0; c < {channels}; c++) dst[x * {channels} + c] = a[x * 3];"), plain)
"""
    finished = run_target(tmp_path, code)
    assert (finished.status, "first wrong pixel: dst row 0, column 0" in finished.text) == (1, True), finished.text


@pytest.mark.parametrize(("edges", "wrong_at"), [((0, 1), 1), ((0, 65536), 65536)])
def test_an_int_parameter_is_drawn_shrunk_and_replayed(tmp_path, edges, wrong_at):
    code = f"""
op = Operation(name="keep", signatures=signatures(["8U"], [1]), pointwise=True, model=lambda maths, a, n: a,
               params=[Param("n", "int", {edges})])
b = Binding(op, one_source("dst[x] = a[x] ^ (n == {wrong_at});", ", int n"),
            lambda case: plain(case, np.int32(case.params["n"])))
"""
    assert f"n = {wrong_at}\n" in run_target(tmp_path, code).text
    [case] = tmp_path.glob("*/*/cases/*.json")
    replayed = clconform("replay", case, "--target", "target.py", "--device", DEVICE, cwd=tmp_path)
    assert (replayed.status, f"n = {wrong_at}\n" in replayed.text) == (1, True), replayed.text


@pytest.mark.parametrize("place", ["0", "4"])
def test_a_write_into_or_past_a_table_fails(tmp_path, place):
    code = f"""
text = ADD.replace("int cols)", "int cols, global uchar *table)").replace("// more", "table[{place}] = 9;")
b = add(text, lambda case: plain(case, Table(bytes(4))))
"""
    finished = run_target(tmp_path, code)
    assert (finished.status, "table" in finished.text.lower()) == (1, True), finished.text


@needs_oclgrind
def test_a_binding_gets_oclgrind_by_default(tmp_path):
    """Only the simulator sees a race that changes no pixel."""
    code = "b = add(ADD.replace('// more', 'if (x == 1) { uchar seen = ((volatile global uchar *)out)[-1]; }'))"
    finished = run_target(tmp_path, code, device=())
    assert (finished.status, "data race" in finished.text) == (1, True), finished.text


def test_a_case_that_the_device_cannot_allocate_is_listed_as_not_tested(tmp_path):
    mock = mock_driver(max_allocation=2**20)
    finished = check(ADD, "--driver", mock.path, device="mock", cwd=tmp_path, env=mock.env)
    result = finished.results()["add-8UC1"]
    assert (finished.status, result["cases_not_run"] > 0) == (0, True)
    assert "not tested: cases that did not run: the device cannot allocate them" in finished.text


def test_a_hang_in_every_case_costs_few_timeouts(tmp_path):
    finished = check(add_with("while (*(volatile global T1 *)p || rows) {}"), "--timeout", 1, cwd=tmp_path)
    result = finished.results()["add-8UC1"]
    assert result["status"] == "timeout"
    assert result["cases"] <= 2 < 500 < result["cases_not_run"]


def kill_during_a_run(folder, is_victim):
    """Returns the exit status and the output of a run, one of whose processes is killed after the first result."""
    command = [COMMAND, "run", "--op", "add,min,max", "--device", DEVICE, "-n", "2", "--memory-limit", "64"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        while process.poll() is None and not list(folder.glob("*/*/journal.jsonl")):
            time.sleep(0.02)
        victims = [each for each in psutil.Process(process.pid).children(recursive=True) if is_victim(each, process)]
        for victim in victims:
            os.kill(victim.pid, signal.SIGKILL)
        text = process.communicate(timeout=300)[0]
    assert victims
    return process.returncode, text


def test_a_killed_worker_is_no_pass(tmp_path):
    status, text = kill_during_a_run(tmp_path, lambda each, run: each.ppid() == run.pid and "-u" in each.cmdline())
    assert (status, "PASSED" in text, "INCOMPLETE" in text) == (2, False, True), text


def test_a_killed_opencv_process_is_no_conflict(tmp_path):
    status, text = kill_during_a_run(tmp_path, lambda each, run: any("/cv2/" in x.path for x in each.memory_maps()))
    assert (status, "conflict" in text.lower()) == (0, False), text


def test_a_reference_conflict_is_in_the_verdict_line_and_shrunk(tmp_path):
    code = """
from dataclasses import replace
real = CATALOGUE["add"]
b = add(op=replace(real, name="mine", opencv=replace(real.opencv_call, expression="cv2.subtract(a, b, dst)")))
"""
    finished = run_target(tmp_path, code)
    assert "1 pass; 1 with a reference conflict" in finished.text
    assert "dst   8UC1, 1 x 1," in finished.text
